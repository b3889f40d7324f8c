/** zero logs a run's checkpoints only when the run ends, so a rewind beside a live writer would miss edits. */
import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import type { Writer } from '../../../shared/checkpoints.ts';
import { isTooDeep } from '../../../shared/nesting.ts';
import { bootId, inspect } from '../../runs/processes.ts';
import { CheckpointRefusal, isSystemError } from '../refusal.ts';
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
  return { host: hostname(), boot: bootId(), namespace: readlinkSync('/proc/self/ns/pid') };
}

export function identifyWriter(pid: number): WriterIdentity {
  const found = inspect(pid);
  if (!found) throw new CheckpointRefusal('invalid', `There is no process ${pid}.`);
  return { ...here(), pid, startTime: found.startTime };
}

function stateOf({ host, boot, namespace, pid, startTime }: Partial<WriterIdentity>): Writer['state'] {
  const now = here();
  if (typeof pid !== 'number' || pid !== (pid | 0) || pid < 1 || !boot || !startTime) return 'unknown';
  if (boot !== now.boot) return host === now.host ? 'stopped' : 'unknown';
  if (namespace !== now.namespace) return 'unknown';
  const found = inspect(pid);
  if (found) return found.startTime === startTime && found.alive ? 'running' : 'stopped';
  // /proc may hide another user's processes. Signal 0 only asks whether one exists.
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
    written
      .map(({ writer }) => (isTooDeep(writer) ? null : writer))
      .map((writer) => [JSON.stringify(writer), (writer ?? {}) as Partial<WriterIdentity>]),
  );
  const states = [...writers.values()].map((writer) => ({ pid: writer.pid, state: stateOf(writer) }));
  const running = states.find(({ state }) => state === 'running');
  if (running)
    return {
      state: 'running',
      detail: `Stop it first. Process ${String(running.pid)}, which writes this session, is still running.`,
    };
  if (states.length > 0 && states.every(({ state }) => state === 'stopped')) {
    return { state: 'stopped', detail: 'The process that wrote this session has ended.' };
  }
  return { state: 'unknown', detail: 'Allstop cannot tell whether the program that writes this session has ended.' };
}
