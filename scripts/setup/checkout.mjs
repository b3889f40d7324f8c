/** Keeps a checkout's packages and build up to date, and does nothing when they are. */
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { exclusively } from './cache.mjs';
import { ROOT, runNpm, runStep, say } from './shell.mjs';

const MODULES = join(ROOT, 'node_modules');
const WORK = join(ROOT, '.setup');

/**
 * Runs `update` unless it has already succeeded on files with these contents.
 * @param {string} stamp a file inside the result, so that deleting the result deletes it too
 * @param {string[]} inputs
 * @param {() => void} update
 */
async function whenChanged(stamp, inputs, update) {
  const hash = createHash('sha256');
  for (const input of inputs) hash.update(`${input}\0`).update(readFileSync(join(ROOT, input)));
  const digest = hash.digest('hex');
  const isCurrent = () => existsSync(stamp) && readFileSync(stamp, 'utf8') === digest;
  if (isCurrent()) return;
  await exclusively(join(WORK, 'lock'), () => {
    if (isCurrent()) return;
    rmSync(stamp, { force: true });
    update();
    writeFileSync(stamp, digest);
  });
}

/**
 * The script behind an installed package's command, which Node can start on any system without a shell.
 * @param {string} name
 * @param {string} command
 * @returns {string}
 */
export function packageCommand(name, command = name) {
  const { bin } = JSON.parse(readFileSync(join(MODULES, name, 'package.json'), 'utf8'));
  return join(MODULES, name, typeof bin === 'string' ? bin : bin[command]);
}

export async function ensurePackages() {
  await whenChanged(join(MODULES, '.allstop-stamp'), ['package-lock.json'], () => {
    say('Installing packages.');
    // npm writes this file last. Without it, what is there may be the remains of an interrupted install.
    const command = existsSync(join(MODULES, '.package-lock.json')) ? ['install', '--no-save'] : ['ci'];
    // The npm that started us, to pack or install Allstop, passes its own options down.
    runNpm([...command, '--include=dev', '--ignore-scripts', '--global=false', '--dry-run=false'], {
      remedy: 'npm could not install the packages. Check that it reaches its registry, and run this again.',
    });
  });
}

export async function ensureBuild() {
  await ensurePackages();
  const sources = ['src', 'scripts/build', 'scripts/setup']
    .flatMap((folder) =>
      readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' }).map((file) => join(folder, file)),
    )
    .filter((file) => !/\.test\.tsx?$/.test(file) && statSync(join(ROOT, file), { throwIfNoEntry: false })?.isFile());
  const inputs = [
    'package.json',
    'package-lock.json',
    'electron.vite.config.ts',
    'tsconfig.base.json',
    ...sources.sort(),
  ];
  const out = join(ROOT, 'out');
  await whenChanged(join(out, '.stamp'), inputs, () => {
    say('Building.');
    // The old build stays until the new one is whole, so `allstop stop` works during a build and after a failed one.
    const [next, previous] = [join(WORK, 'next'), join(WORK, 'previous')];
    for (const folder of [next, previous]) rmSync(folder, { recursive: true, force: true });
    runStep(process.execPath, [join('scripts', 'build', 'main.ts'), next], {
      remedy: 'The build failed. Fix the error below, and run this again.',
    });
    if (existsSync(out)) renameSync(out, previous);
    renameSync(next, out);
    rmSync(previous, { recursive: true, force: true });
  });
}
