import { setImmediate as nextTurn } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Refusal } from '../../shared/refusal.ts';
import { Capture, MAX_INCIDENT_BYTES } from './capture.ts';
import { FleetMemory } from './fleet-memory.ts';
import { MAX_PIECE_BYTES, packPiece } from './piece.ts';

const NO_MOTION = { times: [], series: [] };
const unpack = (content) => JSON.parse(gunzipSync(content));

beforeEach(() => void vi.useFakeTimers({ now: 0, toFake: ['Date', 'setInterval', 'clearInterval', 'performance'] }));
afterEach(() => void vi.useRealTimers());

function watch(attach = () => {}) {
  const seen = { stops: [], pieces: [], records: [] };
  const capture = new Capture({
    consoleId: 'console',
    history: {
      async attach(attachment) {
        seen.pieces.push({ incident: attachment.incident, ...unpack(attachment.content) });
        attach(attachment);
      },
      record: (record) => seen.records.push(record),
    },
    stops: () => seen.stops,
    peers: () => ['arm-1'],
    row: (id) => ({ id, motion: seen.stops.length > 0 ? 'still' : 'moving' }),
    motion: () => NO_MOTION,
    overview: () => ({ link: 'up', stop: null }),
    fault: expect.unreachable,
  });
  const runTo = async (seconds) => {
    while (Date.now() < seconds * 1000) {
      vi.advanceTimersByTime(250);
      await new Promise((resolve) => setTimeout(resolve, seen.stops.length > 0 || seen.pieces.length > 0 ? 2 : 0));
    }
  };
  const stop = (id) => seen.stops.push({ id, at: Date.now() });
  /** In whole seconds, with pieces that touch joined. */
  const spans = (incident) =>
    seen.pieces
      .filter((piece) => piece.incident === incident)
      .reduce((all, { from, to }) => (all.at(-1) === from ? [...all.slice(0, -1), to] : [...all, from, to]), [])
      .map((time) => Math.floor(time / 1000));
  return { seen, capture, runTo, stop, spans };
}

test('keeps 30 s either side of every stop, under the incident that it belongs to', { timeout: 60_000 }, async () => {
  const { seen, capture, runTo, stop, spans } = watch();
  await runTo(100);
  stop('one');
  await runTo(103);
  await vi.waitFor(() => expect(seen.pieces).toHaveLength(1), { timeout: 10_000, interval: 1 });
  expect(seen.pieces[0].peers[0].changes.map(([, fields]) => fields)).toEqual([
    { id: 'arm-1', motion: 'moving' },
    { motion: 'still' },
  ]);
  await runTo(120);
  stop('second press');
  await runTo(200);
  stop('much later');
  await runTo(210);
  seen.stops = [];
  stop('two');
  await runTo(235);
  await capture.close();
  expect(spans('one')).toEqual([70, 150, 170, 230]);
  expect(spans('two')).toEqual([180, 235]);
});

test('stops in quick succession each keep their minute, out of the same pieces', { timeout: 60_000 }, async () => {
  const { seen, capture, runTo, stop, spans } = watch();
  const { mock } = vi.spyOn(capture, 'pack');
  const times = Array.from({ length: 25 }, (_, index) => 40 + 4 * index);
  for (let time = 1; time <= 170; time++) {
    await runTo(time);
    // The false clock waits for the packing, or a busy machine would make the pieces longer.
    for (let awaited = -1; awaited !== mock.calls.length; await nextTurn()) {
      awaited = mock.calls.length;
      await mock.results.at(-1)?.value;
    }
    if (!times.includes(time)) continue;
    seen.stops = [];
    stop(`at ${time}`);
  }
  await capture.close();
  expect(times.map((time) => spans(`at ${time}`))).toEqual(times.map((time) => [time - 30, time + 30]));
  const packedS = mock.calls.reduce((sum, [{ from, to }]) => sum + (to - from) / 1000, 0);
  expect(packedS).toBeLessThan((times.length * 60) / 2);
});

test('a stop from long before a restart is not captured again', async () => {
  const { seen, capture, runTo } = watch();
  seen.stops.push({ id: 'old', at: -60_000 });
  await runTo(3);
  await capture.close();
  expect(seen.pieces).toEqual([]);
});

test.each([
  [
    'No space left',
    () => {
      throw new Refusal('No space left');
    },
  ],
  ['32 MiB', ({ content }) => Object.defineProperty(content, 'length', { value: MAX_INCIDENT_BYTES })],
])('says so when the state is not kept: %s', async (why, attach) => {
  const { seen, capture, runTo, stop } = watch(attach);
  stop('one');
  await runTo(12);
  await capture.close();
  expect(seen.records[0]).toMatchObject({ incident: 'one', summary: expect.stringContaining(why) });
  expect(seen.pieces.length > 1).toBe(why === 'No space left');
});

test('a fleet too large for a piece keeps the peers that did not stop, and counts the rest', async () => {
  const memory = new FleetMemory();
  for (let index = 0; index < 1000; index++) {
    const stop = { useHardwareStop: index === 999 };
    memory.noteRow(`arm-${index}`, { task: 'x'.repeat(10_000), stop }, 0);
  }
  const content = await packPiece(memory, () => NO_MOTION, { from: 0, to: 1 });
  const { peers, omitted } = unpack(content);
  expect(gunzipSync(content).length).toBeLessThan(MAX_PIECE_BYTES + 100);
  expect(peers[0].id).toBe('arm-999');
  expect(peers.length + omitted).toBe(1000);
});
