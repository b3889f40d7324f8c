import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { MovingWindow, StrangerLimit, TokenBucket } from './rate-limit.ts';

let now;
const clock = () => now;
beforeEach(() => void (now = 0));
afterEach(() => void vi.useRealTimers());

const admitted = (limiter, count, key = '') =>
  Array.from({ length: count }, () => limiter.take(key)).filter((refusal) => !refusal).length;
const onePerSecond = [
  ['window', () => new MovingWindow(1, 1000, clock)],
  ['bucket', () => new TokenBucket(1, 1, clock)],
];

test.each(onePerSecond)('a %s refuses in the one shared form, and each key on its own', (_name, make) => {
  const limiter = make();
  expect([limiter.take('a'), limiter.take('b')]).toEqual([null, null]);
  expect(limiter.take('a')).toEqual({ retryAfterS: 1, message: 'rate limited; retry in 1 s' });
});

test.each(onePerSecond)('a %s forgets the least recently used of 2,000 keys, and a refusal is a use', (_name, make) => {
  const limiter = make();
  for (let key = 0; key < 2000; key++) limiter.take(String(key));
  limiter.take('0');
  limiter.check('1');
  limiter.take('new');
  expect(limiter.check('0')).not.toBeNull();
  expect(limiter.check('1')).toBeNull();
});

test('a window admits a request exactly when fewer than N were admitted in the last W', async () => {
  await fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 5 }),
      fc.array(fc.constantFrom(0, 1, 250, 499, 500, 1000), { maxLength: 80 }),
      (limit, gaps) => {
        const window = new MovingWindow(limit, 1000, clock);
        const hits = [];
        for (const gap of gaps) {
          now += gap;
          const room = hits.filter((at) => now - at < 1000).length < limit;
          expect(window.take() === null).toBe(room);
          if (room) hits.push(now);
        }
      },
    ),
    { seed: 1 },
  );
});

test('a burst on each side of a boundary does not double the limit', () => {
  const window = new MovingWindow(20, 10_000, clock);
  const counts = [
    [0, 1],
    [9900, 19],
    [10_100, 20],
  ].map(([at, count]) => {
    now = at;
    return admitted(window, count);
  });
  expect(counts).toEqual([1, 19, 1]);
});

test('setting the wall clock neither frees nor freezes a limit', () => {
  vi.useFakeTimers();
  const limiters = [new MovingWindow(1, 1000), new TokenBucket(1, 1)];
  const take = () => limiters.map((limiter) => admitted(limiter, 1));
  take();
  vi.setSystemTime(Date.now() + 3_600_000);
  expect(take()).toEqual([0, 0]);
  vi.setSystemTime(0);
  vi.advanceTimersByTime(1000);
  expect(take()).toEqual([1, 1]);
});

test('a bucket starts full, refills up to its capacity, and charges neither for a look nor for a refusal', () => {
  const bucket = new TokenBucket(30, 10, clock);
  expect(admitted(bucket, 100)).toBe(30);
  now = 500;
  expect(bucket.take('', 6)).not.toBeNull();
  expect([bucket.check('', 5), bucket.level(), bucket.level()]).toEqual([null, 5, 5]);
  now = 60_000;
  expect(bucket.level()).toBe(30);
  bucket.forget();
  expect(bucket.level()).toBe(30);
});

test('a refusal gives the wait in whole seconds, rounded up, and waiting that long is enough', () => {
  for (const limiter of [new MovingWindow(1, 4000, clock), new TokenBucket(1, 0.25, clock)]) {
    limiter.take();
    now += 1900;
    expect(limiter.take().retryAfterS).toBe(3);
    now += 2099;
    expect(limiter.take().retryAfterS).toBe(1);
    now += 1000;
    expect(limiter.take()).toBeNull();
  }
});

test('a flood of new names is throttled as one, and cannot reset a throttled name', () => {
  const each = new TokenBucket(2, 1, clock);
  const limit = new StrangerLimit(each, new TokenBucket(50, 1, clock));
  expect(admitted(limit, 100, 'loud')).toBe(2);
  expect(Array.from({ length: 5000 }, (_, name) => limit.take(`n${name}`)).filter((refusal) => !refusal)).toHaveLength(
    48,
  );
  expect(each.check('loud')).not.toBeNull();
});

test.each(onePerSecond)('a %s bounds the number of its keys and their length', (_name, make) => {
  const limiter = make();
  for (let key = 0; key < 10_000; key++) limiter.take(String(key));
  expect(limiter.trackedKeys).toBe(2000);
  limiter.take(`${'k'.repeat(256)}a`);
  expect(limiter.take(`${'k'.repeat(256)}b`)).not.toBeNull();
});

test('a limit that could never admit anything is refused as bad configuration', () => {
  for (const make of [
    () => new TokenBucket(1, 0),
    () => new TokenBucket(NaN, 1),
    () => new MovingWindow(0, 1),
    () => new TokenBucket(2, 1).take('', 3),
  ]) {
    expect(make).toThrow(RangeError);
  }
});
