/** The one fixture for screen tests. The same test runs in Electron and in a browser. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test as base, type Browser } from '@playwright/test';
import { launchChromium, startElectron, startInBrowser, type Host } from './hosts.ts';

export { expect } from '@playwright/test';

export interface HostOption {
  host: 'electron' | 'browser';
}

export interface ConsoleOptions {
  /** By default an empty folder that lasts as long as the test. */
  dataDir?: string;
  /** Passes --demo. Without it, a console with no fleet settings opens the demo too. */
  demo?: boolean;
  /** Added to the environment, from which the fleet's variables have been removed. */
  env?: Record<string, string>;
  /** The copy of Allstop to run. By default the checkout. */
  root?: string;
}

export interface RunningConsole extends Host {
  dataDir: string;
  /** It was started with --demo. */
  demo: boolean;
  /** Closes this console and opens another on the same data folder. Use the new one's `page` from then on. */
  restart(changes?: ConsoleOptions): Promise<RunningConsole>;
}

interface TestFixtures {
  /** For `test.use`: how `allstop`, and so `page`, is started. */
  consoleOptions: ConsoleOptions;
  dataDir: string;
  /** Starts a console, for a test that works out its options as it runs. */
  launch: (options?: ConsoleOptions) => Promise<RunningConsole>;
  allstop: RunningConsole;
}

export const test = base.extend<TestFixtures, HostOption & { sharedBrowser: () => Promise<Browser> }>({
  host: ['electron', { option: true, scope: 'worker' }],
  consoleOptions: [{}, { option: true }],

  sharedBrowser: [
    async ({}, use) => {
      let browser: Browser | undefined;
      await use(async () => (browser ??= await launchChromium()));
      await browser?.close();
    },
    { scope: 'worker' },
  ],

  dataDir: async ({}, use) => {
    const folder = mkdtempSync(join(tmpdir(), 'allstop-e2e-'));
    await use(folder);
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  },

  launch: async ({ host, sharedBrowser, dataDir: emptyFolder }, use, testInfo) => {
    const running = new Set<Host>();
    let printed = '';

    async function launch(options: ConsoleOptions = {}): Promise<RunningConsole> {
      const { dataDir = emptyFolder, demo = false } = options;
      const how = {
        args: [`--data-dir=${dataDir}`, ...(demo ? ['--demo'] : [])],
        env: { ...(process.env as Record<string, string>), ...options.env },
        root: options.root,
        log: (text: string) => void (printed += text),
      };
      const started = host === 'electron' ? await startElectron(how) : await startInBrowser(how, await sharedBrowser());
      started.page.setDefaultTimeout(30_000);
      running.add(started);
      const close = async () => void (running.delete(started) && (await started.close()));
      const restart = (changes?: ConsoleOptions) => close().then(() => launch({ ...options, ...changes }));
      return { ...started, dataDir, demo, close, restart };
    }

    await use(launch);

    const failed = testInfo.status !== testInfo.expectedStatus;
    if (failed) await testInfo.attach('standard error', { body: printed });
    for (const [index, { page, close }] of [...running].entries()) {
      // A page that has crashed or closed has no picture to give.
      if (failed)
        await page.screenshot({ path: testInfo.outputPath(`failed-${index}.png`), timeout: 5000 }).catch(() => {});
      await close();
    }
  },

  allstop: async ({ launch, consoleOptions }, use) => use(await launch(consoleOptions)),
  page: async ({ allstop }, use) => use(allstop.page),
});
