import { hash } from 'node:crypto';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Numbering } from './numbering.ts';

test('names each gap at the row after it, and each number that two trusted rows share', async () => {
  const seq = fc.oneof(fc.integer({ min: 1, max: 70 }), fc.constantFrom(2 ** 32, Number.MAX_SAFE_INTEGER));
  const row = fc.record({ seq, content: fc.constantFrom('a', 'b'), complaint: fc.constantFrom('', '', 'altered') });
  await fc.assert(
    fc.property(fc.array(row, { minLength: 1, size: 'large' }), (given) => {
      const rows = given.map((one, index) => ({ ...one, file: `log-${index >> 4}`, line: (index % 16) + 1 }));
      const standing = (number, among = rows) =>
        among.find((one) => one.seq === number && !one.complaint) ?? among.findLast((one) => one.seq === number);
      const numbering = new Numbering();
      for (const [index, one] of rows.entries()) {
        const id = hash('sha256', one.content, 'base64url');
        const reused = !one.complaint && standing(one.seq, rows.slice(0, index + 1)).content !== one.content;
        expect(numbering.see({ ...one, peer: 'arm-1', id }, one.file, one.line) !== null).toBe(reused);
      }
      const numbers = [...new Set(rows.map((one) => one.seq))].sort((a, b) => a - b);
      const afterGaps = numbers.filter((number, index) => number > numbers[index - 1] + 1);
      expect(numbering.finish()).toMatchObject({
        gaps: afterGaps.map((number) => standing(number)).map(({ file, line }) => ({ file, line })),
        peers: [{ firstSeq: numbers[0], lastSeq: numbers.at(-1) }],
      });
    }),
    { seed: 2, numRuns: 100 },
  );
});
