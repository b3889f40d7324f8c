import { isDeepStrictEqual } from 'node:util';
import { Menu, nativeImage, Tray, type NativeImage } from 'electron';
import { NO_WORD, type Glance } from './glance.ts';
import attention from './icons/attention.png?inline';
import demo from './icons/demo.png?inline';
import ready from './icons/ready.png?inline';
import stopped from './icons/stopped.png?inline';
import { fleetItems, type Commands } from './menu.ts';

/** A ring, an octagon, a triangle and a flask, so that they differ without colour. */
const SYMBOLS = { ready, stopped, attention, demo };

function imageOf(symbol: Glance['symbol']): NativeImage {
  const image = nativeImage.createFromDataURL(SYMBOLS[symbol]);
  // The menu bar of macOS does not scale an icon to fit.
  if (process.platform !== 'darwin') return image;
  return nativeImage.createFromBuffer(image.resize({ height: 36 }).toPNG(), { scaleFactor: 2 });
}

/** Returns the way to show a new state. */
export function openTray(commands: Commands): (glance: Glance) => void {
  const tray = new Tray(imageOf(NO_WORD.symbol));
  // On macOS a click opens the menu.
  if (process.platform !== 'darwin') tray.on('click', commands.showConsole);
  let shown: Glance | undefined;
  const show = (glance: Glance): void => {
    if (isDeepStrictEqual(glance, shown)) return;
    const { symbol, fleet, state } = glance;
    if (symbol !== shown?.symbol) tray.setImage(imageOf(symbol));
    shown = glance;
    tray.setToolTip(`${state}\n${fleet}`);
    // Always two lines, so that a change never moves Stop from under the pointer.
    const lines = [fleet, state].map((line) => ({ label: line.replaceAll('&', '&&'), enabled: false }));
    const separator = { type: 'separator' } as const;
    const quit = { label: '&Quit Allstop', click: commands.quit };
    tray.setContextMenu(Menu.buildFromTemplate([...lines, separator, ...fleetItems(commands), separator, quit]));
  };
  show(NO_WORD);
  return show;
}
