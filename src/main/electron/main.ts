import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { app } from 'electron';
import { launchDemo } from '../../demo/launcher.ts';
import { WINDOW_OPEN } from '../../shared/transport.ts';
import { openConsole } from '../console.ts';
import { defaultDataDir } from '../data-dir.ts';
import { showConsole } from './host.ts';
import { preparePage } from './page.ts';

// Electron's own handler opens a dialog that blocks this process, and with it every stop.
process.on('uncaughtException', (error) => console.error(error));
// The console outlives a terminal that has gone away.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

// Not strict, because Chromium's switches arrive here too.
const { values } = parseArgs({
  args: process.argv.slice(1),
  options: { 'data-dir': { type: 'string' }, demo: { type: 'boolean' } },
  strict: false,
});
const dataDir = typeof values['data-dir'] === 'string' ? resolve(values['data-dir']) : defaultDataDir();

app.setPath('userData', join(dataDir, 'electron'));
preparePage();

// No top-level await: Electron does not become ready until this module has finished.
app
  .whenReady()
  .then(async () => {
    const service = openConsole({ dataDir, demo: values.demo === true, env: process.env, launchDemo });
    await showConsole(service, join(import.meta.dirname, '..'));
    console.log(WINDOW_OPEN);
  })
  .catch((error: unknown) => {
    console.error(error);
    app.exit(1);
  });
