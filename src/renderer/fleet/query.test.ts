import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { sampleRow, stoppedPeer } from '../state/samples.ts';
import { keepPlaces } from '../ui/steady-order.ts';
import { selectPeers, type FleetQuery } from './query.ts';

const all: FleetQuery = { text: '', exceptionsOnly: false, sortBy: 'peer', descending: false };
const rows = [
  sampleRow('arm-10', { task: 'Weld (seam)', stop: stoppedPeer, lockout: 'locked' }),
  sampleRow('arm-2', { stop: stoppedPeer }),
  sampleRow('rover', { stop: { ...stoppedPeer, state: 'still-moving', useHardwareStop: true }, lockout: 'locked' }),
  sampleRow('drone', { liveness: 'lost' }),
  sampleRow('agent'),
];

test('names sort by their numbers, and stops sort worst first', () => {
  expect(selectPeers(rows, all)).toEqual(['agent', 'arm-2', 'arm-10', 'drone', 'rover']);
  expect(selectPeers(rows, { ...all, sortBy: 'stop' })).toEqual(['rover', 'arm-2', 'arm-10', 'agent', 'drone']);
});

test('a search needs every word, in any case, and takes punctuation as text', () => {
  expect(selectPeers(rows, { ...all, text: ' ARM (seam ' })).toEqual(['arm-10']);
  expect(selectPeers(rows, { ...all, text: '.*' })).toEqual([]);
});

test('exceptions include a peer that stopped but is not locked', () => {
  expect(selectPeers(rows, { ...all, exceptionsOnly: true })).toEqual(['arm-2', 'drone', 'rover']);
});

test('under the pointer no row moves and no new row is left out', () => {
  const ids = fc.uniqueArray(fc.string({ maxLength: 1 }));
  fc.assert(
    fc.property(ids, ids, (held, current) => {
      const shown = keepPlaces(held, current);
      expect(shown.slice(0, held.length)).toEqual(held);
      expect(shown.slice(held.length)).toEqual(current.filter((id) => !held.includes(id)));
    }),
    { seed: 1 },
  );
});
