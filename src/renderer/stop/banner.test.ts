import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { toldOutcome, verdictOn } from '../../shared/stop-verdict.ts';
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
])('a stop that %s reads as not confirmed, even over an earlier confirmed stop', async (_, call) => {
  expect(banner().look.word).toBe('Stop confirmed');
  pressStop(call);
  await vi.advanceTimersByTimeAsync(ANSWER_TIMEOUT_MS);
  expect(banner()).toMatchObject({ look: { word: 'Stop not confirmed' }, useHardwareStop: true });
  expect(banner().stop).toBeUndefined();
});

test('pressing again and again sends each time and does not hide a hung console', async () => {
  const call = vi.fn(never);
  for (let press = 1; press <= 5; press++) {
    pressStop(call);
    expect(call).toHaveBeenCalledTimes(press);
    await vi.advanceTimersByTimeAsync(ANSWER_TIMEOUT_MS / 2);
  }
  expect(banner().look.word).toBe('Stop not confirmed');
});

test('only a call that is known not to have left reads as nothing sent', () => {
  const press = { state: 'failed', error: 'Nothing sent: this page is not connected to the console.' } as const;
  expect(bannerFor('lost', confirmed, press)).toMatchObject({ look: { word: 'Nothing sent' }, useHardwareStop: true });
});

test('a stop that some peers only acknowledged does not read as confirmed', () => {
  const stop = { ...confirmedStop, total: 12, stopped: 10, advice: 'Motion unverified for arm-1, arm-2.' };
  expect(bannerFor('live', sampleSummary({ stop }), null)).toMatchObject({
    look: { word: 'Stop not verified', tone: 'medium' },
    headline: '2 peers acknowledged and locked out, but not seen to stop',
    advice: expect.stringContaining('arm-1, arm-2'),
  });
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

test('a stop is passed on as confirmed only when every peer was seen to stop', () => {
  const unseen = { ...confirmedStop, stopped: confirmedStop.total - 1 };
  expect([confirmedStop, unseen].map(toldOutcome)).toEqual(['confirmed', 'unverified']);
});

test('a disputed stop does not hide a held peer that is at work', () => {
  const holds = { outcome: 'unsafe', headline: 'Held, but at work: arm-1', advice: '' };
  const summary = sampleSummary({ stop: { ...confirmedStop, outcome: 'disputed' }, shift: { holds } });
  expect(verdictOn(summary)).toMatchObject({ headline: holds.headline, useHardwareStop: true });
});
