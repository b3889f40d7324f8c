import { expect, test } from 'vitest';
import { IncidentRecorder } from './incident-recorder.ts';

function recorder() {
  const counts = { kept: 0, sampled: 0 };
  const history = {
    record: ({ kind }) => (counts.kept += Number(kind === 'stop.peer')),
    recordSample: () => counts.sampled++,
  };
  const filing = new IncidentRecorder(history, () => 'incident');
  const answer = (peer) => filing.recordSample(`stop.peer/arm-${peer}`, { kind: 'stop.peer' });
  const stop = (kind) => {
    filing.record({ kind });
    for (let peer = 0; peer < 2000; peer++) answer(peer % 1000);
  };
  return { counts, answer, stop };
}

test("however often an operator stops a large fleet, each peer's part is kept", () => {
  const { counts, stop } = recorder();
  for (let press = 0; press < 40; press++) stop('stop.pressed');
  expect(counts).toEqual({ kept: 80_000, sampled: 0 });
});

test("a stranger's stops, and a peer that keeps changing its state, cannot fill the history", () => {
  const flooded = recorder();
  for (let heard = 0; heard < 40; heard++) flooded.stop('stop.heard');
  expect(flooded.counts.kept).toBeLessThan(21_000);

  const flapping = recorder();
  flapping.stop('stop.pressed');
  for (let change = 0; change < 1000; change++) flapping.answer(0);
  expect(flapping.counts.sampled).toBeGreaterThan(900);
});
