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
  expect(updates.flatMap(({ peers }) => peers)).toEqual(rows);
  expect(updates.flatMap(({ removedPeers }) => removedPeers)).toEqual(['retired']);
});
