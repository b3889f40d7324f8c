/** The least that Electron can do to send a stop: a page's IPC message, a hotkey or a menu item, and then one put. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { app, BrowserWindow, globalShortcut, ipcMain, Menu } from 'electron';
import { BROADCAST_KEY } from '../../src/mesh/keys.ts';
import { openLink } from '../../src/mesh/open-link.ts';
import { resolveSettings } from '../../src/mesh/settings.ts';
import { HOTKEYS } from '../../src/shared/desktop.ts';

const STOP = JSON.stringify({ sender_id: 'bare', turn_id: '0'.repeat(32), command: { action: 'stop' } });

void app.whenReady().then(() => {
  const ignore = (): void => undefined;
  const { settings } = resolveSettings(process.env, null);
  const link = openLink(settings!, [], { onSample: ignore, onConnectivity: ignore, onFault: console.error });
  const stop = (): void => link.put(BROADCAST_KEY, STOP);
  ipcMain.handle('stop', stop);
  globalShortcut.register(HOTKEYS[1], stop);
  Menu.setApplicationMenu(
    Menu.buildFromTemplate([{ label: 'Fleet', submenu: [{ id: 'stop', label: 'Stop', click: stop }] }]),
  );
  const preload = join(app.getPath('userData'), 'preload.cjs');
  writeFileSync(preload, `addEventListener('pointerdown', () => require('electron').ipcRenderer.invoke('stop'));`);
  const window = new BrowserWindow({ autoHideMenuBar: true, webPreferences: { preload, sandbox: true } });
  void window.loadURL('data:text/html,<button>Stop all</button>');
});
