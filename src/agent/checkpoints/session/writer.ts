/** zero logs a run's checkpoints only when the run ends, so a rewind beside a live writer would miss edits. */
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import type { Writer } from '../../../shared/checkpoints.ts';
import { CheckpointRefusal, isSystemError, orNull } from '../refusal.ts';
import { EVENT } from './format.ts';
import type { LoggedEvent } from './log.ts';

export interface WriterIdentity {
  host: string;
  boot: string;
  /** A pid means another process in another container. */
  namespace: string;
  pid: number;
  startTime: number;
}

function here(): Pick<WriterIdentity, 'host' | 'boot' | 'namespace'> {
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  return { host: hostname(), boot, namespace: readlinkSync('/proc/self/ns/pid') };
}

/** Null if the process has ended or is hidden from us. */
function processOf(pid: number): { startTime: number; zombie: boolean } | null {
  const stat = orNull(() => readFileSync(`/proc/${pid}/stat`, 'utf8'));
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
  return fields ? { startTime: Number(fields[19]), zombie: fields[0] === 'Z' } : null;
}

export function identifyWriter(pid: number): WriterIdentity {
  const found = processOf(pid);
  if (!found) throw new CheckpointRefusal('invalid', `There is no process ${pid}.`);
  return { ...here(), pid, startTime: found.startTime };
}

function stateOf({ host, boot, namespace, pid, startTime }: Partial<WriterIdentity>): Writer['state'] {
  const now = here();
  if (typeof pid !== 'number' || pid !== (pid | 0) || pid < 1 || !boot || !startTime) return 'unknown';
  if (boot !== now.boot) return host === now.host ? 'stopped' : 'unknown';
  if (namespace !== now.namespace) return 'unknown';
  const found = processOf(pid);
  if (found) return found.startTime === startTime && !found.zombie ? 'running' : 'stopped';
  try {
    process.kill(pid, 0);
    return 'unknown';
  } catch (error) {
    return isSystemError(error, 'ESRCH') ? 'stopped' : 'unknown';
  }
}

/** Stopped only if every event came from a process that is named, and each of those is seen to have ended. */
export function writerOf(events: LoggedEvent[]): Writer {
  const written = events.filter(({ type }) => type !== EVENT.rewind && type !== EVENT.fork);
  const writers = new Map(
    written.map(({ writer }) => [JSON.stringify(writer), (writer ?? {}) as Partial<WriterIdentity>]),
  );
  const states = [...writers.values()].map((writer) => ({ pid: writer.pid, state: stateOf(writer) }));
  const running = states.find(({ state }) => state === 'running');
  if (running)
    return { state: 'running', detail: `Process ${String(running.pid)}, which writes this session, is still running.` };
  if (states.length > 0 && states.every(({ state }) => state === 'stopped')) {
    return { state: 'stopped', detail: 'The process that wrote this session has ended.' };
  }
  return { state: 'unknown', detail: 'Allstop cannot tell whether the program that writes this session has ended.' };
}
