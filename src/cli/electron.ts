/** Starts the console's window as a child process, or finds out why this machine cannot. */
import { execFile, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { setTimeout as sleep } from 'node:timers/promises';
import { note } from '../main/diagnostics/log.ts';
import { appExecutable, appResources, ROOT } from '../main/installation.ts';
import { ALREADY_OPEN, SUPERVISOR, WINDOW_OPEN } from '../shared/transport.ts';
import { EXIT } from './context.ts';
import { environmentFor, Lifeline, type Opening } from './lifeline.ts';

export type ElectronOutcome = { exitCode: number } | { cannotRun: string; opening: Opening };

const DOWNLOAD_LIMIT_MS = 10 * 60_000;
const START_LIMIT_MS = 60_000;
const LAST_LINES_MS = 500;
const NO_DISPLAY = 'the display cannot be opened';
/** A window that crashes this many times running, each time within a minute, will not do better next time. */
const CRASHES = { most: 5, soonMs: 60_000, pauseMs: 500 };

/** Chromium's own log, which on a healthy machine is mostly about D-Bus and graphics drivers. */
const CHROMIUM_CHATTER = /^\[\d+:\d+\/[\d.]+:(?!FATAL)/;

export function hasDisplay(): boolean {
  return process.platform !== 'linux' || Boolean(process.env.DISPLAY) || Boolean(process.env.WAYLAND_DISPLAY);
}

/** Loading the `electron` package fetches its binary if need be. That blocks and prints, so another process does it. */
async function electronBinary(signal: AbortSignal): Promise<string | null> {
  const notice = setTimeout(() => console.error('Downloading Electron (once). "--browser" does without it.'), 2000);
  try {
    const options = { cwd: ROOT, signal, timeout: DOWNLOAD_LIMIT_MS };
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
    return NO_DISPLAY;
  }
  const cause = errorLines.find((line) => line.trim() !== '' && !CHROMIUM_CHATTER.test(line));
  return cause ? `${ending}: ${cause}` : ending;
}

/** Resolves when Electron has ended for good, starting it again after a crash. Aborting `quit` closes it in good order. */
export async function runElectron(first: Opening, json: boolean, quit: AbortSignal): Promise<ElectronOutcome> {
  let opening = first;
  if (!hasDisplay()) return { cannotRun: 'there is no display', opening };
  const resources = appResources();
  const binary = resources === null ? await electronBinary(quit) : appExecutable(resources);
  for (let crashes = 0; !quit.aborted;) {
    if (binary === null) return { cannotRun: 'its binary could not be downloaded', opening };
    const startedAt = performance.now();
    const ending = await runOnce([binary, ...(resources === null ? [ROOT] : [])], opening, json, quit);
    if (crashes > 0 && 'cannotRun' in ending && ending.cannotRun === NO_DISPLAY) {
      // The operator has logged out. Serving a browser would leave a console that nobody knows of.
      console.error('The desktop has gone, and the console with it.');
      return { exitCode: EXIT.unconfirmed };
    }
    if (!('crashed' in ending)) return ending;
    ({ opening } = ending);
    note('crash', `The console crashed or froze: ${ending.crashed}`);
    crashes = performance.now() - startedAt < CRASHES.soonMs ? crashes + 1 : 1;
    if (crashes === CRASHES.most) return { cannotRun: `it keeps crashing; ${ending.crashed}`, opening };
    console.error(`The console crashed (${ending.crashed}). Starting it again.`);
    await sleep(CRASHES.pauseMs * (crashes - 1));
  }
  return { exitCode: EXIT.confirmed };
}

type Ending = ElectronOutcome | { crashed: string; opening: Opening };

function runOnce(
  [binary, ...app]: [string, ...string[]],
  opening: Opening,
  json: boolean,
  quit: AbortSignal,
): Promise<Ending> {
  const args = [...app, `--data-dir=${opening.dataDir}`];
  if (opening.demo) args.push('--demo');
  // Chromium refuses to start its sandbox as root.
  if (process.getuid?.() === 0) args.push('--no-sandbox');
  // Editors built on Electron leave this set in their terminals, and it would turn ours into plain Node.
  const env = { ...environmentFor(opening), ELECTRON_RUN_AS_NODE: undefined, [SUPERVISOR]: process.execPath };
  const child = spawn(binary, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const close = (): void => void child.kill();
  const kill = (): void => void child.kill('SIGKILL');
  quit.addEventListener('abort', close);

  let opened = false;
  const earlyErrors: string[] = [];
  const show = (line: string): void => {
    if (!CHROMIUM_CHATTER.test(line)) console.error(line);
  };
  const startLimit = setTimeout(kill, START_LIMIT_MS);
  const lifeline = new Lifeline(opening, kill);
  createInterface(child.stderr).on('line', (line) => (opened ? show(line) : earlyErrors.push(line)));
  createInterface(child.stdout).on('line', (line) => {
    lifeline.hear(line);
    if (line !== WINDOW_OPEN && line !== ALREADY_OPEN) return;
    opened = true;
    clearTimeout(startLimit);
    earlyErrors.forEach(show);
    console.log(json ? JSON.stringify({ host: 'electron', pid: child.pid, already: line === ALREADY_OPEN }) : line);
  });

  return new Promise<Ending>((resolve) => {
    child.once('error', (error) => resolve({ cannotRun: `it did not start: ${error.message}`, opening }));
    // After a crash the console's helper processes can hold its output open, so its last lines are not awaited long.
    child.once('exit', () => {
      setTimeout(() => [child.stdout, child.stderr].map((stream) => stream.destroy()), LAST_LINES_MS).unref();
    });
    child.once('close', (code, signal) => {
      const how = `it ended with ${signal ?? `exit code ${String(code)}`}`;
      if (code === 0) resolve({ exitCode: EXIT.confirmed });
      else if (quit.aborted || lifeline.quitting) {
        console.error(`The console did not close in good order: ${how}.`);
        resolve({ exitCode: EXIT.unconfirmed });
      } else if (opened) resolve({ crashed: how, opening: lifeline.opening });
      else resolve({ cannotRun: explainFailedStart(earlyErrors, how), opening });
    });
  }).finally(() => {
    clearTimeout(startLimit);
    lifeline.close();
    quit.removeEventListener('abort', close);
  });
}
