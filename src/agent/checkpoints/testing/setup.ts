import { spawn, spawnSync, type ChildProcessWithoutNullStreams, type SpawnSyncReturns } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { CheckpointRefusal } from '../refusal.ts';
import { Bed } from './bed.ts';

const OTHER_PROCESS = fileURLToPath(new URL('./other-process.ts', import.meta.url));
export const NOBODY = 65534;

export function newBed(files: Record<string, string> = {}): Bed {
  const bed = new Bed();
  onTestFinished(() => bed.dispose());
  bed.write(files);
  return bed;
}

/** The refusal that `work` ends in, as "fault: message". */
export function refusalOf(work: () => unknown): string {
  try {
    work();
  } catch (error) {
    if (error instanceof CheckpointRefusal) return `${error.fault}: ${error.message}`;
    throw error;
  }
  return 'not refused';
}

/** Root passes every permission check, so a test of one gives up root for a moment. */
export function asOrdinaryUser<Result>(bed: Bed, work: () => Result): Result {
  if (process.geteuid?.() !== 0) return work();
  for (const name of ['', ...fs.readdirSync(bed.root, { recursive: true, encoding: 'utf8' })]) {
    fs.lchownSync(`${bed.root}/${name}`, NOBODY, NOBODY);
  }
  process.seteuid?.(NOBODY);
  try {
    return work();
  } finally {
    process.seteuid?.(0);
  }
}

/** Starts a program that is ended with the test. */
export function start(program: string, ...words: string[]): ChildProcessWithoutNullStreams {
  const child = spawn(program, words);
  onTestFinished(() => end(child));
  return child;
}

export async function end(child: ChildProcessWithoutNullStreams): Promise<void> {
  if (child.exitCode === null && child.signalCode === null && child.kill('SIGKILL')) await once(child, 'exit');
}

export function startOther(bed: Bed, ...words: string[]): ChildProcessWithoutNullStreams {
  return start(process.execPath, OTHER_PROCESS, bed.root, ...words);
}

export function runOther(bed: Bed, ...words: (string | number)[]): SpawnSyncReturns<string> {
  return spawnSync(process.execPath, [OTHER_PROCESS, bed.root, ...words.map(String)], { encoding: 'utf8' });
}
