/** The stop is within reach whatever becomes of the window. The peers have Zenoh sessions of their own, in this process. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ElectronApplication, Page } from '@playwright/test';
import { ROOT } from '../scripts/setup/shell.mjs';
import { Fleet } from '../src/demo/fleet.ts';
import { DEMO_NAMESPACE, freePort } from '../src/demo/network.ts';
import { LIFELINE } from '../src/shared/transport.ts';
import { DesktopShell } from './support/desktop-shell.ts';
import { expect, test as base, type ConsoleOptions, type RunningConsole } from './support/fixture.ts';
import { endProcess, pageAt, startCommand } from './support/hosts.ts';
import { recorded } from './support/records.ts';
import {
  button,
  consoleStatus,
  demoIsLive,
  openScreen,
  stopBanner,
  stopControl,
  stopFleet,
} from './support/screens.ts';

const PEERS = 3;
const HOTKEY = 'ctrl+alt+shift+s';

const test = base.extend<{
  scratch: string;
  shell: DesktopShell;
  /** The data folder's saved fleet. */
  fleet: Fleet;
  onDesktop: (options?: ConsoleOptions) => Promise<RunningConsole & { app: ElectronApplication }>;
}>({
  scratch: async ({}, use) => {
    const folder = mkdtempSync(join(tmpdir(), 'allstop-desktop-'));
    await use(folder);
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  },
  shell: async ({ scratch }, use) => {
    const shell = new DesktopShell();
    try {
      await shell.open(scratch);
      await use(shell);
    } finally {
      await shell.close();
    }
  },
  fleet: async ({ dataDir }, use) => {
    const port = await freePort();
    const faults: unknown[] = [];
    const fleet = new Fleet({ port, peers: PEERS, resumeKeys: [], telemetry: true, onFault: (f) => faults.push(f) });
    const profile = { name: 'Plant', namespace: DEMO_NAMESPACE, security: 'none', connect: [`127.0.0.1:${port}`] };
    writeFileSync(join(dataDir, 'profile.json'), JSON.stringify(profile));
    await use(fleet);
    await fleet.close();
    expect(faults).toEqual([]);
  },
  // The shell comes first, so that it outlasts the console.
  onDesktop: ({ shell, launch }, use) =>
    use((options) => launch({ ...options, env: { ...shell.env, ...options?.env } }) as never),
});

const locked = (fleet: Fleet) => fleet.peers.filter(({ mesh }) => mesh.lockout).length;
const allLock = (fleet: Fleet) => expect.poll(() => locked(fleet)).toBe(PEERS);
const fleetIsLive = (page: Page) => expect(consoleStatus(page)).toContainText(`${PEERS} live`);
const trayReads = (shell: DesktopShell, line: string | RegExp) =>
  expect.poll(() => shell.trayMenu().catch(() => [])).toContainEqual(expect.stringMatching(line));

/** As the X server has them. */
const windowsOnScreen = (shell: DesktopShell) =>
  shell.xdotool('search', '--onlyvisible', '--name', '^Allstop').then(
    (ids) => ids.split('\n'),
    () => [],
  );

async function pressClose(shell: DesktopShell) {
  const [id] = await windowsOnScreen(shell);
  await shell.xdotool('windowactivate', '--sync', id!, 'key', 'alt+F4');
}

async function closeTheWindow(shell: DesktopShell) {
  await pressClose(shell);
  await expect.poll(() => windowsOnScreen(shell)).toEqual([]);
}

/** Playwright gives a page up once it has crashed, so this asks Electron. */
const textOfPage = (app: ElectronApplication) =>
  app.evaluate(({ BrowserWindow }) => {
    const text = BrowserWindow.getAllWindows()[0]!.webContents.executeJavaScript('document.body.innerText');
    return Promise.race([text, new Promise((resolve) => setTimeout(resolve, 1000, ''))]).catch(() => '');
  });

const FAULTS = {
  hung: (app: ElectronApplication) =>
    app.evaluate(async ({ BrowserWindow }) => {
      const { webContents } = BrowserWindow.getAllWindows()[0]!;
      const spinning = new Promise((resolve) => webContents.once('console-message', resolve));
      void webContents.executeJavaScript('console.log("spinning"); for (;;);');
      await spinning;
    }),
  crashed: (app: ElectronApplication) =>
    app.evaluate(async ({ BrowserWindow }) => {
      const { webContents } = BrowserWindow.getAllWindows()[0]!;
      // The page would be back before the press, so its loading waits for the test's word.
      const load = webContents.loadURL.bind(webContents);
      const allowed = new Promise((resolve) => process.once('test:revive', resolve));
      webContents.loadURL = (url) => allowed.then(() => load(url));
      const gone = new Promise((resolve) => webContents.once('render-process-gone', resolve));
      process.kill(webContents.getOSProcessId(), 'SIGKILL');
      await gone;
    }),
};

// The other systems have no X server or session bus to stand on the other side.
if (process.platform === 'linux') {
  test.describe('on a desktop', { tag: '@electron' }, () => {
    for (const [fault, inflict] of Object.entries(FAULTS)) {
      test(`the hotkey and the tray stop the fleet while the page is ${fault}`, async ({ onDesktop, shell, fleet }) => {
        const allstop = await onDesktop({ env: { ALLSTOP_WINDOW_PATIENCE_S: '' } });
        await fleetIsLive(allstop.page);
        await inflict(allstop.app);
        await shell.xdotool('key', HOTKEY);
        await allLock(fleet);
        await shell.clickInTray('Stop the Fleet');
        await expect.poll(() => recorded(allstop, 'Pressed stop for the fleet')).toHaveLength(2);
        await trayReads(shell, /^Stop confirmed/);

        await allstop.app.evaluate(() => process.emit('test:revive'));
        await expect.poll(() => textOfPage(allstop.app)).toContain(`All ${PEERS} peers stopped`);
      });
    }

    test('the hotkey is armed by a press that stops nothing, and the next one stops', async ({
      onDesktop,
      shell,
      fleet,
    }) => {
      const allstop = await onDesktop();
      const { page } = allstop;
      await fleetIsLive(page);
      await openScreen(page, 'Settings');
      const card = page.getByRole('region', { name: 'Always within reach' });
      await card.getByLabel('Stop hotkey').selectOption('Control+Alt+Shift+X');
      await expect(card.getByRole('status')).toContainText('Not tested');
      await button(card, 'Test the hotkey').click();
      await expect(card.getByRole('status')).toContainText('Testing');
      await shell.xdotool('key', 'ctrl+alt+shift+x');
      await expect(card.getByRole('status')).toContainText('Armed');
      // A press just after the test would be taken for its keys repeating.
      await page.waitForTimeout(1000);
      expect(locked(fleet)).toBe(0);
      await expect(stopBanner(page)).toContainText('Standing by');

      await shell.xdotool('key', 'ctrl+alt+shift+x');
      await allLock(fleet);
    });

    test('with its window closed it stops, tells, and takes back what is no longer true', async ({
      onDesktop,
      shell,
      fleet,
    }) => {
      const { page, process: child } = await onDesktop();
      await fleetIsLive(page);
      await expect.poll(() => shell.wakeLocks.size).toBe(1);
      await closeTheWindow(shell);
      await trayReads(shell, 'Plant: 3 of 3 peers live');
      await shell.clickInTray('Stop the Fleet');
      await allLock(fleet);
      await expect.poll(() => windowsOnScreen(shell)).toHaveLength(1);
      await closeTheWindow(shell);
      await shell.clickInTray('Show the Small Window');
      await shell.clickInTray('Stop the Fleet');
      await expect.poll(() => shell.titles()).toContain('Stop confirmed');

      await fleet.close();
      await trayReads(shell, /Use the hardware stop/);
      await expect.poll(() => shell.titles()).toContainEqual(expect.stringContaining('Use the hardware stop'));
      expect(shell.titles()).not.toContain('Stop confirmed');
      await expect(async () => {
        shell.clickNotification();
        expect(await windowsOnScreen(shell)).toHaveLength(2);
      }).toPass({ timeout: 30_000 });

      await shell.clickInTray('Quit Allstop');
      await button(page, 'Keep running').click();
      await expect(button(page, 'Quit anyway')).toBeHidden();
      await shell.clickInTray('Quit Allstop');
      await button(page, 'Quit anyway')
        .dispatchEvent('click')
        .catch(() => {});
      await expect.poll(() => child.exitCode).toBe(0);
    });

    test('a hung notification service holds up no stop', async ({ onDesktop, shell, fleet }) => {
      const { page } = await onDesktop();
      await fleetIsLive(page);
      shell.hung = true;
      await pressClose(shell);
      await expect.poll(() => shell.unanswered).toBeGreaterThan(0);
      await shell.xdotool('key', HOTKEY);
      // A call that blocked would do so for 25 s.
      await expect.poll(() => locked(fleet), { timeout: 15_000 }).toBe(PEERS);
    });

    test('the small window stays above the console, and the demo is marked everywhere', async ({
      onDesktop,
      shell,
    }) => {
      const allstop = await onDesktop({ demo: true });
      const { app, page } = allstop;
      await demoIsLive(page);
      const [large] = await windowsOnScreen(shell);
      await shell.clickInTray('Show the Small Window');
      const small = await pageAt(app, 'allstop://console/#stop-window');
      await expect(small.getByRole('main')).toContainText(/Standing by.*DEMO.*12 of 12 live/);
      await trayReads(shell, /^DEMO/);

      await expect.poll(() => windowsOnScreen(shell)).toHaveLength(2);
      const above = (await windowsOnScreen(shell)).find((id) => id !== large)!;
      await shell.xdotool('windowmove', above, 700, 600, 'windowactivate', '--sync', large!, 'windowraise', large!);
      await expect.poll(() => small.evaluate(() => Math.abs(screenY - 600))).toBeLessThan(50);
      await shell.xdotool('mousemove', '--window', above, 150, 30, 'click', 1);
      await expect(stopBanner(page)).toContainText('Stop confirmed');
      await expect(stopBanner(small)).toContainText('Stop confirmed');
      await expect.poll(() => shell.titles()).toContain('DEMO: Stop confirmed');
      expect(shell.wakeLocks.size).toBe(0);

      expect(await endProcess(allstop.process)).toBe(0);
      await expect.poll(() => shell.titles()).not.toContain('DEMO: Stop confirmed');
      await pageAt((await onDesktop({ demo: true })).app, 'allstop://console/#stop-window');
    });

    test('there is one console, and after kill -9 it is back and still holds the stop', async ({
      dataDir,
      shell,
      fleet,
    }) => {
      const env = { ...(process.env as Record<string, string>), ...shell.env };
      const start = () => startCommand({ args: ['--data-dir', dataDir], env, log: () => {} });
      const { child, pid, openings } = await start();
      try {
        await trayReads(shell, '3 of 3 peers live');
        await closeTheWindow(shell);
        const second = await start();
        expect(second.already).toBe(true);
        await expect.poll(() => second.child.exitCode).toBe(0);
        await expect.poll(() => windowsOnScreen(shell)).toHaveLength(1);

        await shell.xdotool('key', HOTKEY);
        await trayReads(shell, /^Stop confirmed/);
        process.kill(pid, 'SIGKILL');
        await fleet.restart(fleet.peers[0]!);
        await expect.poll(() => openings).toMatchObject([{ pid }, { host: 'electron', already: false }]);
        await allLock(fleet);
        await trayReads(shell, /^Stop confirmed/);
      } finally {
        expect(await endProcess(child)).toBe(0);
      }
    });

    test('the guard brings back an app that ends without a word, on the fleet that it had open', async ({
      dataDir,
      shell,
      fleet,
    }) => {
      const env = { ...process.env, ...shell.env };
      const post = (...lines: string[]) => {
        const script = join(ROOT, 'out', 'main', 'guard.worker.js');
        const guard = spawn(process.execPath, [script, dataDir, String(process.pid)], { env });
        guard.stdin.end(lines.join('\n'));
        return guard;
      };
      const beats = [LIFELINE.alive + LIFELINE.demo, `${LIFELINE.alive}default`];
      expect(await once(post(...beats, LIFELINE.quitting), 'exit')).toEqual([0, null]);
      const guard = post(...beats);
      try {
        await trayReads(shell, 'Plant: 3 of 3 peers live');
        await shell.clickInTray('Stop the Fleet');
        await allLock(fleet);
        await trayReads(shell, /^Stop confirmed/);
      } finally {
        expect(await endProcess(guard)).toBe(0);
      }
    });

    test('start at login is an autostart entry for this data folder', async ({ dataDir, launch, shell }) => {
      const { page } = await launch({ demo: true, env: { ...shell.env, ALLSTOP_SUPERVISOR: process.execPath } });
      await openScreen(page, 'Settings');
      await page.getByLabel('Start at login').click();
      await expect(page.getByLabel('Start at login')).toBeChecked();
      expect(readFileSync(join(shell.env.XDG_CONFIG_HOME!, 'autostart', 'allstop.desktop'), 'utf8')).toContain(
        `Exec="${process.execPath}" "${join(ROOT, 'bin', 'allstop')}" "--data-dir=${dataDir}"\n`,
      );
    });
  });
}

test('outside a checkout the demo opens only when asked', { tag: '@electron' }, async ({ scratch, launch }) => {
  for (const part of ['out', 'package.json']) cpSync(join(ROOT, part), join(scratch, part), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(scratch, 'node_modules'), 'junction');
  const { page } = await launch({ root: scratch });
  await expect(page.getByRole('heading', { name: 'Connect your fleet, or try the demo' })).toBeVisible();
  await stopControl(page).click();
  await expect(stopBanner(page)).toContainText(/Nothing sent.*Use the hardware stop/);
  await button(page, 'Open the demo').click();
  await demoIsLive(page);
});

test('a screen whose console has died says so without waiting', { tag: '@browser' }, async ({ launch }) => {
  const { page, process: child } = await launch({ demo: true });
  await demoIsLive(page);
  // With no timers, only the closing of its socket can tell the page.
  await page.evaluate(() => void Object.assign(window, { setTimeout: () => 0 }));
  await stopFleet(page);
  await endProcess(child, 'SIGKILL');
  await expect(stopBanner(page)).toContainText('Console lost');
  await expect(page.getByText(/^(Live|Stopped|Locked|Link up|Stop confirmed)$/)).toHaveCount(0);
});
