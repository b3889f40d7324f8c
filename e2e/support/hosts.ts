/** Starts the built console in each of its two hosts. */
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { _electron, chromium, expect, type Browser, type ElectronApplication, type Page } from '@playwright/test';
import { findProgram, ROOT } from '../../scripts/setup/shell.mjs';

export const ALLSTOP = join(ROOT, 'bin', 'allstop');

export interface Launch {
  args: string[];
  env: Record<string, string>;
  /** The copy of Allstop to run. By default the checkout. */
  root?: string;
  /** Receives what the console prints on standard error. */
  log: (text: string) => void;
}

export interface Host {
  page: Page;
  /** The console's own process. */
  process: ChildProcess;
  /** In the Electron host only. */
  app?: ElectronApplication;
  /** In the browser host only: the launch URL, with its token. */
  url?: string;
  /** Ends the console in good order if it is still running, and closes its page. */
  close(): Promise<void>;
}

/** Sends a signal, unless the process has already ended, and resolves with its exit code. */
export async function endProcess(child: ChildProcess, signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null> {
  if (child.exitCode === null && child.signalCode === null) {
    const exited = once(child, 'exit');
    // A test may have frozen it.
    if (process.platform !== 'win32') child.kill('SIGCONT');
    child.kill(signal);
    await exited;
  }
  return child.exitCode;
}

/** The window that shows this address, whichever of the app's windows opens first. */
export async function pageAt(app: ElectronApplication, url: string): Promise<Page> {
  const find = () => app.windows().find((page) => page.url() === url);
  await expect.poll(find, { timeout: 60_000, intervals: [50] }).toBeDefined();
  await find()!.waitForLoadState();
  return find()!;
}

export async function startElectron({ args, env, log, root = ROOT }: Launch): Promise<Host> {
  // Left to find Electron by itself, Playwright also holds the app back until it has attached, which avoids a race.
  const app = await _electron.launch({
    args: [root, ...args, ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])],
    // A test's own scripts, such as axe, can keep a page busy for long enough to be taken for a hang.
    env: { ALLSTOP_WINDOW_PATIENCE_S: '120', ...env },
  });
  const child = app.process();
  child.stderr?.on('data', (chunk) => log(String(chunk)));
  const page = await pageAt(app, 'allstop://console/');
  // A quit would be questioned while a stop is held. A signal is not.
  return { page, app, process: child, close: () => endProcess(child).then(() => app.close()) };
}

interface Opened {
  host: 'electron' | 'browser';
  url: string;
  /** Electron's main process. */
  pid: number;
  already: boolean;
}

/** Starts `allstop` with these arguments, and waits for the line of JSON that says how it has opened. */
export async function startCommand({ args, env, log, root = ROOT }: Launch) {
  const child = spawn(process.execPath, [join(root, 'bin', 'allstop'), '--json', ...args], {
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  child.stderr.on('data', (chunk) => log(String(chunk)));
  /** One for each time that it has opened, since it opens again after a crash. */
  const openings: Opened[] = [];
  await new Promise((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => resolve(openings.push(JSON.parse(line))));
    child.once('close', (code) => reject(new Error(`allstop ended with exit code ${code} before it had opened.`)));
  });
  return { child, openings, ...openings[0]! };
}

export async function startInBrowser(launch: Launch, browser: Browser): Promise<Host> {
  const { child, url } = await startCommand({ ...launch, args: ['--browser', ...launch.args] });
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
  const page = await context.newPage();
  await page.goto(url);
  return {
    page,
    url,
    process: child,
    async close() {
      await context.close();
      await endProcess(child);
    },
  };
}

/** The browser named by ALLSTOP_TEST_CHROMIUM, else the system's Chromium, else its Chrome. */
export async function launchChromium(): Promise<Browser> {
  const executablePath =
    process.env.ALLSTOP_TEST_CHROMIUM || findProgram('chromium') || findProgram('chromium-browser');
  return chromium.launch(executablePath ? { executablePath } : { channel: 'chrome' }).catch((cause) => {
    throw new Error('No browser started. Install Chromium, or set ALLSTOP_TEST_CHROMIUM to its path.', { cause });
  });
}
