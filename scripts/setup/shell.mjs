/** Running other programs, and reporting what goes wrong as one message. */
import { spawn, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

export const ROOT = join(import.meta.dirname, '..', '..');
export const WINDOWS = process.platform === 'win32';

/** Something is missing from the machine. The message says what to do about it. */
export class SetupError extends Error {}

/**
 * Progress goes to standard error, which leaves standard output to the command's own result.
 * @param {string} message
 */
export function say(message) {
  process.stderr.write(`allstop: ${message}\n`);
}

/**
 * @param {string} program
 * @returns {string | undefined}
 */
export function findProgram(program) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, WINDOWS ? `${program}.exe` : program))
    .find((path) => existsSync(path));
}

/**
 * Runs one step of set-up. Its output is shown only if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {{ remedy: string, cwd?: string }} options
 * @returns {string} standard output
 */
export function runStep(program, args, { remedy, cwd = ROOT }) {
  const result = spawnSync(program, args, { cwd, encoding: 'utf8', maxBuffer: 256 * 1024 * 1024 });
  if (result.status === 0) return result.stdout;
  const output = result.error?.message ?? `${result.stdout}\n${result.stderr}`;
  const tail = output.trim().split('\n').slice(-20).join('\n');
  throw new SetupError(`${remedy}\n\n${tail.replace(/^/gm, '  ')}`);
}

/**
 * @param {string[]} args
 * @param {{ remedy: string, cwd?: string }} options
 * @returns {string} standard output
 */
export function runNpm(args, options) {
  if (!WINDOWS) return runStep('npm', args, options);
  // There `npm` is a batch file, which only a shell can start.
  const script = join(dirname(process.execPath), 'node_modules', 'npm', 'bin', 'npm-cli.js');
  return runStep(process.execPath, [script, ...args], options);
}

/**
 * Gives the terminal to a program, and passes signals on so that it can close in good order.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnOptions} [options]
 * @returns {Promise<number>} its exit code
 */
export async function runInForeground(program, args, options) {
  const child = spawn(program, args, { stdio: 'inherit', ...options });
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  /** @param {NodeJS.Signals} signal */
  const forward = (signal) => {
    // Windows gives Ctrl+C to the child itself, and `kill` there would end it on the spot.
    if (!WINDOWS) child.kill(signal);
  };
  for (const signal of signals) process.on(signal, forward);
  try {
    return await new Promise((resolve, reject) => {
      child.once('error', (error) => reject(new SetupError(`${program} did not start: ${error.message}`)));
      child.once('exit', (code, signal) => resolve(signal ? 128 + constants.signals[signal] : (code ?? 1)));
    });
  } finally {
    for (const signal of signals) process.off(signal, forward);
  }
}

/**
 * Runs a script's main job. A fault of the machine ends it with one message; a fault of ours keeps its stack.
 * @param {() => Promise<void>} job
 */
export async function reportingSetupErrors(job) {
  try {
    await job();
  } catch (error) {
    if (error instanceof SetupError) say(error.message);
    else if (error instanceof Error && 'syscall' in error) {
      say(`${error.message}. Check that folder's permissions and free space. ALLSTOP_CACHE_DIR moves the downloads.`);
    } else throw error;
    process.exitCode = 2;
  }
}
