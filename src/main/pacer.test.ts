import { afterEach, expect, test, vi } from 'vitest';
import { Pacer } from './pacer.ts';

afterEach(() => vi.useRealTimers());

/** When the work began, over 200 simulated milliseconds in each of which it is asked for. */
function startsOf(workMs: number): number[] {
  vi.useFakeTimers();
  let worked = 0;
  const began = Date.now();
  vi.spyOn(performance, 'now').mockImplementation(() => Date.now() - began + worked);
  const starts = [];
  const pacer = new Pacer(() => {
    starts.push(performance.now());
    worked += workMs;
  });
  while (performance.now() < 200) {
    pacer.runWithin(0);
    vi.advanceTimersByTime(1);
  }
  return starts;
}

test('quick work runs whenever it is asked for', () => {
  expect(startsOf(0)).toHaveLength(200);
});

test('slow work leaves four fifths of the time to others, but never rests for more than 50 ms', () => {
  expect(startsOf(10)).toEqual([0, 50, 100, 150, 200]);
  expect(startsOf(40)).toEqual([0, 90, 180]);
});
