import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { cachePath } from './locations.mjs';
import { runInForeground, WINDOWS } from './shell.mjs';

const FOLDER = 'node-24';

/**
 * Node 22.18 is the first to run TypeScript source by default. Node 20 crashes on loading SQLite.
 * @param {string} version
 * @returns {boolean}
 */
export function isNewEnough(version = process.versions.node) {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  return major >= 24 || (major === 22 && minor >= 18);
}

/** @returns {string} */
function fetchedNode() {
  return join(cachePath(FOLDER), WINDOWS ? 'node.exe' : 'bin/node');
}

/** @returns {boolean} whether the console can run without a download */
export function haveNode() {
  return isNewEnough() || existsSync(fetchedNode());
}

/**
 * Runs this same script again under Node 24 from conda-forge.
 * @returns {Promise<number>} its exit code
 */
export async function rerunOnNewerNode() {
  if (!haveNode()) {
    const [{ cached }, { createCondaEnvironment }] = await Promise.all([import('./cache.mjs'), import('./conda.mjs')]);
    const remedy = `Allstop needs Node 22.18 or 24 and later, and this is ${process.versions.node}. Install a newer one.`;
    await cached(FOLDER, 'Node 24', (folder) => createCondaEnvironment(folder, ['nodejs=24'], remedy));
  }
  return runInForeground(fetchedNode(), process.argv.slice(1));
}

/** Makes `node` and `npm` mean this Node for the programs that set-up and the tests start. */
export function putThisNodeOnPath() {
  process.env.PATH = [dirname(process.execPath), process.env.PATH].join(delimiter);
}
