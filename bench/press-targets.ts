/** Windows that can be pressed in three ways: the console, and the bare program that it is compared with. */
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { _electron, type ElectronApplication, type Page } from '@playwright/test';
import { build } from 'vite';
import { endProcess } from '../e2e/support/hosts.ts';
import { ROOT } from '../scripts/setup/shell.mjs';
import { HOTKEYS, type Hotkey } from '../src/shared/desktop.ts';
import { SANDBOX_FLAGS, stopButtonAt, type Tap } from './electron-hands.ts';
import { meshVariables, scratchFolder, type Defer, type Rig } from './electron-rig.ts';

export const GESTURES = ['button', 'hotkey', 'tray'] as const;
export type Gesture = (typeof GESTURES)[number];

export interface Target {
  /** Its id on the mesh. */
  sender: string;
  button: string;
  hotkey: Hotkey;
  pid: number;
}

/** Two windows share the screen, one above the other, and each has a hotkey of its own. */
export type Place = 0 | 1;

async function arrange(app: ElectronApplication, page: Page, sender: string, place: Place): Promise<Target> {
  const pid = await app.evaluate(({ BrowserWindow, Menu }, y) => {
    BrowserWindow.getAllWindows()[0]!.setBounds({ x: 0, y, width: 1440, height: 640 });
    // A bare X server has no tray. A signal chooses the item of the menu bar that the tray's menu shares its handler with.
    const item = Menu.getApplicationMenu()!.getMenuItemById('stop')!;
    process.on('SIGUSR2', () => item.click());
    return process.pid;
  }, place * 700);
  await page.waitForFunction((y) => Math.abs(screenY - y) < 50 && innerWidth > 1400 && innerHeight <= 640, place * 700);
  return { sender, pid, hotkey: HOTKEYS[place], button: await stopButtonAt(app, page) };
}

export async function consoleTarget({ app, page, summary }: Rig, place: Place): Promise<Target> {
  await page.evaluate((hotkey) => window.allstopDesktop.request({ do: 'prefer', changes: { hotkey } }), HOTKEYS[place]);
  return arrange(app, page, (await summary()).consoleId, place);
}

/** Takes the lower place. */
export async function bareTarget(defer: Defer, tap: Tap): Promise<Target> {
  const dir = scratchFolder(defer);
  symlinkSync(join(ROOT, 'node_modules'), join(dir, 'node_modules'));
  // The test Electron cannot read TypeScript.
  await build({
    configFile: false,
    logLevel: 'error',
    build: {
      ssr: join(import.meta.dirname, 'electron-bare', 'sender.ts'),
      outDir: join(dir, 'out'),
      rolldownOptions: { output: { entryFileNames: 'sender.mjs' } },
    },
  });
  const args = [join(dir, 'out', 'sender.mjs'), `--user-data-dir=${dir}`, ...SANDBOX_FLAGS];
  const app = await _electron.launch({ args, env: meshVariables(tap.port) });
  const child = app.process();
  defer(() => endProcess(child, 'SIGKILL'));
  return arrange(app, await app.firstWindow(), 'bare', 1);
}
