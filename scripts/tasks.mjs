/** What `npm run NAME` does. Each task first sets up whatever it needs, starting from a bare clone and Node 20. */
import { join } from 'node:path';
import { exclusively } from './setup/cache.mjs';
import { ensureBuild, ensurePackages, packageCommand } from './setup/checkout.mjs';
import { cachePath } from './setup/locations.mjs';
import { isNewEnough, putThisNodeOnPath, rerunOnNewerNode } from './setup/node.mjs';
import { findProgram, reportingSetupErrors, ROOT, runInForeground, SetupError } from './setup/shell.mjs';
import { ensureSitePrograms } from './setup/site-programs.mjs';
import { ensureElectronForTests } from './setup/test-electron.mjs';
import { ensureUpstream } from './setup/upstream.mjs';
import { ensureZenoh } from './setup/zenoh.mjs';

const TYPED_LAYERS = ['src/shared', 'src', 'src/preload', 'src/renderer', '.'];

/**
 * Runs a command. If it fails, the task ends with its exit code.
 * @param {string} program
 * @param {string[]} args
 */
async function run(program, ...args) {
  const code = await runInForeground(program, args, { cwd: ROOT });
  if (code !== 0) process.exit(code);
}

/**
 * @param {string} name an installed package, whose command has the same name
 * @param {string[]} args
 */
async function tool(name, ...args) {
  await run(process.execPath, packageCommand(name), ...args);
}

/**
 * Runs a script that opens Electron, on a virtual display if there is no other.
 * @param {string[]} command
 */
async function withElectron(...command) {
  await ensureElectronForTests();
  if (process.platform !== 'linux' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY) {
    return run(process.execPath, ...command);
  }
  if (!findProgram('xvfb-run')) throw new SetupError('The screen tests need a display. Install xvfb and xauth.');
  return run('xvfb-run', '--auto-servernum', '--server-args=-screen 0 1920x1200x24', process.execPath, ...command);
}

/** @param {string[]} args */
function playwright(...args) {
  return withElectron(packageCommand('@playwright/test', 'playwright'), 'test', ...args);
}

/** @returns {Promise<string>} the folder that holds it */
async function electronForTests() {
  if (process.platform !== 'linux') throw new SetupError('The deb for the tests is made on Linux only.');
  await ensureElectronForTests();
  return process.env.ELECTRON_OVERRIDE_DIST_PATH || join(ROOT, 'node_modules', 'electron', 'dist');
}

async function ensureProduct() {
  await ensureZenoh();
  await ensureBuild();
}

async function ensureSite() {
  await ensureProduct();
  await ensureUpstream();
  await ensureSitePrograms();
}

/** @type {Record<string, (args: string[]) => Promise<void>>} */
const tasks = {
  async setup(extras) {
    if (extras.includes('upstream')) await ensureUpstream();
    if (extras.includes('site')) await ensureSitePrograms();
    if (extras.includes('electron')) await ensureElectronForTests();
    await ensureBuild();
    // Last, since a workstation that uses a gateway can do without it.
    await ensureZenoh();
  },
  build: ensureBuild,
  async dist(args) {
    if (args.some((arg) => arg !== '--test')) throw new SetupError('The only option is --test.');
    await ensureBuild();
    const { dist } = await import('./dist/main.ts');
    await dist(args.includes('--test') ? await electronForTests() : undefined);
  },
  format: () => tool('prettier', '--write', '--log-level=warn', '.'),
  async lint(paths) {
    const targets = paths.length > 0 ? paths : ['.'];
    await tool('prettier', '--check', ...targets);
    await tool('eslint', '--max-warnings=0', ...targets);
  },
  'lint:imports': () => tool('dependency-cruiser', 'src'),
  async typecheck(layers) {
    for (const layer of layers.length > 0 ? layers : TYPED_LAYERS) {
      await run(process.execPath, packageCommand('typescript', 'tsc'), '--project', layer);
    }
  },
  async test() {
    await ensureProduct();
    await tool('vitest', 'run', '--project=unit');
    await playwright('--project=electron', '--project=browser');
  },
  async 'test:unit'(args) {
    await ensureProduct();
    await tool('vitest', 'run', '--project=unit', ...args);
  },
  async 'test:e2e'(args) {
    await ensureProduct();
    const chosen = args.some((arg) => arg.startsWith('--project'));
    await playwright(...args, ...(chosen ? [] : ['--project=electron', '--project=browser']));
  },
  async 'test:interop'() {
    await ensureProduct();
    await ensureUpstream();
    await ensureSitePrograms();
    await tool('vitest', 'run', '--project=interop');
    await playwright('--project=interop');
  },
  async 'test:site'(args) {
    await ensureSite();
    await tool('vitest', 'run', '--project=site', ...args);
  },
  async 'test:install'(args) {
    // The machine has one place for the deb.
    await exclusively(cachePath('locks', 'test-install'), () => playwright('--project=install', ...args));
  },
  async faults(args) {
    await ensureSite();
    await run(process.execPath, join('site', 'faults', 'main.ts'), ...args);
  },
  async bench(args) {
    await ensureProduct();
    await ensureUpstream();
    /** @param {string[]} groups */
    const wants = (...groups) => args.every((arg) => arg.startsWith('-')) || groups.some((name) => args.includes(name));
    if (wants('routers')) await ensureSitePrograms();
    const command = [join('bench', 'main.ts'), ...args];
    await (wants('press', 'load', 'screen', 'screens', 'launch')
      ? withElectron(...command)
      : run(process.execPath, ...command));
  },
  async soak(args) {
    await ensureProduct();
    await withElectron(join('soak', 'main.ts'), ...args);
  },
};

/** npm builds a git URL with a second npm, which inherits --global and overwrites what the first is installing. */
function refuseGlobalInstallFromGit() {
  if (!process.env._PACOTE_NO_PREPARE_ || process.env.npm_config_global !== 'true') return;
  throw new SetupError(
    'npm cannot build a git URL under --global, and has removed any Allstop that it had installed. ' +
      'Run "npm pack URL", then "npm install --global" on the file it makes.',
  );
}

await reportingSetupErrors(async () => {
  refuseGlobalInstallFromGit();
  if (!isNewEnough()) process.exit(await rerunOnNewerNode());
  const [name = '', ...args] = process.argv.slice(2);
  const task = tasks[name];
  if (!task) throw new SetupError(`There is no task "${name}". Choose from: ${Object.keys(tasks).join(', ')}.`);
  putThisNodeOnPath();
  await ensurePackages();
  await task(args);
});
