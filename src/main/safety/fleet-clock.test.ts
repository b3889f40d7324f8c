import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { DEFAULT_LIMITS } from '../../mesh/settings.ts';
import { lockoutClockOffsetS } from './fleet-clock.ts';

const live = (clockSkewS: number | null) => ({ isLive: true, lockout: 'unlocked', clockSkewS });

test.each([
  [[], 0],
  [[live(null), { isLive: false, clockSkewS: 3600 }], 0],
  [[live(3601), live(3599), live(3600), { isLive: false, clockSkewS: 0 }], 3600],
  [[live(3600), live(3600), live(0)], 0],
  [[live(3600), live(3600), { ...live(0), lockout: 'locked' }], 3600],
  [[live(-20), live(-21), live(1e12)], -20],
])('dates a lockout for %j by an offset of %d s', (peers, offsetS) => {
  expect(lockoutClockOffsetS(peers, DEFAULT_LIMITS)).toBe(offsetS);
});

test('no number of false clocks outweighs one peer that would take our own time', async () => {
  const agreeing = fc.double({ min: -5, max: 60, noNaN: true });
  const property = fc.property(fc.array(fc.double({ noNaN: true })), agreeing, (others, skewS) => {
    expect(lockoutClockOffsetS([...others, skewS].map(live), DEFAULT_LIMITS)).toBe(0);
  });
  await fc.assert(property, { seed: 7 });
});
