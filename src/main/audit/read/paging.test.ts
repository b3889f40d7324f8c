import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { find, note, open, scratchDir, START } from '../testing/fixtures.ts';

test('pages under several facets hold every match once and in order, however thinly the matches are spread', async () => {
  const kindAt = (index) => (index % 601 < 2 ? 'stop.locked' : index % 3 === 0 ? 'stop.reply' : 'peer.joined');
  // Longer than the candidates that are tested one by one, so that the full-text index has to take over.
  const inLull = (index) => index > 2000 && index < 44_000;
  const all = Array.from({ length: 46_000 }, (_, index) =>
    note(`record ${index}`, {
      at: START + (index >> 1),
      peer: `arm-${index % 2}`,
      kind: inLull(index) ? 'peer.joined' : kindAt(index),
      severity: index % 41 === 0 ? 'warning' : 'info',
    }),
  );
  const history = open(scratchDir());
  for (const record of all) history.record(record);
  await history.tasks.seal();

  const filters = fc.record(
    {
      peer: fc.constantFrom('arm-0', 'arm-1'),
      kinds: fc.subarray(['stop.locked', 'stop.reply'], { minLength: 1 }),
      severities: fc.subarray(['info', 'warning'], { minLength: 1 }),
      limit: fc.integer({ min: 1, max: 6 }),
    },
    { requiredKeys: ['kinds', 'limit'] },
  );
  await fc.assert(
    fc.asyncProperty(filters, async (filter) => {
      const { peer, kinds, severities, limit } = filter;
      const expected = all
        .filter((record) => (peer ?? record.peer) === record.peer && kinds.includes(record.kind))
        .filter(({ severity }) => severities?.includes(severity) ?? true)
        .map(({ summary }) => summary)
        .reverse();
      let beforeSeq;
      for (let first = 0; first < 6 * limit && first <= expected.length; first += limit) {
        const page = await find(history, { ...filter, beforeSeq });
        expect(page.map(({ summary }) => summary)).toEqual(expected.slice(first, first + limit));
        beforeSeq = page.at(-1)?.seq;
      }
    }),
    { seed: 3, numRuns: 60 },
  );
});
