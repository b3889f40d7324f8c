import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson, float, parseExactJson, parseJson } from './python-json.ts';

const RUNS = { seed: 3, numRuns: 500 };
const values = fc.jsonValue({ stringUnit: 'binary', maxDepth: 4 });
const PIECES = [
  'NaN',
  '-',
  'Infinity',
  '"',
  '\\',
  '[',
  ']',
  '{',
  '}',
  ',',
  ':',
  '0',
  '1',
  '.',
  'e',
  'null',
  ' ',
  '"a"',
];

function accepts(parse, text) {
  try {
    parse(text);
    return true;
  } catch (error) {
    expect(error).toBeInstanceOf(SyntaxError);
    return false;
  }
}

test('canonical text is printable ASCII, says the same, and survives an exact reading unchanged', async () => {
  await fc.assert(
    fc.property(values, (value) => {
      const text = canonicalJson(value);
      expect(text).toMatch(/^[ -~]*$/);
      expect(parseJson(text)).toEqual(JSON.parse(JSON.stringify(value)));
      expect(canonicalJson(parseExactJson(text))).toBe(text);
    }),
    RUNS,
  );
});

test('every float reads back as itself, and never looks like an integer', async () => {
  await fc.assert(
    fc.property(fc.double(), (value) => {
      expect(float(value).value).toBe(value);
      expect(float(value).text).not.toMatch(/^-?\d+$/);
    }),
    RUNS,
  );
});

test('the quick and the exact reader accept the same texts', async () => {
  await fc.assert(
    fc.property(fc.array(fc.constantFrom(...PIECES), { maxLength: 7 }), (pieces) => {
      expect(accepts(parseExactJson, pieces.join(''))).toBe(accepts(parseJson, pieces.join('')));
    }),
    { ...RUNS, numRuns: 5000 },
  );
});

test('a NaN loses its own value and nothing else', () => {
  expect(parseJson('{"NaN":"\\"NaN -Infinity","a":[NaN,-Infinity,1]}')).toEqual({
    NaN: '"NaN -Infinity',
    a: [Infinity, -Infinity, 1],
  });
});

test('a key named __proto__ is only a key', () => {
  expect(canonicalJson(parseExactJson('{"__proto__":{"a":1.0}}'))).toBe('{"__proto__":{"a":1.0}}');
});

test('the exact reader refuses deep nesting without running out of stack', () => {
  const nested = (depth) => `${'['.repeat(depth)}1${']'.repeat(depth)}`;
  expect([64, 66, 100_000].map((depth) => accepts(parseExactJson, nested(depth)))).toEqual([true, false, false]);
});
