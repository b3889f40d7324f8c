import { join } from 'node:path';
import { app } from 'electron';
import { SUPERVISOR } from '../../shared/transport.ts';
import { appExecutable, appResources, ROOT } from '../installation.ts';
import { autostartItem, type LoginItem } from './autostart.ts';

/** Start at login, or null where this copy of Allstop is nothing that the system can start. */
export function loginItem(dataDir: string): LoginItem | null {
  const resources = appResources();
  const args = [`--data-dir=${dataDir}`];
  if (process.platform === 'linux') {
    const folder = join(app.getPath('appData'), 'autostart');
    if (resources !== null) return autostartItem(folder, appExecutable(resources), args);
    const node = process.env[SUPERVISOR];
    return node ? autostartItem(folder, node, [join(ROOT, 'bin', 'allstop'), ...args]) : null;
  }
  if (resources === null) return null;
  // Only Windows takes arguments, and it joins them as they are.
  const settings = { args: args.map((arg) => `"${arg}"`) };
  return {
    isOn: () => app.getLoginItemSettings(settings).openAtLogin,
    set: (openAtLogin) => app.setLoginItemSettings({ ...settings, openAtLogin }),
  };
}
