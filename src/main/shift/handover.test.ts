import { expect, test } from 'vitest';
import { simulatedFleet } from '../../../test-support/simulated-fleet.ts';

test('a stop that was never sent is handed over as held, and not as stopped', async () => {
  const world = await simulatedFleet();
  await world.end();
  const day = await world.open();
  await day.do('stop');
  const stops = (await day.do('handover')).items.filter(({ kind }) => kind === 'stop');
  expect(stops.map(({ text }) => text)).toEqual(['A stop by day-shift is held']);
});
