import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { isNewEnough } from './node.mjs';
import { findProgram, ROOT } from './shell.mjs';

let folder: string;
beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), 'allstop-setup-'))));
afterEach(() => rmSync(folder, { recursive: true }));

/** An environment with an empty cache, and no conda tool or npm to be found. */
const bareEnv = (extra = {}) => ({ ALLSTOP_CACHE_DIR: join(folder, 'cache'), PATH: join(folder, 'path'), ...extra });

function runNode(args: string[], env = bareEnv()) {
  return new Promise<{ code: unknown; stdout: string; stderr: string }>((resolve) => {
    execFile(process.execPath, args, { env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    );
  });
}

test('Node is new enough once it runs TypeScript by default', () => {
  const versions = ['20.20.2', '22.17.1', '22.18.0', '23.5.0', '24.0.0', '26.1.0'];
  expect(versions.filter((version) => isNewEnough(version))).toEqual(['22.18.0', '24.0.0', '26.1.0']);
});

test('a global install from a git URL, which npm would corrupt, is refused with the way that works', async () => {
  const env = bareEnv({ _PACOTE_NO_PREPARE_: 'git+file:///allstop', npm_config_global: 'true' });
  const { code, stderr } = await runNode([join(ROOT, 'scripts', 'tasks.mjs'), 'build'], env);
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining('npm pack URL') });
});

describe('the cache', () => {
  const filling = (milliseconds: number) => [
    '--input-type=module',
    '--eval',
    `import { mkdirSync, writeFileSync } from 'node:fs';
     import { cached } from '${new URL('./cache.mjs', import.meta.url)}';
     await cached('entry', 'an entry', async (folder) => {
       mkdirSync(folder);
       console.log('filling');
       await new Promise((resolve) => setTimeout(resolve, ${milliseconds}));
       writeFileSync(folder + '/whole', '');
       return folder;
     });`,
  ];

  test('runs that start together fill an entry once', async () => {
    const runs = await Promise.all([1, 2, 3, 4].map(() => runNode(filling(300))));
    expect(runs.map(({ code }) => code)).toEqual([0, 0, 0, 0]);
    expect(runs.map(({ stdout }) => stdout).join('')).toBe('filling\n');
  });

  test('a killed run leaves no entry, and nothing in the way of the next', async () => {
    const killed = spawn(process.execPath, filling(60_000), { env: bareEnv() });
    await once(killed.stdout, 'data');
    killed.kill('SIGKILL');
    await once(killed, 'exit');
    expect(existsSync(join(folder, 'cache', 'entry'))).toBe(false);
    expect(await runNode(filling(0))).toMatchObject({ code: 0 });
    expect(existsSync(join(folder, 'cache', 'entry', 'whole'))).toBe(true);
  });
});

describe('the allstop command', () => {
  /** A copy of the launcher, whose built command line only prints its arguments. */
  function install(): string {
    for (const part of ['bin', 'scripts', 'package.json'])
      cpSync(join(ROOT, part), join(folder, part), { recursive: true });
    mkdirSync(join(folder, 'out', 'main'), { recursive: true });
    writeFileSync(join(folder, 'out', 'main', 'cli.js'), 'console.log(process.argv.slice(2).join(" "));');
    return join(folder, 'bin', 'allstop');
  }

  /** Serves `archive` for any path, or 404 without one. */
  async function mirror(archive?: Buffer) {
    const server = createServer((_request, response) => response.writeHead(archive ? 200 : 404).end(archive));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return bareEnv({ ALLSTOP_ZENOH_MIRROR: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
  }

  test('sets nothing up before a stop, even in a checkout whose build is stale', async () => {
    writeFileSync(join(folder, 'electron.vite.config.ts'), '');
    const result = await runNode([install(), '--data-dir', 'peers', '--json', 'stop'], await mirror());
    expect(result).toEqual({ code: 0, stdout: '--data-dir peers --json stop\n', stderr: '' });
  });

  test('gives the remedy once, with no stack, and goes on when libzenohc cannot be had', async () => {
    const [command, env] = [install(), await mirror()];
    const { code, stdout, stderr } = await runNode([command, 'audit', 'search', 'stop'], env);
    expect({ code, stdout }).toEqual({ code: 0, stdout: 'audit search stop\n' });
    expect(await runNode([command, 'peers'], env)).toEqual({ code: 0, stdout: 'peers\n', stderr: '' });
    expect(stderr).toMatch(/HTTP 404.*ALLSTOP_LIBZENOHC/);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect((await runNode([command, 'doctor'], env)).stderr).toBe(stderr);
  });

  test('takes libzenohc from a release archive where there is no conda', async () => {
    mkdirSync(join(folder, 'lib'));
    writeFileSync(join(folder, 'lib', 'libzenohc.so'), 'library');
    execFileSync('python3', ['-m', 'zipfile', '-c', 'release.zip', 'lib'], { cwd: folder });
    const env = await mirror(readFileSync(join(folder, 'release.zip')));
    const unpacker = findProgram(process.platform === 'linux' ? 'unzip' : 'tar')!;
    mkdirSync(env.PATH);
    cpSync(unpacker, join(env.PATH, basename(unpacker)), { dereference: true });
    expect(await runNode([install(), 'peers'], env)).toMatchObject({ code: 0, stdout: 'peers\n' });
    expect(readFileSync(join(folder, 'cache', 'libzenohc-1.7.2', 'lib', 'libzenohc.so'), 'utf8')).toBe('library');
  });
});
