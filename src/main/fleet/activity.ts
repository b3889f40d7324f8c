/** Reads "running" or "idle" out of the many ways in which peers report a task. */
import { clipped, objectIn, type Body } from '../../mesh/messages.ts';
import type { Activity } from '../../shared/fleet.ts';

/** Each driver has its own word for it. */
const RUNNING_FLAGS = ['running', 'in_flight', 'streaming'];

export function activityOfTask(status: unknown): Activity {
  const word = typeof status === 'string' ? status.toLowerCase() : '';
  if (word === 'running' || word === 'connecting') return 'running';
  return ['idle', 'stopped', 'completed', 'error'].includes(word) ? 'idle' : 'unknown';
}

export function activityOfState(state: Body): Activity {
  const robots = activityOfFlags(Object.values(objectIn(state.robots)).map((robot) => objectIn(robot).active));
  return busiest([activityOfTask(objectIn(state.task).status), robots]);
}

/** Hardware answers `status` with a tool result, whose own `status` says only whether the call worked. */
export function activityOfStatusReply(result: Body): Activity {
  if (result.status === 'error') return 'unknown';
  const blocks = Array.isArray(result.content) ? result.content.map(objectIn) : [];
  const flags = blocks.flatMap(({ json }) => RUNNING_FLAGS.map((flag) => objectIn(json)[flag]));
  return busiest([
    activityOfTask(result.status),
    activityOfFlags(flags.filter((flag) => flag !== undefined)),
    ...blocks.map(({ text }) => activityOfTask(/^Robot Status: (\w+)/.exec(clipped(text))?.[1])),
  ]);
}

/** One sign of work outweighs any number of signs of rest. */
function busiest(signs: Activity[]): Activity {
  return signs.includes('running') ? 'running' : signs.includes('idle') ? 'idle' : 'unknown';
}

function activityOfFlags(running: unknown[]): Activity {
  if (running.includes(true)) return 'running';
  return running.length > 0 && running.every((flag) => flag === false) ? 'idle' : 'unknown';
}
