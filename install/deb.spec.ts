/** The deb, installed on this machine with dpkg and used by someone who is not root. */
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FuseState, FuseV1Options, getCurrentFuseWire } from '@electron/fuses';
import { chromium } from '@playwright/test';
import { demoIsLive, peerRow, stopFleet } from '../e2e/support/screens.ts';
import { TEST_PACKAGE, wrapDeb } from '../scripts/dist/test-deb.ts';
import { ROOT } from '../scripts/setup/shell.mjs';
import { livingProcesses } from '../src/agent/runs/processes.ts';
import { expect, test } from './fixture.ts';
import { demoAnswers, keptThings, stopAnAgent, stopTheDemo } from './main-job.ts';
import type { Workstation } from './workstation.ts';

const NOBODY = 65_534;
const DEB = join(ROOT, 'dist', `${TEST_PACKAGE}.deb`);
const APP = '/opt/Allstop/allstop-console';
const RESOURCES = '/opt/Allstop/resources';

const run = (program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd: ROOT, stdio: 'pipe' }).toString();
const dpkg = (...args: string[]) => run('dpkg', '--force-unsafe-io', ...args);

/** The app's processes that this workstation's user started, whether or not they are still our children. */
function appProcesses({ folder }: Workstation, pattern = /^/): number[] {
  return livingProcesses()
    .map(({ pid }) => pid)
    .filter((pid) => {
      try {
        const command = readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ');
        const isOurs = command.includes(folder) || readlinkSync(`/proc/${pid}/cwd`).startsWith(folder);
        return isOurs && command.startsWith('/opt/Allstop/') && pattern.test(command);
      } catch {
        // It has just ended.
        return false;
      }
    });
}

/** The same package under a higher version. */
function nextVersion(folder: string): string {
  const [tree, deb] = [join(folder, 'next'), join(folder, 'next.deb')];
  run('dpkg-deb', '--raw-extract', DEB, tree);
  const control = join(tree, 'DEBIAN', 'control');
  writeFileSync(control, readFileSync(control, 'utf8').replace(/^Version: .*/m, '$&+next'));
  wrapDeb(tree, deb);
  return deb;
}

test.use({ user: NOBODY });

test.beforeAll(() => {
  expect(process.getuid?.(), 'These tests install a deb, so they must run as root.').toBe(0);
  // What a run that was killed may have left.
  dpkg('--purge', '--force-remove-reinstreq', TEST_PACKAGE);
  run('npm', 'run', 'dist', '--', '--test');
  dpkg('--install', DEB);
});

test.afterAll(() => {
  dpkg('--purge', TEST_PACKAGE);
  rmSync(DEB, { force: true });
});

test.beforeEach(({ workstation }) => {
  // The app must need no Node, and nothing that could fetch one or a library.
  const absent = join(workstation.folder, 'absent');
  mkdirSync(absent);
  for (const program of ['node', 'npm', 'micromamba', 'conda', 'pixi']) {
    writeFileSync(join(absent, program), '#!/bin/sh\nexit 127\n', { mode: 0o755 });
  }
  const { DISPLAY, XAUTHORITY } = process.env;
  workstation.env = {
    HOME: workstation.folder,
    PATH: `${absent}:/usr/bin:/bin`,
    ALLSTOP_KEY_STORE: 'file',
    ALLSTOP_CACHE_DIR: join(workstation.folder, 'cache'),
    XAUTHORITY: join(workstation.folder, 'xauthority'),
    DISPLAY,
  };
  if (XAUTHORITY) writeFileSync(workstation.env.XAUTHORITY!, readFileSync(XAUTHORITY));
});

test.afterEach(({ workstation }) => {
  // A failed test may leave the guard, which would open the window again.
  const left = appProcesses(workstation);
  if (left.length > 0) spawnSync('sh', ['-c', `kill -KILL ${left.join(' ')}`]);
  expect(existsSync(workstation.env.ALLSTOP_CACHE_DIR!), 'something was put in the download cache').toBe(false);
});

test('its Electron has the fuses set', async () => {
  const wire = await getCurrentFuseWire(APP);
  const state = (name: keyof typeof FuseV1Options) => FuseState[wire[FuseV1Options[name]]!];
  const expected = {
    RunAsNode: 'DISABLE',
    EnableNodeOptionsEnvironmentVariable: 'DISABLE',
    EnableNodeCliInspectArguments: 'DISABLE',
    GrantFileProtocolExtraPrivileges: 'DISABLE',
    EnableCookieEncryption: 'ENABLE',
    OnlyLoadAppFromAsar: 'ENABLE',
    EnableEmbeddedAsarIntegrityValidation: 'ENABLE',
  };
  const names = Object.keys(expected) as (keyof typeof expected)[];
  expect(Object.fromEntries(names.map((name) => [name, state(name)]))).toEqual(expected);
});

test('it brings a menu entry, an icon and the licences of what it holds', () => {
  const entry = readFileSync('/usr/share/applications/allstop-console.desktop', 'utf8');
  expect(entry).toContain(`\nExec=${APP} %U\n`);
  expect(entry).toContain('\nIcon=allstop-console\n');
  expect(readFileSync('/usr/share/icons/hicolor/scalable/apps/allstop-console.svg', 'utf8')).toContain('<svg');

  const licences = join(RESOURCES, 'licenses');
  const notices = {
    'allstop/LICENSE': /Apache License/,
    'bundled/main-licenses-command.md': /## commander /,
    'bundled/renderer-licenses.md': /## react /,
    'bundled/renderer-licenses-inter.md': /SIL OPEN FONT LICENSE/,
    'better-sqlite3/LICENSE': /MIT/,
    'koffi/LICENSE.txt': /Permission is hereby granted/,
    '@napi-rs/keyring/LICENSE': /MIT/,
    'libzenohc/LICENSE': /Eclipse Public License/,
    'libzenohc/THIRDPARTY.yml': /package_name: rustls/,
    'nodejs/LICENSE': /Node\.js is licensed/,
  };
  for (const [file, text] of Object.entries(notices)) expect(readFileSync(join(licences, file), 'utf8')).toMatch(text);
  expect(readdirSync('/opt/Allstop')).toEqual(
    expect.arrayContaining(['LICENSE.electron.txt', 'LICENSES.chromium.html']),
  );
});

test('its window stops the demo fleet, whose agents run real processes', async ({ workstation }) => {
  // The fuses keep Playwright out of the main process, so it attaches to the page alone.
  const app = workstation.start([APP, '--demo', '--remote-debugging-port=0']);
  const browser = await chromium.connectOverCDP((await app.says(/DevTools listening on (\S+)\n/))[1]);
  const consolePage = () =>
    browser
      .contexts()[0]
      .pages()
      .find((page) => page.url() === 'allstop://console/');
  await expect.poll(consolePage).toBeDefined();
  const page = consolePage()!;
  await demoIsLive(page);
  expect(readFileSync(`/proc/${app.child.pid}/maps`, 'utf8')).toContain(`${RESOURCES}/runtime/lib/libzenohc.so`);
  // This user can make no cgroup, so each run has a keeper, in the app's own Node.
  const keepers = () => appProcesses(workstation, /runtime\/bin\/node \S+keeper/);
  await expect.poll(keepers).toHaveLength(2);
  await expect(peerRow(page, 'agent-1')).toContainText('Version');

  await stopFleet(page);
  await expect.poll(keepers).toEqual([]);
  await expect.poll(() => workstation.json(['--demo', 'audit', 'search', '--kind', 'stop'])).not.toEqual([]);
  await browser.close();
  expect(await app.end()).toBe(0);
  await expect.poll(() => appProcesses(workstation)).toEqual([]);
});

test('its window comes back after a crash, with what it had open', async ({ workstation }) => {
  const app = workstation.start([APP, '--demo']);
  await app.says(/Allstop is open/);
  await demoAnswers(workstation);
  const [guard] = appProcesses(workstation, /guard\.worker/);
  app.child.kill('SIGKILL');

  await expect.poll(() => appProcesses(workstation, /^\S+allstop-console --data-dir=\S+ --demo/)).not.toEqual([]);
  await demoAnswers(workstation);
  process.kill(guard);
  await expect.poll(() => appProcesses(workstation)).toEqual([]);
});

test('its command opens the window, and not the demo unless asked', async ({ workstation }) => {
  // With no session bus the system's key store is tried and not found, which is enough to load its library.
  const noKeyStore = {
    ALLSTOP_KEY_STORE: undefined,
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${workstation.folder}/no-bus`,
  };
  const command = workstation.start(['allstop', '--json'], noKeyStore);
  expect((await command.says(/"host":"(\w+)"/))[1]).toBe('electron');
  const [main] = appProcesses(workstation, /^\S+allstop-console --data-dir/);
  await expect.poll(() => readFileSync(`/proc/${main}/maps`, 'utf8')).toMatch(/app\.asar\.unpacked\S+keyring\S+\.node/);
  expect(await command.end()).toBe(0);
  const made = readdirSync(join(workstation.folder, '.local', 'share', 'allstop'));
  expect(made).toContain('electron');
  expect(made).not.toContain('demo');
});

test('its command runs the demo, a stop and the agent, and an upgrade or removal keeps the history and keys', async ({
  workstation,
}) => {
  await stopTheDemo(workstation);
  await stopAnAgent(workstation);
  const kept = await keptThings(workstation);

  dpkg('--install', nextVersion(workstation.folder));
  expect(run('dpkg-query', '--show', TEST_PACKAGE)).toContain('+next');
  expect(await keptThings(workstation)).toEqual(kept);

  dpkg('--purge', TEST_PACKAGE);
  expect(['/opt/Allstop', '/usr/bin/allstop', '/usr/bin/allstop-console'].filter(existsSync)).toEqual([]);
  dpkg('--install', DEB);
  expect(await keptThings(workstation)).toEqual(kept);
});
