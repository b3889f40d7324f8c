import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { confirmedStop, sampleSummary } from '../state/samples.ts';
import { bannerFor } from './banner.ts';
import { ANSWER_TIMEOUT_MS, latestPress, pressStop } from './press.ts';

const confirmed = sampleSummary({ stop: confirmedStop });
const banner = () => bannerFor('live', confirmed, latestPress.get());
const never = () => new Promise<never>(() => {});

beforeEach(() => {
  vi.useFakeTimers();
  latestPress.set(null);
});
afterEach(() => void vi.useRealTimers());

test.each([
  ['is refused', () => Promise.resolve({ ok: false as const, error: 'No.' })],
  ['rejects', () => Promise.reject(new Error('No.'))],
  [
    'throws',
    () => {
      throw new Error('No.');
    },
  ],
  ['is never answered', never],
])('a stop that %s reads as nothing sent, even over an earlier confirmed stop', async (_, call) => {
  expect(banner().look.word).toBe('Stop confirmed');
  pressStop(call);
  await vi.advanceTimersByTimeAsync(ANSWER_TIMEOUT_MS);
  expect(banner()).toMatchObject({ look: { word: 'Nothing sent' }, useHardwareStop: true });
  expect(banner().stop).toBeUndefined();
});

test('pressing again and again sends each time and does not hide a hung console', async () => {
  const call = vi.fn(never);
  for (let press = 1; press <= 5; press++) {
    pressStop(call);
    expect(call).toHaveBeenCalledTimes(press);
    await vi.advanceTimersByTimeAsync(ANSWER_TIMEOUT_MS / 2);
  }
  expect(banner().look.word).toBe('Nothing sent');
});

test('the answer to a press stands until a newer summary comes', () => {
  const press = { state: 'answered', status: { ...confirmedStop, outcome: 'in-progress' }, over: confirmed } as const;
  expect(bannerFor('live', confirmed, press).look.word).toBe('Stop in progress');
  expect(bannerFor('live', sampleSummary(), press).headline).toBe('No stop is held');
});

test('a screen that has lost its console shows no stop as confirmed', () => {
  const lost = bannerFor('lost', confirmed, { state: 'answered', status: confirmedStop, over: confirmed });
  expect(lost.look.word).toBe('Console lost');
  expect(lost.stop).toBeUndefined();
});
