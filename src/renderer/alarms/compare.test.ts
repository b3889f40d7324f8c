import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Evidence } from '../../shared/alarms.ts';
import { compareEvidence } from './compare.ts';

const original: Evidence = {
  label: 'Original',
  key: 'strands/safety/estop',
  issuer: 'arm-1',
  wireId: 'a1',
  claimedAt: 5,
  receivedAt: 6,
  signedBy: null,
  payload: '{"peer_id": "arm-1", "t": 0.005}',
};

test('only what differs is marked', () => {
  const rows = compareEvidence([
    original,
    { ...original, issuer: 'ghost', payload: '{"peer_id": "ghost", "t": 0.005}' },
  ]);
  expect(rows.filter((row) => row.differs).map((row) => row.label)).toEqual(['Issuer', 'Payload']);
  expect(rows.at(-1)?.cells[1]?.filter((piece) => piece.marked)).toEqual([
    { text: '"peer_id": "ghost"', marked: true },
  ]);
});

test('any payload is shown whole, whatever time it claims', () => {
  fc.assert(
    fc.property(fc.oneof(fc.string(), fc.json()), fc.double(), (payload, claimedAt) => {
      const pieces = compareEvidence([original, { ...original, payload, claimedAt }]).at(-1)?.cells[1];
      expect(pieces?.map((piece) => piece.text).join('')).toBe(payload);
    }),
    { seed: 1 },
  );
});
