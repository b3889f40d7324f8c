/** `main.ts FOLDER` builds every part into a folder that is empty. */
import { build } from 'electron-vite';
import { PARTS } from '../../electron.vite.config.ts';

for (const mode of Object.keys(PARTS)) {
  await build({ mode, build: { outDir: process.argv[2] }, logLevel: 'warn', ignoreConfigWarning: true });
}
