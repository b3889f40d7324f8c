import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { confirmedStop, sampleSummary } from '../../renderer/state/samples.ts';
import { bannerFor } from '../../renderer/stop/banner.ts';
import type { Alarm } from '../../shared/alarms.ts';
import type { Summary } from '../../shared/view.ts';
import { glanceAt } from './glance.ts';
import { AlarmNotices, QUIET_MS, StopNotices, type Notice } from './notices.ts';

const few = fc.integer({ min: 0, max: 2 });
const oneOf = fc.constantFrom;
const words = { headline: fc.constant('Headline'), advice: fc.constant('') };
const summaries = fc
  .record({
    mode: oneOf('fleet', 'fleet', 'demo', 'unconfigured'),
    link: fc.record({ state: oneOf('up', 'up', 'down', 'connecting'), detail: fc.constant('') }),
    peers: fc.record({ total: few, live: few, locked: few }),
    stop: fc.option(
      fc.record({
        outcome: oneOf('nothing-sent', 'in-progress', 'confirmed', 'confirmed', 'unconfirmed', 'disputed'),
        useHardwareStop: fc.boolean(),
        total: few,
        stopped: few,
        ...words,
      }),
      { freq: 3 },
    ),
    resume: fc.option(fc.record({ outcome: oneOf('in-progress', 'confirmed', 'partial'), ...words }), { freq: 2 }),
    shift: fc.record({
      holds: fc.option(fc.record({ outcome: oneOf('held', 'doubtful', 'unsafe'), ...words }), { freq: 2 }),
    }),
  })
  .map((changes) => sampleSummary(changes as Partial<Summary>));

const alarm = (id: string, changes: Partial<Alarm> = {}) =>
  ({ id, title: id, latest: 'Now', priority: 'medium', active: true, firstAt: 1, lastAt: 1, ...changes }) as Alarm;
const stopped = sampleSummary({ stop: confirmedStop });

test('the tray never claims more than the banner, and always marks the demo', async () => {
  const agrees = fc.property(summaries, (summary) => {
    const { look, headline, useHardwareStop = false } = bannerFor('live', summary, null);
    const { symbol, state, fleet } = glanceAt(summary, []);
    expect([look.word, headline]).toContain(state.replace('. Use the hardware stop', ''));
    expect(state.includes('hardware')).toBe(useHardwareStop);
    if (symbol === 'stopped') expect(state).toBe('Stop confirmed');
    if (symbol === 'ready') expect([state, summary.link.state]).toEqual(['Standing by', 'up']);
    expect([symbol === 'demo', fleet.startsWith('DEMO')]).toEqual([summary.mode === 'demo', summary.mode === 'demo']);
  });
  await fc.assert(agrees, { seed: 1, numRuns: 2000 });
});

test("whatever came before, the stop's notification says what the banner says now", async () => {
  const agrees = fc.property(fc.array(summaries), (sequence) => {
    const notices = new StopNotices();
    let shown: Notice | null = null;
    for (const summary of sequence) {
      const next = notices.next(summary, 0);
      if (next !== undefined) shown = next;
      const { look, stop } = bannerFor('live', summary, null);
      const expected = stop && stop.outcome !== 'in-progress' ? look.word : undefined;
      expect(shown?.title.split('.')[0]).toBe(expected && (summary.mode === 'demo' ? 'DEMO: ' : '') + expected);
    }
  });
  await fc.assert(agrees, { seed: 1, numRuns: 300 });
});

test('the symbol is calm only while every peer is heard and no alarm waits', () => {
  expect(glanceAt(sampleSummary(), []).symbol).toBe('ready');
  expect(glanceAt(stopped, [alarm('a', { priority: 'low' })]).symbol).toBe('stopped');
  expect(glanceAt(stopped, [alarm('a')])).toMatchObject({
    symbol: 'attention',
    state: 'Stop confirmed. 1 alarm to acknowledge',
  });
  const oneLost = sampleSummary({ peers: { total: 2, live: 1, stale: 0, lost: 1, locked: 0 } });
  expect(glanceAt(oneLost, [])).toMatchObject({ symbol: 'attention', fleet: 'Plant: 1 of 2 peers live' });
});

test('each alarm is told once, a flood is gathered up, and a high one does not wait behind a lesser', () => {
  const notices = new AlarmNotices();
  const titleAt = (now: number, ...alarms: Alarm[]) => notices.next(stopped, alarms, now)?.title;
  const [a, b, c, high] = [alarm('a'), alarm('b'), alarm('c'), alarm('high', { priority: 'high' })];
  expect(titleAt(0, a)).toBe('a');
  expect(titleAt(1, a, b)).toBeUndefined();
  expect(titleAt(2, high, a, b)).toBe('high, and 1 more alarm');
  expect(titleAt(3, high, a, b, c)).toBeUndefined();
  expect(titleAt(2 + QUIET_MS, high, a, b, c)).toBe('c');
  expect(titleAt(9 * QUIET_MS, high, a, b, c, alarm('low', { priority: 'low' }))).toBeUndefined();
});

test('the notice of an alarm that has cleared is taken back, and those that it spoke for are told again', () => {
  const notices = new AlarmNotices();
  expect(notices.next(stopped, [alarm('a'), alarm('b')], 0)?.title).toBe('a, and 1 more alarm');
  const later = [alarm('a', { active: false }), alarm('b')];
  expect(notices.next(stopped, later, 1)).toBeNull();
  expect(notices.next(stopped, later, QUIET_MS)?.title).toBe('b');
});

test("a peer's words stay text in a notification", () => {
  const latest = `<a href="x">\u202e\u001b[2J&amp;${'x'.repeat(5000)}`;
  const { title, body } = new AlarmNotices().next(stopped, [alarm('<b>', { latest })], 0)!;
  expect(title + body).not.toMatch(/[<>&\p{Cc}\p{Bidi_Control}]/u);
  expect(body.length).toBeLessThan(300);
});
