import { expect, test } from 'vitest';
import { refusalIn } from '../safety/stop-attempt.ts';
import { activityOfState, activityOfStatusReply } from './activity.ts';

const tool = (status, ...content) => ({ status, content });

test.each([
  ['a rollout in flight', tool('success', { json: { running: true, steps: 4 } }), 'running'],
  ['no rollout', tool('success', { json: { running: false, steps: 0 } }), 'idle'],
  ['Franka', tool('success', { json: { in_flight: false } }), 'idle'],
  ['a Crazyflie in flight', tool('success', { json: { streaming: true } }), 'running'],
  ['LeRobot at work', tool('success', { text: 'Robot Status: RUNNING\nTask: sort' }, { json: {} }), 'running'],
  ['LeRobot stopped', tool('success', { text: 'Robot Status: STOPPED\nTask: Robot Status: RUNNING' }), 'idle'],
  ['a simulation', { status: 'running', robots_running: ['a'] }, 'running'],
  ['a call that merely worked', tool('success', { text: 'arm: no task running' }), 'unknown'],
  ['a call that failed', tool('error', { json: { running: false } }), 'unknown'],
  ['a flag that is not a boolean', tool('success', { json: { running: 0 } }), 'unknown'],
  ['no status', { status: 'unknown' }, 'unknown'],
])('the status of %s', (_name, result, activity) => {
  expect(activityOfStatusReply(result)).toBe(activity);
});

test.each([
  [{ task: { status: 'connecting' } }, 'running'],
  [{ task: { status: 'completed' } }, 'idle'],
  [{ task: { status: 'idle' }, robots: { a: { active: false }, b: { active: true } } }, 'running'],
  [{ robots: { a: { active: false } } }, 'idle'],
  [{ robots: { a: { active: false }, b: {} } }, 'unknown'],
  [{}, 'unknown'],
])('the state %j is %s', (state, activity) => {
  expect(activityOfState(state)).toBe(activity);
});

test.each([
  { ok: true },
  { ok: true, stopped: [], note: 'no policies running' },
  tool('success', { text: 'No task running to stop (current: idle)' }),
  tool('success', { json: { stopped: true, steps: 3 } }),
  tool('success', { json: { stopped: null, commanded: 'land' } }),
])('%j acknowledges a stop', (result) => {
  expect(refusalIn({ type: 'response', result })).toBeNull();
});

test.each([
  [{ ok: false, error: 'peer exposes no stop_task' }, 'no stop_task'],
  [{ ok: true, not_stopped: ['a'] }, 'could not stop'],
  [{ ok: true, stopped: false }, 'could not stop'],
  [tool('error', { text: 'stop_task: not connected' }), 'not connected'],
  [tool('error', { json: { stopped: false, reason: 'the rollout thread did not join' } }), 'did not join'],
  [tool('success', { json: { stopped: false } }), 'could not stop'],
  [{ ok: 'yes' }, 'does not say'],
  [{}, 'does not say'],
  ['stopped', 'does not say'],
])('%j does not acknowledge a stop', (result, cause) => {
  expect(refusalIn({ type: 'response', result })).toContain(cause);
});
