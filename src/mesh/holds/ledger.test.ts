import { generateKeyPairSync } from 'node:crypto';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { signerOf } from '../signing.ts';
import { HoldLedger, MAX_HEARD_HOLDS } from './ledger.ts';
import { digestOf, holdEntrySchema, makeHold, makeRelease, type HoldEntry } from './wire.ts';

const [enrolled, stranger] = [0, 1].map(() => signerOf(generateKeyPairSync('ed25519').privateKey));
const newLedger = () => new HoldLedger((key) => key === enrolled!.publicKey);
// All four say the same, as when a robot is held again for the same reason.
const holds = [enrolled!, enrolled!, stranger!, null].map((signer) =>
  makeHold({ kind: 'group', name: 'cell' }, 'day-shift', 'guard open', signer),
);
const ids = holds.map(digestOf);
const releases = ids.map((id, index) => ({
  proven: makeRelease(id, 'day-shift', '', enrolled!),
  stranger: makeRelease(id, 'day-shift', '', stranger!),
  unsigned: makeRelease(id, 'day-shift', '', null),
  borrowedKey: { ...makeRelease(id, 'day-shift', '', stranger!), key: enrolled!.publicKey },
  retargeted: { ...makeRelease(ids[(index + 1) % ids.length]!, 'day-shift', '', enrolled!), hold: id },
}));

const which = fc.nat(holds.length - 1);
const event = fc.oneof(
  fc.record({ which, peers: fc.subarray(['a', 'b', 'c']) }),
  fc.record({ which, release: fc.constantFrom('proven', 'stranger', 'unsigned', 'borrowedKey', 'retargeted') }),
);
const overTheWire = (entry: HoldEntry) => holdEntrySchema.parse(JSON.parse(JSON.stringify(entry)));
const stateOf = ({ open }: HoldLedger) =>
  Object.fromEntries([...open].map(([id, { peers }]) => [id, [...peers].sort()]));

test('in any order, with any repeats, a hold is open exactly until a proven release names it', async () => {
  const story = fc
    .array(event, { maxLength: 12 })
    .chain((events) =>
      fc.tuple(fc.constant(events), fc.shuffledSubarray([...events, ...events], { minLength: 2 * events.length })),
    );
  await fc.assert(
    fc.property(story, ([events, delivered]) => {
      const ledger = newLedger();
      for (const one of delivered) {
        const entry: HoldEntry =
          'peers' in one
            ? { type: 'hold', hold: holds[one.which]!, peers: one.peers }
            : { type: 'release', release: releases[one.which]![one.release] };
        ledger.hear(overTheWire(entry));
      }
      const expected = ids.flatMap((id, index) => {
        const own = events.filter((one) => one.which === index);
        const covers = own.flatMap((one) => ('peers' in one ? [one.peers] : []));
        const released = own.some((one) => 'release' in one && one.release === 'proven');
        return covers.length > 0 && !released ? [[id, [...new Set(covers.flat())].sort()]] : [];
      });
      expect(stateOf(ledger)).toEqual(Object.fromEntries(expected));

      const restarted = newLedger();
      for (const entry of ledger.entries()) restarted.keep(overTheWire(entry));
      expect(restarted.entries()).toEqual(ledger.entries());
    }),
    { seed: 8, numRuns: 200 },
  );
});

test("a flood of holds is bounded, and leaves room for an operator's own", () => {
  const ledger = newLedger();
  const another = (): HoldEntry => ({
    type: 'hold',
    hold: makeHold({ kind: 'peer', name: 'a' }, '', '', null),
    peers: [],
  });
  for (let count = 0; count < MAX_HEARD_HOLDS + 10; count++) ledger.hear(another());
  expect(ledger.open.size).toBe(MAX_HEARD_HOLDS);
  expect(ledger.keep(another())).toBe(true);
});
