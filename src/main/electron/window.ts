import { BrowserWindow, nativeTheme } from 'electron';
import { PAGE_URL } from './page.ts';

/** Long enough that a page which dies on every load cannot take a processor from the console. */
const REVIVE_AFTER_MS = 500;

export function createWindow(preload: string): BrowserWindow {
  const window = new BrowserWindow({
    title: 'Allstop',
    width: 1440,
    height: 900,
    minWidth: 1024,
    minHeight: 640,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#14171c' : '#f4f5f7',
    // On macOS the first click on an inactive window would only focus it, and the stop button must take one click.
    acceptFirstMouse: true,
    autoHideMenuBar: true,
    webPreferences: {
      preload,
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      spellcheck: false,
      // Alarms must sound on time from behind other windows.
      backgroundThrottling: false,
    },
  });

  const { webContents } = window;
  webContents.on('render-process-gone', () => {
    setTimeout(() => {
      if (!window.isDestroyed()) void window.loadURL(PAGE_URL);
    }, REVIVE_AFTER_MS);
  });
  // A hung page has a dead stop button. It holds nothing that a fresh one does not get back.
  webContents.on('unresponsive', () => webContents.forcefullyCrashRenderer());
  return window;
}
