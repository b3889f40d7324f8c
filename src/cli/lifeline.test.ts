import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { LIFELINE } from '../shared/transport.ts';
import { environmentFor, Lifeline, MOST_MISSED_BEATS } from './lifeline.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const silence = (beats: number) => vi.advanceTimersByTime(beats * LIFELINE.beatMs);

test('a console that began in the demo comes back on the fleet that it had open', () => {
  const lifeline = new Lifeline({ dataDir: 'data', demo: true }, () => {});
  lifeline.hear(`${LIFELINE.alive}north-hall`);
  expect(lifeline.opening.demo).toBe(false);
  expect(environmentFor(lifeline.opening).ALLSTOP_FLEET).toBe('north-hall');
  lifeline.hear(LIFELINE.alive + LIFELINE.demo);
  expect(lifeline.opening).toEqual({ dataDir: 'data', demo: true, fleetId: 'north-hall' });
});

test('a console is frozen only once it has beaten and then missed every beat', () => {
  const onFrozen = vi.fn();
  const lifeline = new Lifeline({ dataDir: 'data', demo: false }, onFrozen);
  silence(2 * MOST_MISSED_BEATS);
  for (let round = 0; round < 3; round++) {
    lifeline.hear(`${LIFELINE.alive}default`);
    silence(MOST_MISSED_BEATS - 1);
  }
  expect(onFrozen).not.toHaveBeenCalled();
  silence(5);
  expect(onFrozen).toHaveBeenCalledOnce();
});

test('a console that is quitting is given all the time it needs', () => {
  const onFrozen = vi.fn();
  const lifeline = new Lifeline({ dataDir: 'data', demo: false }, onFrozen);
  for (const line of [`${LIFELINE.alive}default`, LIFELINE.quitting, `${LIFELINE.alive}default`]) lifeline.hear(line);
  silence(2 * MOST_MISSED_BEATS);
  expect(lifeline.quitting).toBe(true);
  expect(onFrozen).not.toHaveBeenCalled();
});
