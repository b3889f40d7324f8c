import { app, Menu, type MenuItemConstructorOptions } from 'electron';

/** The menu belongs to the main process, so its stop works whatever state the page is in. */
export function installMenu(stopFleet: () => void): void {
  const developerTools: MenuItemConstructorOptions[] = app.isPackaged ? [] : [{ role: 'toggleDevTools' }];
  Menu.setApplicationMenu(
    Menu.buildFromTemplate([
      { role: process.platform === 'darwin' ? 'appMenu' : 'fileMenu' },
      { role: 'editMenu' },
      { label: 'F&leet', submenu: [{ id: 'stop', label: '&Stop the Fleet', click: stopFleet }] },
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
