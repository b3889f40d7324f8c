import { expect, onTestFinished, test } from 'vitest';
import { simulatedFleet } from '../../test-support/simulated-fleet.ts';
import { resolveSettings } from '../mesh/settings.ts';
import { Station } from './station.ts';
import { openWorkstation } from './workstation.ts';

const READERS = {
  'the stop': ({ view }) => view.stop.outcome === 'confirmed',
  'the summary': ({ view }) => view.summary().peers.locked > 0,
  'the rows': ({ view }) => view.rows().some(({ stop }) => stop?.state === 'stopped'),
};

test.each(Object.entries(READERS))('read first after a freeze, %s shows nothing as stopped', async (_, saysStopped) => {
  const world = await simulatedFleet();
  const workstation = openWorkstation(world.dirs.day, { ALLSTOP_KEY_STORE: 'file' });
  const station = new Station({ workstation, settings: resolveSettings(world.env, null).settings!, role: 'console' });
  onTestFinished(() => station.close().then(() => workstation.history.close()));
  await expect.poll(() => station.view.summary().peers.live).toBe(4);
  station.stop();
  await expect.poll(() => saysStopped(station)).toBe(true);

  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3000);
  expect(saysStopped(station)).toBe(false);
  await expect.poll(() => saysStopped(station)).toBe(true);
});
