import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { RECENT_MS } from '../../shared/history-capture.ts';
import { describeKept } from '../../shared/incident-words.ts';
import { open, scratchDir } from '../audit/testing/fixtures.ts';
import { choosePieces, markIncident } from './mark.ts';
import { RecentWriter } from './recent-writer.ts';
import { RecentFleet } from './recent.ts';

const MINUTE = 60_000;
afterEach(() => void vi.useRealTimers());

async function fill(recent, minutes, now = Date.now()) {
  for (let back = minutes; back > 0; back--)
    await recent.add({ from: now - back * MINUTE, to: now - (back - 1) * MINUTE }, Buffer.alloc(1000, back));
}
const mark = (dir, agoMs = 0) =>
  markIncident({ dir, history: open(dir), operator: 'day-shift' }, { title: 'close call', agoMs });

test('the ring holds 15 minutes, and forgets what was written before the clock went back', async () => {
  const recent = new RecentFleet(scratchDir());
  const now = 1000 * MINUTE;
  await fill(recent, 25, now);
  expect(await recent.list()).toHaveLength(17);
  expect(choosePieces(await recent.list(), now).kept).toEqual({
    from: now - RECENT_MS,
    to: now,
    ms: RECENT_MS,
    shortened: false,
  });
  await fill(recent, 1, now - 60 * MINUTE);
  expect(await recent.list()).toHaveLength(1);
});

test('the size cap drops the oldest pieces, and the incident says so', async () => {
  const dir = scratchDir();
  const recent = new RecentFleet(dir, 4500);
  await fill(recent, 15);
  expect((await recent.list()).reduce((sum, { bytes }) => sum + bytes, 0)).toBe(4000);
  const incident = await mark(dir, 10 * MINUTE);
  expect(incident.attachments).toHaveLength(4);
  expect(describeKept(incident)).toEqual({
    text: "Kept 4 min of the fleet's state. The buffer's size cap shortened it from 15 min. The marked moment lies outside it.",
    wanting: true,
  });
});

test('with no buffer, or one that cannot be read, the mark is still recorded and says that nothing was kept', async () => {
  const dir = scratchDir();
  expect(describeKept(await mark(dir)).text).toMatch(/^None of the fleet's state was kept/);
  writeFileSync(join(dir, 'recent-fleet'), '');
  expect(await mark(dir)).toMatchObject({ marking: { kept: null }, alerts: [{ kind: 'incident.uncaptured' }] });
});

test('what is said to be kept is exactly the time that some piece covers', () => {
  const piece = fc.tuple(fc.integer({ min: 1, max: 200 }), fc.integer({ min: 1, max: 30 }), fc.nat(3));
  fc.assert(
    fc.property(fc.array(piece), (drawn) => {
      const all = drawn
        .map(([from, length, bytes]) => ({ from, to: from + length, bytes }))
        .sort((a, b) => a.from - b.from);
      const covered = (pieces) =>
        new Set(pieces.flatMap(({ from, to }) => Array.from({ length: to - from }, (_, index) => from + index)));
      const { pieces, kept } = choosePieces(all, 1000);
      expect(covered(pieces)).toEqual(covered(all.filter(({ bytes }) => bytes > 0)));
      expect(kept?.ms ?? 0).toBe(covered(pieces).size);
    }),
    { seed: 15 },
  );
});

test('the writer leaves no hole between pieces, and records a failing disk once, not as a fault', async () => {
  vi.useFakeTimers({ now: 100 * MINUTE, toFake: ['Date', 'setInterval', 'clearInterval'] });
  const dir = scratchDir();
  const recent = new RecentFleet(dir);
  const added = vi.spyOn(recent, 'add');
  const records = [];
  const writer = new RecentWriter({
    recent,
    capture: { pack: async () => Buffer.from('piece') },
    history: { record: (record) => records.push(record) },
    fault: expect.unreachable,
  });
  const turn = () => new Promise(setImmediate);
  async function pass(ms) {
    vi.advanceTimersByTime(ms);
    await turn();
    await Promise.allSettled(added.mock.results.map(({ value }) => value));
    await turn();
  }
  const spans = async () => (await recent.list()).map(({ from, to }) => [from - 100 * MINUTE, to - 100 * MINUTE]);
  await pass(20_000);
  await pass(1000);
  await recent.askForLatest();
  await pass(250);
  expect(await spans()).toEqual([
    [0, 20_000],
    [20_000, 21_250],
  ]);

  const folder = join(dir, 'recent-fleet');
  rmSync(folder, { recursive: true });
  writeFileSync(folder, '');
  await pass(250);
  await pass(20_000);
  expect(records).toMatchObject([{ summary: expect.stringContaining('15-minute buffer failed') }]);
  rmSync(folder);
  mkdirSync(folder);
  await pass(1000);
  await writer.close();
  expect(await spans()).toEqual([[41_500, 42_500]]);
});
