/** Unmodified strands-robots releases for the interoperability tests. */
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { cached } from './cache.mjs';
import { createCondaEnvironment } from './conda.mjs';
import { cachePath } from './locations.mjs';
import { runStep, WINDOWS } from './shell.mjs';

const RELEASES = ['0.5.3', '0.5.2', '0.5.1'];

/** All that the mesh imports. The releases' other dependencies are for real arms and policies, and run to gigabytes. */
const LIBRARIES = [
  'cryptography==51.0.1',
  'eclipse-zenoh==1.10.2',
  'json5==0.18.0',
  'numpy==2.6.0',
  'pillow==13.1.0',
  'strands-agents==1.72.0',
];

const FOLDER = `python-3.12-${createHash('sha256').update(LIBRARIES.join()).digest('hex').slice(0, 8)}`;

/**
 * @param {string} prefix
 * @returns {string}
 */
export function pythonPath(prefix = cachePath(FOLDER)) {
  return join(prefix, WINDOWS ? 'python.exe' : 'bin/python');
}

/**
 * @param {string} release
 * @returns {string} its name in the cache
 */
export function releaseFolder(release) {
  return `strands-robots-${release}`;
}

/**
 * @param {string} python
 * @param {string[]} args
 */
function pipInstall(python, args) {
  runStep(python, ['-I', '-m', 'pip', 'install', ...args], {
    remedy: 'pip could not install the upstream peers. Check that it reaches its index, and run this again.',
  });
}

export async function ensureUpstream() {
  await cached(FOLDER, 'Python 3.12 and the libraries that strands-robots imports', (folder) => {
    const remedy = 'The interoperability tests need Python 3.12 from conda-forge. Check that it can be reached.';
    const prefix = createCondaEnvironment(folder, ['python=3.12', 'pip'], remedy);
    pipInstall(pythonPath(prefix), LIBRARIES);
    return prefix;
  });
  for (const release of RELEASES) {
    await cached(releaseFolder(release), `strands-robots ${release}`, (folder) => {
      pipInstall(pythonPath(), ['--no-deps', '--target', folder, `strands-robots==${release}`]);
      return folder;
    });
  }
}
