/** `allstop` with no command: a window where Electron runs, and a browser host wherever it does not. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { WINDOW_OPEN } from '../src/shared/transport.ts';
import { expect, test } from './support/fixture.ts';
import { endProcess, startCommand } from './support/hosts.ts';

async function openAndClose(dataDir: string, env: Record<string, string>) {
  let printed = '';
  const { child, host, url } = await startCommand({
    args: ['--demo', '--data-dir', dataDir],
    env: { ...(process.env as Record<string, string>), ...env },
    log: (text) => (printed += text),
  });
  const status = url && (await fetch(url)).status;
  return { host, status, exitCode: await endProcess(child), printed };
}

test.describe('starting', { tag: '@electron' }, () => {
  test('opens Electron, and closes it on a signal', async ({ dataDir }) => {
    expect(await openAndClose(dataDir, {})).toMatchObject({ host: 'electron', exitCode: 0 });
  });

  if (process.platform !== 'linux') return;

  const browserBecause = (reason: string) => ({
    host: 'browser',
    status: 200,
    exitCode: 0,
    printed: expect.stringContaining(reason),
  });

  test('serves a browser where there is no display', async ({ dataDir }) => {
    expect(await openAndClose(dataDir, { DISPLAY: '', WAYLAND_DISPLAY: '' })).toEqual(browserBecause('no display'));
  });

  test('serves a browser where Electron is missing', async ({ dataDir }) => {
    const env = { ELECTRON_OVERRIDE_DIST_PATH: dataDir };
    expect(await openAndClose(dataDir, env)).toEqual(browserBecause('it did not start'));
  });

  test('serves a browser once Electron has crashed again and again', async ({ dataDir }) => {
    writeFileSync(join(dataDir, 'electron'), `#!/bin/sh\necho '${WINDOW_OPEN}'\nkill -9 $$\n`, { mode: 0o755 });
    const env = { ...(process.env as Record<string, string>), ELECTRON_OVERRIDE_DIST_PATH: dataDir };
    const { child, openings } = await startCommand({ args: ['--demo', '--data-dir', dataDir], env, log: () => {} });
    try {
      await expect.poll(() => openings.map(({ host }) => host)).toEqual([...Array(5).fill('electron'), 'browser']);
    } finally {
      await endProcess(child);
    }
  });

  test('ends when the desktop has gone', async ({ dataDir }) => {
    const once = `mkdir "$0.ran" && echo '${WINDOW_OPEN}' || echo 'Missing X server' >&2`;
    writeFileSync(join(dataDir, 'electron'), `#!/bin/sh\n${once}\nexit 1\n`, { mode: 0o755 });
    const env = { ...(process.env as Record<string, string>), ELECTRON_OVERRIDE_DIST_PATH: dataDir };
    const { child } = await startCommand({ args: ['--demo', '--data-dir', dataDir], env, log: () => {} });
    try {
      await expect.poll(() => child.exitCode).toBe(1);
    } finally {
      await endProcess(child);
    }
  });

  for (const [output, reason] of [
    [
      'electron: error while loading shared libraries: libnss3.so: cannot open shared object file',
      'libnss3.so is missing',
    ],
    ['[7:0101/120000.1:FATAL:setuid_sandbox_host.cc(163)] The SUID sandbox helper binary was found', 'sandbox'],
    ['[7:0101/120000.1:ERROR:ozone_platform_x11.cc(244)] Missing X server or $DISPLAY', 'display cannot be opened'],
  ]) {
    test(`serves a browser where Electron ends at once: ${reason}`, async ({ dataDir }) => {
      writeFileSync(join(dataDir, 'electron'), `#!/bin/sh\necho '${output}' >&2\nexit 127\n`, { mode: 0o755 });
      expect(await openAndClose(dataDir, { ELECTRON_OVERRIDE_DIST_PATH: dataDir })).toEqual(browserBecause(reason));
    });
  }
});
