/** The `allstop` command and `npm start`: sets up what is missing, then runs the built command line in this process. */
import { existsSync } from 'node:fs';
import module from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { cachePath } from './setup/locations.mjs';
import { haveNode, isNewEnough, putThisNodeOnPath, rerunOnNewerNode } from './setup/node.mjs';
import { reportingSetupErrors, ROOT, SetupError } from './setup/shell.mjs';

const cli = join(ROOT, 'out', 'main', 'cli.js');

// Only the command line itself knows every option, so look no further than the first word that is not one.
const command = process.argv
  .slice(2)
  .find((word, index, words) => !word.startsWith('-') && words[index - 1] !== '--data-dir');

/** A stop takes the build that is there, even a stale one, and waits for no download. */
const urgent = command === 'stop' && existsSync(cli);

await reportingSetupErrors(async () => {
  if (urgent && !haveNode()) {
    throw new SetupError('Nothing sent: this Node is too old. Use the hardware stop, then run "allstop doctor".');
  }
  if (!isNewEnough()) process.exit(await rerunOnNewerNode());
  // A checkpoint comes before each of an agent's edits, and needs no Zenoh.
  if (urgent || (command === 'checkpoint' && existsSync(cli))) return;
  await (await import('./setup/zenoh.mjs')).tryForZenoh({ evenIfItJustFailed: command === 'doctor' });
  // An installed package comes built, and without the means to build.
  if (!existsSync(join(ROOT, 'electron.vite.config.ts'))) return;
  const { PATH } = process.env;
  putThisNodeOnPath();
  await (await import('./setup/checkout.mjs')).ensureBuild();
  process.env.PATH = PATH;
});

if (!process.exitCode) {
  module.enableCompileCache(cachePath('compiled'));
  await import(pathToFileURL(cli).href);
}
