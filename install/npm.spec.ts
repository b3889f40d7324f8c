/** The package, installed outside the checkout on a machine that has Node 20 and has never run Allstop. */
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { cached } from '../scripts/setup/cache.mjs';
import { createCondaEnvironment } from '../scripts/setup/conda.mjs';
import { ROOT } from '../scripts/setup/shell.mjs';
import { expect, test } from './fixture.ts';
import { keptThings, stopAnAgent, stopTheDemo } from './main-job.ts';
import type { Workstation } from './workstation.ts';

const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const PACKAGE = join('prefix', 'lib', 'node_modules', 'allstop');

/** The PATH without the checkout's tools, and with Node 20 as its only Node. */
async function pathWithNode20(): Promise<string[]> {
  const versionIn = (folder: string) =>
    existsSync(join(folder, 'node')) ? execFileSync(join(folder, 'node'), ['--version']).toString() : '';
  const folders = process.env.PATH!.split(delimiter).filter((folder) => !folder.includes('node_modules'));
  if (folders.some((folder) => versionIn(folder).startsWith('v20.'))) {
    return folders.filter((folder) => /^(v20\.|$)/.test(versionIn(folder)));
  }
  const remedy = 'These tests start from Node 20. Put one on the PATH.';
  const fetched = await cached('node-20', 'Node 20', (folder) => createCondaEnvironment(folder, ['nodejs=20'], remedy));
  return [join(fetched, 'bin'), ...folders];
}

test.beforeEach(async ({ workstation }) => {
  const at = (name: string) => join(workstation.folder, name);
  workstation.env = {
    ...process.env,
    PATH: [at('prefix/bin'), at('node_modules/.bin'), ...(await pathWithNode20())].join(delimiter),
    npm_config_prefix: at('prefix'),
    ALLSTOP_CACHE_DIR: at('cache'),
    ALLSTOP_DATA_DIR: at('data'),
    ALLSTOP_LIBZENOHC: undefined,
  };
  expect(await workstation.run(['node', '--version'])).toMatch(/^v20\./);
});

async function doTheMainJob(workstation: Workstation) {
  expect(await workstation.run(['allstop', '--version'])).toContain(version);
  await stopTheDemo(workstation);
  await stopAnAgent(workstation);
}

test('the tarball runs the demo, a stop, the agent and the window, and leaves its data when removed', async ({
  workstation,
}) => {
  await workstation.run(['npm', 'pack', ROOT], { ALLSTOP_CACHE_DIR: process.env.ALLSTOP_CACHE_DIR });
  const install = ['npm', 'install', '--global', `./allstop-${version}.tgz`];
  await workstation.run(install);
  // A stop waits for no download, so until another command has fetched Node it can only say so.
  const tooEarly = workstation.start(['allstop', 'stop']);
  await tooEarly.says(/Nothing sent.*hardware stop.*allstop doctor/);
  expect(await tooEarly.ended).toBe(2);
  await doTheMainJob(workstation);

  // The test Electron needs its own build of SQLite.
  const sqlite = join('node_modules', 'better-sqlite3', 'build');
  if (existsSync(join(ROOT, sqlite)))
    cpSync(join(ROOT, sqlite), join(workstation.folder, PACKAGE, sqlite), { recursive: true });
  const window = workstation.start(['allstop', '--json', '--demo']);
  expect((await window.says(/"host":"(\w+)"/))[1]).toBe('electron');
  expect(await window.end()).toBe(0);

  const kept = await keptThings(workstation);
  await workstation.run(['npm', 'uninstall', '--global', 'allstop']);
  expect(existsSync(join(workstation.folder, PACKAGE))).toBe(false);
  await workstation.run(install);
  expect(await keptThings(workstation)).toEqual(kept);
});

test('a git URL runs the demo, a stop and the agent', async ({ workstation }) => {
  // A repository of the files as they are now, committed or not.
  const repository = join(workstation.folder, 'repository');
  const isSource = (path: string) => !/^(\.git|\.setup|node_modules|out|dist|test-results)$/.test(relative(ROOT, path));
  cpSync(ROOT, repository, { recursive: true, filter: isSource });
  const git = ['git', '-C', repository, '-c', 'user.name=tests', '-c', 'user.email=', '-c', 'commit.gpgsign=false'];
  for (const step of ['init', 'add .', 'commit -qm Snapshot']) await workstation.run([...git, ...step.split(' ')]);

  writeFileSync(join(workstation.folder, 'package.json'), '{}');
  await workstation.run(['npm', 'install', `git+${pathToFileURL(repository)}`]);
  await workstation.run(['rm', '-rf', repository]);
  await doTheMainJob(workstation);
});
