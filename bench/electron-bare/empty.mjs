/** An empty window of the console's size, which prints a line when it is clicked. */
import { app, BrowserWindow, Menu } from 'electron';

// The console spares itself these two, as any window could.
process.env.GDK_GL ??= 'disable';
Menu.setApplicationMenu(null);

void app.whenReady().then(() => {
  const window = new BrowserWindow({ width: 1440, height: 900, autoHideMenuBar: true });
  window.on('page-title-updated', (_, title) => title === 'pressed' && console.log(title));
  void window.loadURL(`data:text/html,<script>onpointerdown = () => (document.title = 'pressed')</script>`);
});
