/** An empty window of the console's size, which prints a line when it is clicked. */
import { app, BrowserWindow } from 'electron';

void app.whenReady().then(() => {
  const window = new BrowserWindow({ width: 1440, height: 900, autoHideMenuBar: true });
  window.on('page-title-updated', (_, title) => title === 'pressed' && console.log(title));
  void window.loadURL(`data:text/html,<script>onpointerdown = () => (document.title = 'pressed')</script>`);
});
