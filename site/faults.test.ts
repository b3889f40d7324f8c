/** A short seeded set of the fault runs. It holds the console to every rule but the 2 s, which `npm run faults` times. */
import { afterAll, afterEach, expect, test } from 'vitest';
import { FAULTS } from './faults/faults.ts';
import { Run } from './faults/run.ts';
import { Site } from './faults/site.ts';

const SEED = 1;
let site: Site | undefined;

afterEach(async ({ task }) => {
  if (task.result?.state !== 'fail') return;
  // What a failed run leaves behind must not fail the next.
  await site?.close();
  site = undefined;
});
afterAll(() => site?.close());

/** A run ends only once the robots have been stopped, locked, resumed, and shown at work again. */
async function shownDuring(id: string) {
  site ??= await Site.start({ routers: 1, tuned: true });
  const fault = FAULTS.find((candidate) => candidate.id === id)!;
  const { violations, frames } = await Run.of(fault, site, SEED);
  expect(violations).toEqual([]);
  return frames;
}

test('robots are not offline for good after a broker restart', async () => {
  const frames = await shownDuring('router-restart');
  expect(frames.map(({ summary }) => summary.link.state)).toContain('down');
  expect(frames.at(-1)!.rows.map(({ liveness }) => liveness)).toEqual(['live', 'live', 'live']);
});

test('an offline robot is not shown as available, nor its old telemetry as fresh', async () => {
  const rows = (await shownDuring('robot-short')).flatMap((frame) => frame.rows);
  const offline = rows.filter(({ liveness }) => liveness !== 'live');
  expect(new Set(offline.map(({ motion }) => motion))).toEqual(new Set(['unverified']));
});

test('a flapping link raises no dialog per flap, and the console is not frozen after a reconnect', async () => {
  const frames = await shownDuring('console-flaps');
  const linkAlarms = frames.map(({ alarms }) => alarms.filter(({ kind }) => kind === 'link-down').length);
  expect(Math.max(...linkAlarms)).toBeLessThanOrEqual(1);
  expect(frames.at(-1)!.summary.link.state).toBe('up');
  expect(frames.at(-1)!.rows.map(({ motion }) => motion)).toEqual(['moving', 'moving', 'moving']);
});

test.each(['frozen', 'killed', 'clock-back'])('the run "%s" breaks no rule', async (id) => {
  const frames = await shownDuring(id);
  expect(frames.map(({ summary }) => summary.stop?.outcome)).toContain('confirmed');
});
