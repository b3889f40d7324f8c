import { expect, test } from 'vitest';
import { healthReadings } from './readings.ts';
import { TrendBuffer } from './trend.ts';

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

test('a peer cannot add series without end', () => {
  const trend = new TrendBuffer(3, 100);
  for (let index = 0; index < 500; index++) trend.add([reading(`joint${index}`, 1)], index);
  expect(trend.read().series).toHaveLength(24);
});

test('health takes numbers and leaves out a battery that reads null', () => {
  const readings = healthReadings({ battery_pct: null, cpu_load: 0.5, temps: { motor: 40, board: 'hot' } });
  expect(readings).toEqual([reading('CPU load', 0.5), reading('motor °C', 40)]);
});
