/** Electron's entry. It imports only what the window needs, so that Chromium starts the page while the console loads. */
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { app, Menu, type BrowserWindow, type Event } from 'electron';
import { ALREADY_OPEN, WINDOW_OPEN } from '../../shared/transport.ts';
import { defaultDataDir } from '../data-dir.ts';
import { printFault } from '../diagnostics/log.ts';
import { ROOT } from '../installation.ts';
import { logCrashes } from './crash-log.ts';
import { serveIpc, type Services } from './ipc.ts';
import { preparePage, servePage } from './page.ts';
import { openConsoleWindow } from './window.ts';

/** The hotkey and the tray need no page, so one that does not load holds them up for no longer than this. */
const PAGE_FIRST_MS = 300;

// Electron's own handler opens a dialog that blocks this process, and with it every stop.
process.on('uncaughtException', printFault);
// The console outlives a terminal that has gone away.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

// GTK would load the whole graphics driver into this process to probe it, and Chromium does not draw through GTK.
if (process.platform === 'linux') process.env.GDK_GL ??= 'disable';

// Not strict, because Chromium's switches arrive here too.
const { values } = parseArgs({
  args: process.argv.slice(1),
  options: { 'data-dir': { type: 'string' }, demo: { type: 'boolean' } },
  strict: false,
});
const dataDir = typeof values['data-dir'] === 'string' ? resolve(values['data-dir']) : defaultDataDir();

/** A stop that was pressed while the console loads would otherwise leave with the window, unsent. */
function putOffLeaving(window: BrowserWindow, loaded: Promise<unknown>): void {
  let leave: (() => void) | undefined;
  const putOff =
    (again: () => void) =>
    (event: Event): void => {
      event.preventDefault();
      leave = again;
    };
  const [onClose, onQuit] = [putOff(() => window.close()), putOff(() => app.quit())];
  window.on('close', onClose);
  app.on('before-quit', onQuit);
  const letGo = (): void => {
    window.off('close', onClose);
    app.off('before-quit', onQuit);
    if (leave) setImmediate(leave);
  };
  loaded.then(letGo, letGo);
}

async function open(): Promise<void> {
  servePage(join(ROOT, 'out', 'renderer'));
  const window = openConsoleWindow();
  // Chromium needs this thread to fetch the page. So the console loads once the script runs, while the page is drawn.
  const pageRuns = Promise.race([once(window.webContents, 'ipc-message'), sleep(PAGE_FIRST_MS)]);
  const services: Promise<Services> = pageRuns.then(async () => {
    const { startServices } = await import('./services.ts');
    return startServices({ dataDir, demo: values.demo === true, window, admit });
  });
  const admit = serveIpc(services);
  putOffLeaving(window, services);
  admit(window.webContents);
  await Promise.all([services, once(window.webContents, 'did-finish-load')]);
  console.log(WINDOW_OPEN);
}

// The lock on being the single instance is kept in this folder, so there is one console for each data folder.
app.setPath('userData', join(dataDir, 'electron'));
app.setAppUserModelId('app.allstop.console');
if (app.requestSingleInstanceLock()) {
  logCrashes(dataDir);
  preparePage();
  // Or Electron would build a menu of its own first.
  Menu.setApplicationMenu(null);
  // No top-level await: Electron does not become ready until this module has finished.
  app
    .whenReady()
    .then(open)
    .catch((error: unknown) => {
      printFault(error);
      app.exit(1);
    });
} else process.stdout.write(`${ALREADY_OPEN}\n`, () => app.exit(0));
