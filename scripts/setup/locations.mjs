/** Where set-up and the installers put things. It has no dependency, because it is read before any package is installed. */
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const ZENOH_VERSION = '1.7.2';
export const ZENOH_FOLDER = `libzenohc-${ZENOH_VERSION}`;

export const SITE_PROGRAMS_VERSION = '1.10.2';
export const SITE_PROGRAMS_FOLDER = `zenoh-site-${SITE_PROGRAMS_VERSION}`;

/**
 * A path inside the download cache, which every checkout on the machine shares.
 * @param {string[]} parts
 * @returns {string}
 */
export function cachePath(...parts) {
  const { ALLSTOP_CACHE_DIR, LOCALAPPDATA, XDG_CACHE_HOME } = process.env;
  if (ALLSTOP_CACHE_DIR) return resolve(ALLSTOP_CACHE_DIR, ...parts);
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Caches', 'allstop', ...parts);
  if (process.platform === 'win32' && LOCALAPPDATA) return join(LOCALAPPDATA, 'allstop', 'Cache', ...parts);
  return join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'allstop', ...parts);
}

/**
 * Finds the Zenoh library in a conda prefix or in Eclipse's unpacked archive.
 * @param {string} folder
 * @returns {string | undefined}
 */
export function zenohLibraryIn(folder) {
  return ['lib/libzenohc.so', 'lib/libzenohc.dylib', 'Library/bin/zenohc.dll', 'bin/zenohc.dll']
    .map((file) => join(folder, file))
    .find((path) => existsSync(path));
}

/**
 * The resources of the app that an installer made, or null in a checkout or an npm package. The window's code is in
 * `app.asar` there, the command's is in `cli`, and Node and libzenohc are in `runtime`.
 * @returns {string | null}
 */
export function appResources() {
  // This file is two folders deep both as source and in the build.
  const folder = join(import.meta.dirname, '..', '..', '..');
  return existsSync(join(folder, 'app.asar')) && existsSync(join(folder, 'runtime')) ? folder : null;
}

/**
 * The program and first argument that run one of the build's entries in the app's own Node. The app's Electron will not
 * act as Node, and Node cannot read `app.asar`.
 * @param {string} resources
 * @param {string} entry
 * @returns {[string, string]}
 */
export function appCommand(resources, entry = 'cli') {
  const node = join(resources, 'runtime', 'bin', process.platform === 'win32' ? 'node.exe' : 'node');
  return [node, join(resources, 'cli', 'out', 'main', `${entry}.js`)];
}
