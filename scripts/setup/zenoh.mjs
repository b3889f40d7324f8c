import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cached } from './cache.mjs';
import { condaTool, createCondaEnvironment } from './conda.mjs';
import { ZENOH_FOLDER, ZENOH_VERSION, zenohLibraryIn } from './locations.mjs';
import { runStep, SetupError } from './shell.mjs';

const RELEASES = 'https://github.com/eclipse-zenoh/zenoh-c/releases/download';
const REMEDY = `Install libzenohc ${ZENOH_VERSION} yourself and set ALLSTOP_LIBZENOHC to the library's path.`;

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
