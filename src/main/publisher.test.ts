import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Publisher, ROWS_PER_UPDATE } from './publisher.ts';

test('a change to a large fleet arrives whole, in small updates with no wait between them', () => {
  const ids = Array.from({ length: 2 * ROWS_PER_UPDATE + 1 }, (_, index) => `arm-${index}`);
  const rowsOf = (names, lockout) => names.map((id) => ({ id, lockout, warnings: [] }));
  let rows = rowsOf([...ids, 'retired'], 'unlocked');
  const publisher = new Publisher(() => ({ summary: {}, rows, board: null }));
  onTestFinished(() => publisher.close());
  const updates = [];
  publisher.subscribe((update) => updates.push(update));
  expect(updates.splice(0)).toMatchObject([{ full: true, peers: rows }]);

  rows = rowsOf(ids, 'locked');
  // A new subscriber brings the others up to date at once.
  publisher.subscribe(() => {});
  expect(updates.map(({ peers }) => peers.length)).toEqual([ROWS_PER_UPDATE, ROWS_PER_UPDATE, 1]);
  expect(updates.map(({ continues }) => continues)).toEqual([true, true, false]);
  expect(updates.flatMap(({ peers }) => peers)).toEqual(rows);
  expect(updates.flatMap(({ removedPeers }) => removedPeers)).toEqual(['retired']);
});

test('whatever comes, goes and changes, a listener ends with the rows as they are', async () => {
  const row = fc.record({
    id: fc.constantFrom('a', 'b', 'c', 'd'),
    lockout: fc.constantFrom('locked', 'unlocked'),
    warnings: fc.array(fc.constantFrom('x', 'y', 'x,y'), { maxLength: 2 }),
  });
  const scenes = fc.array(fc.uniqueArray(row, { selector: ({ id }) => id }), { maxLength: 8 });
  await fc.assert(
    fc.property(scenes, (all) => {
      let rows = [];
      const publisher = new Publisher(() => ({ summary: {}, rows, board: null }));
      const shown = new Map();
      publisher.subscribe(({ peers, removedPeers }) => {
        for (const peer of peers) shown.set(peer.id, peer);
        for (const id of removedPeers) shown.delete(id);
      });
      try {
        for (rows of all) {
          publisher.subscribe(() => {})();
          expect(shown).toEqual(new Map(rows.map((peer) => [peer.id, peer])));
        }
      } finally {
        publisher.close();
      }
    }),
    { seed: 1, numRuns: 200 },
  );
});
