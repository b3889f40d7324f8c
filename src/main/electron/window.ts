import { join } from 'node:path';
import { BrowserWindow, nativeTheme, screen, type BrowserWindowConstructorOptions } from 'electron';
import { STOP_WINDOW_HASH } from '../../shared/desktop.ts';
import { ROOT } from '../installation.ts';
import { PAGE_URL } from './page.ts';
import { keepLoaded } from './revive.ts';

function openWindow(url: string, shape: BrowserWindowConstructorOptions): BrowserWindow {
  const window = new BrowserWindow({
    title: 'Allstop',
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#14171c' : '#f4f5f7',
    // On macOS the first click on an inactive window would only focus it, and the stop button must take one click.
    acceptFirstMouse: true,
    autoHideMenuBar: true,
    ...shape,
    webPreferences: {
      preload: join(ROOT, 'out', 'preload', 'index.cjs'),
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      spellcheck: false,
      // Alarms must sound on time from behind other windows.
      backgroundThrottling: false,
    },
  });
  keepLoaded(window.webContents, url);
  return window;
}

export function openConsoleWindow(): BrowserWindow {
  return openWindow(PAGE_URL, { width: 1440, height: 900, minWidth: 1024, minHeight: 640 });
}

/** The stop button and the fleet's state, above every other window and on every workspace. */
export function openStopWindow(): BrowserWindow {
  const { workArea } = screen.getPrimaryDisplay();
  // In the corner where it covers least of the console, with room for its frame.
  const place = { width: 300, height: 204, x: workArea.x + 100, y: workArea.y + workArea.height - 260 };
  const fixed = { resizable: false, minimizable: false, maximizable: false, fullscreenable: false };
  const window = openWindow(PAGE_URL + STOP_WINDOW_HASH, { ...place, ...fixed, useContentSize: true });
  window.removeMenu();
  window.setAlwaysOnTop(true, 'screen-saver');
  window.setVisibleOnAllWorkspaces(true, { visibleOnFullScreen: true });
  return window;
}
