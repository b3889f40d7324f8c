import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { healthReadings } from './readings.ts';
import { thinningFor, TrendBuffer } from './trend.ts';

const reading = (name, value) => ({ name, quantity: 'position', value });

test('keeps the latest rows in order, with a gap where a value was missing or unreadable', () => {
  const trend = new TrendBuffer(3, 100);
  for (const [index, value] of [1, 2, Infinity, 4].entries()) trend.add([reading('a', value)], index * 100);
  trend.add([reading('x', 0.1)], 350, 'pose.');
  expect(trend.read()).toEqual({
    times: [100, 200, 300],
    series: [
      { name: 'a', values: [2, null, 4] },
      { name: 'pose.x', values: [null, null, 0.1] },
    ],
  });
  expect(trend.read(150, 250).times).toEqual([200]);
});

test('thinning invents no reading, and keeps the last', async () => {
  const rows = fc.array(
    fc.tuple(fc.integer({ min: 1, max: 500 }), fc.option(fc.integer({ min: -999_999, max: 999_999 }))),
  );
  await fc.assert(
    fc.property(rows, fc.integer({ min: 1, max: 2000 }), (readings, perSecond) => {
      const trend = new TrendBuffer(720, 1);
      let time = 0;
      const times = readings.map(([wait]) => (time += wait));
      const values = readings.map(([, value]) => value);
      for (const [index, value] of values.entries()) trend.add([reading('x', value ?? NaN)], times[index]);
      const thinned = trend.read(0, time, perSecond);
      const kept = (thinned.series[0]?.values ?? []).filter((value) => value !== null);
      expect(thinned.times).toHaveLength(new Set(times.map((at) => Math.floor(at / (2000 / perSecond)))).size);
      expect(values).toEqual(expect.arrayContaining(kept));
      expect(kept.at(-1)).toBe(values.findLast((value) => value !== null));
    }),
    { seed: 4 },
  );
});

test.each([
  [199, 720],
  [200, 360],
  [5000, 144],
])('in a fleet of %i, a peer keeps its last minute in %i rows, each at its true time', (fleetSize, rows) => {
  const trend = new TrendBuffer(720, 90, thinningFor(fleetSize));
  for (let at = 0; at <= 100_000; at += 100) trend.add([reading('x', at)], at);
  const { times, series } = trend.read();
  expect(times).toHaveLength(rows);
  expect(times[0]).toBeLessThan(40_000);
  expect(series[0].values).toEqual(times);
});

test('a peer cannot add series without end', () => {
  const trend = new TrendBuffer(3, 100);
  for (let index = 0; index < 500; index++) trend.add([reading(`joint${index}`, 1)], index);
  expect(trend.read().series).toHaveLength(24);
});

test('health takes numbers and leaves out a battery that reads null', () => {
  const readings = healthReadings({ battery_pct: null, cpu_load: 0.5, temps: { motor: 40, board: 'hot' } });
  expect(readings).toEqual([reading('CPU load', 0.5), reading('motor °C', 40)]);
});
