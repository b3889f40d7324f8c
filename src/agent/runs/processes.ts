/** Processes as Linux's /proc shows them. A pid is reused, so a process is its pid together with its start time. */
import { readdirSync, readFileSync } from 'node:fs';
import { errorCode } from '../../shared/error-code.ts';

const MAX_LISTINGS = 200;

export interface ProcessId {
  pid: number;
  /** Clock ticks since boot. */
  startTime: number;
}

export interface ProcessInfo extends ProcessId {
  parent: number;
  session: number;
  /** A zombie has ended, unless only its first thread has. */
  alive: boolean;
}

/** Null if the process has gone, or hides this file from us. */
function readProc(pid: number, name: string): string | null {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(errorCode(error))) return null;
    throw error;
  }
}

export function bootId(): string {
  return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
}

export function inspect(pid: number): ProcessInfo | null {
  const stat = readProc(pid, 'stat');
  if (!stat) return null;
  // The name in brackets may hold anything, brackets included. Field 3 is the first after it.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const field = (number: number): number => Number(fields[number - 3]);
  const ended = (fields[0] === 'Z' || fields[0] === 'X') && field(20) <= 1;
  return { pid, parent: field(4), session: field(6), startTime: field(22), alive: !ended };
}

export function isAlive({ pid, startTime }: ProcessId): boolean {
  const now = inspect(pid);
  return now !== null && now.alive && now.startTime === startTime;
}

/** One that ended before it was looked at may have left a child that was not listed, so /proc is then listed again. */
export function livingProcesses(): ProcessInfo[] {
  const seen = new Map<string, ProcessInfo | null>();
  for (let listing = 0; listing < MAX_LISTINGS; listing++) {
    const fresh = readdirSync('/proc').filter((name) => /^\d+$/.test(name) && !seen.has(name));
    for (const name of fresh) seen.set(name, inspect(Number(name)));
    if (fresh.every((name) => seen.get(name)?.alive)) break;
  }
  return [...seen.values()].flatMap((info) => (info?.alive && info.pid > 1 && info.pid !== process.pid ? [info] : []));
}

/** Much quicker than a pass over /proc, but it can miss some, and not every kernel has it. */
export function childrenOf(parent: number): ProcessInfo[] {
  const pids = readProc(parent, `task/${parent}/children`)?.split(' ').filter(Boolean) ?? [];
  return pids.flatMap((pid) => inspect(Number(pid)) ?? []).filter((child) => child.parent === parent);
}

/** The value that a variable had when the process started its program. */
export function variableOf(pid: number, name: string): string | undefined {
  const entries = readProc(pid, 'environ')?.split('\0');
  return entries?.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1);
}

/** Checks again that the pid is still that process. One that we may not signal is left to be seen still running. */
export function signal(target: ProcessId, name: NodeJS.Signals): void {
  if (target.pid <= 1 || !isAlive(target)) return;
  try {
    process.kill(target.pid, name);
  } catch (error) {
    if (!['ESRCH', 'EPERM'].includes(errorCode(error))) throw error;
  }
}
