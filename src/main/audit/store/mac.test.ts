import { createHmac } from 'node:crypto';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { macWith } from './mac.ts';

const reference = (secret, previous, text) =>
  createHmac('sha256', secret)
    .update(previous + text)
    .digest('hex');

test('is HMAC-SHA256 for any key, and for texts of any length in any order', async () => {
  const secret = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 40 }),
    fc.nat(130).map((n) => 'k'.repeat(n)),
  );
  const text = fc.tuple(fc.string({ unit: 'binary' }), fc.nat(2000)).map(([piece, times]) => piece.repeat(times));
  const links = fc.array(fc.tuple(fc.stringMatching(/^([0-9a-f]{64})?$/), text), { minLength: 1 });
  await fc.assert(
    fc.property(secret, links, (key, inputs) => {
      const macOf = macWith(key);
      for (const [previous, text] of inputs) {
        for (const signed of [text, Buffer.from(text)])
          expect(macOf(previous, signed)).toBe(reference(key, previous, text));
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('covers the last character of a text that just fits its buffer, or just does not', () => {
  const macOf = macWith('key');
  for (let length = 5455; length < 5470; length++)
    expect(macOf('', '€'.repeat(length))).toBe(reference('key', '', '€'.repeat(length)));
});
