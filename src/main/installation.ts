/** Where this copy of Allstop is, and how it got there. */
import { existsSync } from 'node:fs';
import { join, sep } from 'node:path';

export { appCommand, appResources } from '../../scripts/setup/locations.mjs';

/** This file is two folders deep both as source and in the build. */
export const ROOT = join(import.meta.dirname, '..', '..');

/** Only a checkout opens the demo unasked. On a workstation, it could be taken for the fleet. */
export function isCheckout(): boolean {
  return existsSync(join(ROOT, 'electron.vite.config.ts'));
}

export function appExecutable(resources: string): string {
  const { APPIMAGE, APPDIR } = process.env;
  // An AppImage is mounted only while the process that it started lives. A terminal may inherit another one's variables.
  if (APPIMAGE && APPDIR && resources.startsWith(APPDIR + sep)) return APPIMAGE;
  if (process.platform === 'darwin') return join(resources, '..', 'MacOS', 'Allstop');
  return join(resources, '..', process.platform === 'win32' ? 'Allstop.exe' : 'allstop-console');
}
