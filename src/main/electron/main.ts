import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { app, session } from 'electron';
import { launchDemo } from '../../demo/launcher.ts';
import { ALREADY_OPEN, WINDOW_OPEN } from '../../shared/transport.ts';
import { openConsole } from '../console.ts';
import { defaultDataDir } from '../data-dir.ts';
import { printFault } from '../diagnostics/log.ts';
import { ROOT } from '../installation.ts';
import { logCrashes } from './crash-log.ts';
import { Desktop } from './desktop.ts';
import { saveDownloads } from './downloads.ts';
import { holdLifeline } from './lifeline.ts';
import { preparePage, servePage } from './page.ts';

// Electron's own handler opens a dialog that blocks this process, and with it every stop.
process.on('uncaughtException', printFault);
// The console outlives a terminal that has gone away.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

// Not strict, because Chromium's switches arrive here too.
const { values } = parseArgs({
  args: process.argv.slice(1),
  options: { 'data-dir': { type: 'string' }, demo: { type: 'boolean' } },
  strict: false,
});
const dataDir = typeof values['data-dir'] === 'string' ? resolve(values['data-dir']) : defaultDataDir();

function open(): void {
  const service = openConsole({ dataDir, demo: values.demo === true, env: process.env, launchDemo });
  servePage(join(ROOT, 'out', 'renderer'));
  saveDownloads(session.defaultSession, () => app.getPath('downloads'));
  const { window } = new Desktop(service, dataDir);
  holdLifeline(service, dataDir);
  window.webContents.once('did-finish-load', () => console.log(WINDOW_OPEN));
}

// The lock on being the single instance is kept in this folder, so there is one console for each data folder.
app.setPath('userData', join(dataDir, 'electron'));
app.setAppUserModelId('app.allstop.console');
if (app.requestSingleInstanceLock()) {
  logCrashes(dataDir);
  preparePage();
  // No top-level await: Electron does not become ready until this module has finished.
  app
    .whenReady()
    .then(open)
    .catch((error: unknown) => {
      printFault(error);
      app.exit(1);
    });
} else process.stdout.write(`${ALREADY_OPEN}\n`, () => app.exit(0));
