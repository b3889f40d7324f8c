/** Starts the console's window as a child process, or finds out why this machine cannot. */
import { execFile, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { WINDOW_OPEN } from '../shared/transport.ts';
import { EXIT, type CommonOptions } from './context.ts';

export type ElectronOutcome = { exitCode: number } | { cannotRun: string };

const DOWNLOAD_LIMIT_MS = 10 * 60_000;
const START_LIMIT_MS = 60_000;

/** Chromium's own log, which on a healthy machine is mostly about D-Bus and graphics drivers. */
const CHROMIUM_CHATTER = /^\[\d+:\d+\/[\d.]+:(?!FATAL)/;

export function hasDisplay(): boolean {
  return process.platform !== 'linux' || Boolean(process.env.DISPLAY) || Boolean(process.env.WAYLAND_DISPLAY);
}

/** Loading the `electron` package fetches its binary if need be. That blocks and prints, so another process does it. */
async function electronBinary(root: string, signal: AbortSignal): Promise<string | null> {
  const notice = setTimeout(() => console.error('Downloading Electron (once). "--browser" does without it.'), 2000);
  try {
    const options = { cwd: root, signal, timeout: DOWNLOAD_LIMIT_MS };
    const { stdout } = await promisify(execFile)(process.execPath, ['--print', 'require("electron")'], options);
    return stdout.trim().split('\n').at(-1) ?? null;
  } catch {
    return null;
  } finally {
    clearTimeout(notice);
  }
}

function explainFailedStart(errorLines: string[], ending: string): string {
  const output = errorLines.join('\n');
  const library = /error while loading shared libraries: ([^:]+)/.exec(output)?.[1];
  if (library) return `the system library ${library} is missing`;
  if (/No usable sandbox|SUID sandbox|namespace.*not permitted/.test(output)) {
    return "this system does not allow Chromium's sandbox";
  }
  if (/Missing X server|cannot open display|platform failed to initialize/.test(output)) {
    return 'the display cannot be opened';
  }
  const cause = errorLines.find((line) => line.trim() !== '' && !CHROMIUM_CHATTER.test(line));
  return cause ? `${ending}: ${cause}` : ending;
}

/** Resolves when Electron has ended. Aborting `quit` asks it to close in good order. */
export async function runElectron(root: string, options: CommonOptions, quit: AbortSignal): Promise<ElectronOutcome> {
  if (!hasDisplay()) return { cannotRun: 'there is no display' };
  const binary = await electronBinary(root, quit);
  if (quit.aborted) return { exitCode: EXIT.confirmed };
  if (binary === null) return { cannotRun: 'its binary could not be downloaded' };

  const args = [root, `--data-dir=${options.dataDir}`];
  if (options.demo) args.push('--demo');
  // Chromium refuses to start its sandbox as root.
  if (process.getuid?.() === 0) args.push('--no-sandbox');
  // Editors built on Electron leave this set in their terminals, and it would turn ours into plain Node.
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined };
  const child = spawn(binary, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  quit.addEventListener('abort', () => child.kill());

  let opened = false;
  const earlyErrors: string[] = [];
  const show = (line: string): void => {
    if (!CHROMIUM_CHATTER.test(line)) console.error(line);
  };
  const startLimit = setTimeout(() => child.kill('SIGKILL'), START_LIMIT_MS);
  createInterface(child.stderr).on('line', (line) => (opened ? show(line) : earlyErrors.push(line)));
  createInterface(child.stdout).on('line', (line) => {
    if (line !== WINDOW_OPEN) return;
    opened = true;
    clearTimeout(startLimit);
    earlyErrors.forEach(show);
    console.log(options.json ? JSON.stringify({ host: 'electron' }) : line);
  });

  return new Promise<ElectronOutcome>((resolve) => {
    child.once('error', (error) => resolve({ cannotRun: `it did not start: ${error.message}` }));
    child.once('close', (code, signal) => {
      const ending = `it ended with ${signal ?? `exit code ${String(code)}`}`;
      if (code === 0) resolve({ exitCode: EXIT.confirmed });
      else if (!opened && !quit.aborted) resolve({ cannotRun: explainFailedStart(earlyErrors, ending) });
      else {
        console.error(`The console's window is gone: ${ending}.`);
        resolve({ exitCode: EXIT.unconfirmed });
      }
    });
  }).finally(() => clearTimeout(startLimit));
}
