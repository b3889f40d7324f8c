/** Where this copy of Allstop is, and how it got there. */
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** This file is two folders deep both as source and in the build. */
export const ROOT = join(import.meta.dirname, '..', '..');

/** Only a checkout opens the demo unasked. On a workstation, it could be taken for the fleet. */
export function isCheckout(): boolean {
  return existsSync(join(ROOT, 'electron.vite.config.ts'));
}

/**
 * The resources of the app that an installer made, or null in a checkout or an npm package. The window's code is in
 * `app.asar` there, and the command's is in `cli`.
 */
export function appResources(): string | null {
  const folder = dirname(ROOT);
  return existsSync(join(folder, 'app.asar')) && existsSync(join(folder, 'runtime')) ? folder : null;
}

export function appExecutable(resources: string): string {
  // An AppImage is mounted only while the process that it started lives.
  if (process.env.APPIMAGE) return process.env.APPIMAGE;
  if (process.platform === 'darwin') return join(resources, '..', 'MacOS', 'Allstop');
  return join(resources, '..', process.platform === 'win32' ? 'Allstop.exe' : 'allstop-console');
}

/** The program and first argument that make up the installed `allstop` command. */
export function appCommand(resources: string): [string, string] {
  const node = join(resources, 'runtime', 'bin', process.platform === 'win32' ? 'node.exe' : 'node');
  return [node, join(resources, 'cli', 'out', 'main', 'cli.js')];
}
