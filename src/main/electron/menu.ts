import { app, Menu, type MenuItemConstructorOptions } from 'electron';

export interface Commands {
  stop: () => void;
  showConsole: () => void;
  showStopWindow: () => void;
  quit: () => void;
}

export function fleetItems({ stop, showConsole, showStopWindow }: Commands): MenuItemConstructorOptions[] {
  return [
    { id: 'stop', label: '&Stop the Fleet', click: stop },
    { type: 'separator' },
    { id: 'console', label: '&Open the Console', click: showConsole },
    { id: 'stop-window', label: 'Show the Small &Window', click: showStopWindow },
  ];
}

/** Menus belong to the main process, so their stop works whatever state the page is in. */
export function installMenu(commands: Commands): void {
  const developerTools: MenuItemConstructorOptions[] = app.isPackaged ? [] : [{ role: 'toggleDevTools' }];
  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      { role: process.platform === 'darwin' ? 'appMenu' : 'fileMenu' },
      { role: 'editMenu' },
      { label: 'F&leet', submenu: fleetItems(commands) },
      {
        label: '&View',
        submenu: [
          { role: 'reload' },
          ...developerTools,
          { type: 'separator' },
          { role: 'resetZoom' },
          { role: 'zoomIn' },
          { role: 'zoomOut' },
          { type: 'separator' },
          { role: 'togglefullscreen' },
        ],
      },
      { role: 'windowMenu' },
    ]),
  );
}
