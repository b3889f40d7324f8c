/** All that stands behind the window: the console, its place on the desktop, and its lifeline. */
import { app, session } from 'electron';
import { launchDemo } from '../../demo/launcher.ts';
import { openConsole } from '../console.ts';
import { Desktop, type DesktopOptions } from './desktop.ts';
import { saveDownloads } from './downloads.ts';
import type { Services } from './ipc.ts';
import { holdLifeline } from './lifeline.ts';

export function startServices(options: DesktopOptions & { demo: boolean }): Services {
  const { dataDir, demo } = options;
  const service = openConsole({ dataDir, demo, env: process.env, launchDemo });
  saveDownloads(session.defaultSession, () => app.getPath('downloads'));
  const desktop = new Desktop(service, options);
  holdLifeline(service, dataDir);
  return { service, desktop };
}
