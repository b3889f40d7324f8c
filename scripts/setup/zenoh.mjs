import { mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cached } from './cache.mjs';
import { condaTool, createCondaEnvironment } from './conda.mjs';
import { cachePath, ZENOH_FOLDER, ZENOH_VERSION, zenohLibraryIn } from './locations.mjs';
import { runStep, say, SetupError } from './shell.mjs';

const RELEASES = 'https://github.com/eclipse-zenoh/zenoh-c/releases/download';
const REMEDY = `Install libzenohc ${ZENOH_VERSION} yourself and set ALLSTOP_LIBZENOHC to the library's path.`;
const RETRY_AFTER_MS = 24 * 60 * 60_000;

/** @type {Record<string, string | undefined>} */
const TARGETS = {
  'linux-x64': 'x86_64-unknown-linux-gnu',
  'linux-arm64': 'aarch64-unknown-linux-gnu',
  'darwin-x64': 'x86_64-apple-darwin',
  'darwin-arm64': 'aarch64-apple-darwin',
  'win32-x64': 'x86_64-pc-windows-msvc',
};

/**
 * @param {string} folder
 * @returns {Promise<string>}
 */
async function unpackEclipseRelease(folder) {
  const machine = `${process.platform}-${process.arch}`;
  const target = TARGETS[machine];
  if (!target) throw new SetupError(`Eclipse publishes no libzenohc for ${machine}. ${REMEDY}`);
  const releases = process.env.ALLSTOP_ZENOH_MIRROR || RELEASES;
  const url = `${releases}/${ZENOH_VERSION}/zenoh-c-${ZENOH_VERSION}-${target}-standalone.zip`;
  const bytes = await fetch(url)
    .then((response) => (response.ok ? response.bytes() : Promise.reject(new Error(`HTTP ${response.status}`))))
    .catch((error) => {
      throw new SetupError(
        `Could not download ${url} (${error.message}). ${REMEDY} Or put micromamba, conda or pixi on the PATH.`,
      );
    });
  const archive = join(folder, 'release.zip');
  mkdirSync(folder);
  writeFileSync(archive, bytes);
  // The tar of macOS and Windows reads zip files; GNU tar does not.
  const [program, flag] = process.platform === 'linux' ? ['unzip', '-q'] : ['tar', '-xf'];
  runStep(program, [flag, 'release.zip'], { cwd: folder, remedy: `${program} could not unpack ${url}. ${REMEDY}` });
  rmSync(archive);
  return folder;
}

export async function ensureZenoh() {
  if (process.env.ALLSTOP_LIBZENOHC) return;
  await cached(ZENOH_FOLDER, `libzenohc ${ZENOH_VERSION}`, async (folder) => {
    const prefix = condaTool()
      ? createCondaEnvironment(folder, [`libzenohc=${ZENOH_VERSION}`], REMEDY)
      : await unpackEclipseRelease(folder);
    if (!zenohLibraryIn(prefix)) throw new SetupError(`The download holds no Zenoh library. ${REMEDY}`);
    return prefix;
  });
}

/**
 * For a launch, which goes on without the library: a gateway needs none, and the native link says what it lacks. A
 * machine that cannot get it is not made to wait for the attempt every time.
 * @param {{ evenIfItJustFailed: boolean }} options
 */
export async function tryForZenoh({ evenIfItJustFailed }) {
  const failure = cachePath(`${ZENOH_FOLDER}.failed`);
  const failedAt = statSync(failure, { throwIfNoEntry: false })?.mtimeMs ?? -Infinity;
  if (process.env.ALLSTOP_GATEWAY || (!evenIfItJustFailed && Date.now() - failedAt < RETRY_AFTER_MS)) return;
  try {
    await ensureZenoh();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    say(`${error.message} Until then, only a fleet behind a gateway can be reached. "allstop doctor" tries again.`);
    writeFileSync(failure, '');
  }
}
