import { join } from 'node:path';
import { app, session } from 'electron';
import type { ConsoleService } from '../../shared/contract.ts';
import { saveDownloads } from './downloads.ts';
import { serveIpc } from './ipc.ts';
import { installMenu } from './menu.ts';
import { PAGE_URL, servePage } from './page.ts';
import { createWindow } from './window.ts';

/** Holds back the quit until the console has written out its history. */
function closeBeforeQuitting(service: ConsoleService): void {
  let closing: Promise<void> | undefined;
  app.on('will-quit', (event) => {
    event.preventDefault();
    closing ??= service.close().then(
      () => app.exit(0),
      (error: unknown) => {
        console.error(error);
        app.exit(1);
      },
    );
  });
  app.on('window-all-closed', () => app.quit());
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => app.quit());
}

/** Shows the console in a window, and resolves once its page has loaded. The app must be ready. */
export async function showConsole(service: ConsoleService, buildFolder: string): Promise<void> {
  closeBeforeQuitting(service);
  servePage(join(buildFolder, 'renderer'));
  saveDownloads(session.defaultSession, () => app.getPath('downloads'));
  installMenu(() => void service.dispatch('stop', undefined));
  const admit = serveIpc(service);
  const window = createWindow(join(buildFolder, 'preload', 'index.cjs'));
  admit(window.webContents);
  const loaded = new Promise<void>((resolve) => window.webContents.once('did-finish-load', resolve));
  // Not awaited: a reload or a crash during the first load rejects it, and the load that follows serves as well.
  void window.loadURL(PAGE_URL);
  await loaded;
}
