import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CLI } from '../../../test-support/console.ts';
import { simulatedFleet } from '../../../test-support/simulated-fleet.ts';
import { Station } from '../../main/station.ts';
import { openWorkstation } from '../../main/workstation.ts';
import { resolveSettings } from '../../mesh/settings.ts';
import { HeadStart } from './head-start.ts';

test('stops the peers before there is a station, which then locks them and knows their answers', async () => {
  const world = await simulatedFleet();
  const settings = resolveSettings(world.env, null).settings!;
  const headStart = HeadStart.open(settings)!;
  onTestFinished(() => headStart.close());
  await expect.poll(() => headStart.send().then(world.truth)).toContain('idle');
  expect(world.truth()).not.toContain('locked');

  const workstation = openWorkstation(world.dirs.day, { ALLSTOP_KEY_STORE: 'file' });
  const station = new Station({ workstation, settings, role: 'command', ...headStart.parts });
  onTestFinished(() => station.close().then(() => workstation.history.close()));
  headStart.pressAt(station);
  expect(station.view.stop?.stopped).toBe(0);
  await expect.poll(() => [station.view.stop?.outcome, station.view.stop?.stopped]).toEqual(['confirmed', 4]);
  expect(world.truth()).toEqual(world.all('locked'));
  expect(station.inbound.dropped).toEqual({});

  await station.close().then(() => workstation.history.close());
  expect((await world.run(['audit', 'search', 'first stop'])).stdout).toContain('stop.ahead');
});

test('a refusal of the first stop is on record as one, although it is no evidence', async () => {
  const world = await simulatedFleet();
  const settings = resolveSettings(world.env, null).settings!;
  const { robot } = world.fleet.peer('arm-1');
  robot.fault = 'cannot-stop';
  const headStart = HeadStart.open(settings)!;
  onTestFinished(() => headStart.close());
  const noted = vi.spyOn(robot, 'stop');
  await expect.poll(() => headStart.send().then(() => noted.mock.calls.length)).toBeGreaterThan(0);
  robot.fault = 'none';

  const workstation = openWorkstation(world.dirs.day, { ALLSTOP_KEY_STORE: 'file' });
  const station = new Station({ workstation, settings, role: 'command', ...headStart.parts });
  onTestFinished(() => station.close().then(() => workstation.history.close()));
  headStart.pressAt(station);
  await expect.poll(() => station.view.stop?.outcome).toBe('confirmed');
  await station.close().then(() => workstation.history.close());
  expect((await world.run(['audit', 'search', 'motor controller'])).stdout).toMatch(/stop\.reply.*could not stop/);
});

test('a link that comes up only once the station has it still carries the stop', async () => {
  const world = await simulatedFleet();
  await world.end();
  const stopping = world.run(['stop', '--wait', '40']);
  await expect.poll(async () => (await world.run(['audit', 'search', 'no link'])).stdout).toContain('stop.pressed');
  world.start();
  expect((await stopping).code).toBe(0);
  expect(world.truth()).toEqual(world.all('locked'));
});

test('a stop that is interrupted as soon as it has been sent is still recorded and held', async () => {
  const world = await simulatedFleet();
  const env = { ...process.env, ...world.env };
  const child = spawn(process.execPath, [CLI, '--data-dir', world.dirs.day, 'stop'], { env, stdio: 'ignore' });
  const ended = once(child, 'exit');
  await expect.poll(world.truth, { interval: 1 }).not.toEqual(world.all('working'));
  child.kill('SIGINT');
  expect((await ended)[1]).toBeNull();
  expect((await world.run(['audit', 'search', 'pressed stop'])).stdout).toContain('stop.pressed');
  await world.open();
  await expect.poll(world.truth).toEqual(world.all('locked'));
});
