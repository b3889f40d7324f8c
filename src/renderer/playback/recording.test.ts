import { expect, test } from 'vitest';
import { fleetAt, joinPieces, motionOf } from './recording.ts';

const STOP = 100_000;

function piece(from, to, changes, { skip = () => false, link = () => 'up' } = {}) {
  const times = Array.from({ length: (to - from) / 250 }, (_, index) => from + index * 250);
  const looks = times.filter((at) => !skip(at)).map((at) => ({ at, stepMs: 250, link: link(at), stop: null }));
  const motion = { times: [from + 1], series: [{ name: `joint-${from}`, values: [from] }] };
  return { version: 1, from, to, looks, omitted: 0, peers: changes ? [{ id: 'arm-1', changes, motion }] : [] };
}
const moving = (at) => [at, { id: 'arm-1', task: 'weld', motion: 'moving' }];

test('gives each row as it was, across pieces that come in any order or twice', () => {
  const first = piece(70_000, 102_000, [moving(60_000)]);
  const second = piece(102_000, 105_000, [moving(60_000), [103_000, { motion: 'still' }]]);
  const recording = joinPieces([second, first, second], STOP);
  expect(recording).toMatchObject({ axis: { from: 70_000, to: 105_000 }, gaps: [] });
  expect(recording.peers[0].moving).toEqual([{ from: 70_000, to: 103_000 }]);
  expect(motionOf(recording.peers[0]).series.map(({ values }) => values)).toEqual([
    [70_000, null],
    [null, 102_000],
  ]);
  expect([102_000, 102_999, 103_000, 105_000].map((time) => fleetAt(recording, time).rows)).toEqual(
    ['moving', 'moving', 'still', 'still'].map((motion) => [{ id: 'arm-1', task: 'weld', motion }]),
  );
});

test('a late start, a frozen console, a dead link and a lost piece are gaps, and show no fleet', () => {
  const recording = joinPieces(
    [
      piece(80_000, 102_000, [moving(80_000)], {
        skip: (at) => at > 85_000 && at < 90_000,
        link: (at) => (at >= 95_000 && at < 96_000 ? 'down' : 'up'),
      }),
      piece(105_000, 110_000, null),
    ],
    STOP,
  );
  expect(recording.gaps.map(({ from, to }) => [from, to])).toEqual([
    [70_000, 80_000],
    [86_250, 90_000],
    [95_000, 96_000],
    [102_000, 105_000],
  ]);
  for (const { from, to } of recording.gaps) expect(fleetAt(recording, (from + to) / 2)).toBeNull();
  expect(fleetAt(recording, 106_000).rows).toEqual([]);
});
