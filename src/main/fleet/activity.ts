/** Reads "running" or "idle" out of the many ways in which peers report a task. */
import { objectIn, type Body } from '../../mesh/messages.ts';
import type { Activity } from '../../shared/fleet.ts';

export function activityOfTask(status: unknown): Activity {
  const word = typeof status === 'string' ? status.toLowerCase() : '';
  if (word === 'running' || word === 'connecting') return 'running';
  return ['idle', 'stopped', 'completed', 'error'].includes(word) ? 'idle' : 'unknown';
}

export function activityOfState(state: Body): Activity {
  const task = activityOfTask(objectIn(state.task).status);
  if (task !== 'unknown' || state.robots === undefined) return task;
  return activityOfFlags(Object.values(objectIn(state.robots)).map((robot) => objectIn(robot).active));
}

/** Hardware answers `status` with a tool result, whose own `status` says only whether the call worked. */
export function activityOfStatusReply(result: Body): Activity {
  if (result.status === 'error') return 'unknown';
  if (!Array.isArray(result.content)) return activityOfTask(result.status);
  const flags = result.content.map((block) => objectIn(objectIn(block).json).running);
  return activityOfFlags(flags.filter((flag) => flag !== undefined));
}

function activityOfFlags(running: unknown[]): Activity {
  if (running.includes(true)) return 'running';
  return running.length > 0 && running.every((flag) => flag === false) ? 'idle' : 'unknown';
}
