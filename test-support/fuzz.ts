/** Damage for well-formed JSON. Random bytes seldom get past a parser's first line, so fuzzing starts from real input. */
import * as fc from 'fast-check';

/** `runs` is what CI does. ALLSTOP_RUNS asks for more, and ALLSTOP_SEED for others. */
export function fuzzing(runs: number) {
  const { ALLSTOP_RUNS, ALLSTOP_SEED } = process.env;
  // One console or agent lives through every case, so a case cannot be run again by itself to shrink it.
  const options = { seed: Number(ALLSTOP_SEED ?? 10), numRuns: Number(ALLSTOP_RUNS ?? runs), endOnFailure: true };
  return { options, timeoutMs: 120_000 * Math.max(1, options.numRuns / runs) };
}

const NUMBERS = '0 -0 -1 0.5 1e999 -1e999 1e308 -1e308 1e-320 8e15 8.7e15 9007199254740991 9007199254740993 4294967296';
const TEXTS = [
  '',
  ' ',
  '__proto__',
  'constructor',
  'toString',
  '..',
  '../outside/a',
  '-h',
  '*',
  'a/**',
  '\0',
  '\ud800',
];

/** As text, since JavaScript has no value that it would write as most of these. */
const awkward = fc.oneof(
  fc.constantFrom(...NUMBERS.split(' '), 'NaN', 'Infinity', '9'.repeat(400)),
  fc.constantFrom(
    ...[...TEXTS, '\x1b[2J\u202e\n', 'x'.repeat(5000), '0'.repeat(32)].map((text) => JSON.stringify(text)),
  ),
  fc.constantFrom(
    ...['null', 'true', '[]', '{}', '[null]', '{"toString":1,"valueOf":1}', '[{"toString":1}]', '{"a":1,"a":2}'],
    ...['{"__proto__":null}', '{"__proto__":{"polluted":1}}', '{"isLosslessNumber":true}', '{"toJSON":1,"length":1e9}'],
    ...[40, 3000, 12_000].map((depth) => '['.repeat(depth) + ']'.repeat(depth)),
  ),
  fc.json({ maxDepth: 2 }),
);

/** Each edit picks a value anywhere in a document, and replaces it or, with null, removes it. */
export const edits = fc.array(fc.record({ place: fc.nat(9999), text: fc.option(awkward, { freq: 8 }) }), {
  maxLength: 3,
});
export type Edits = { place: number; text: string | null }[];

type Holder = Record<string, unknown>;

function placesIn(value: unknown): [Holder, string][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) => [[value as Holder, key], ...placesIn(inner)]);
}

export function mangle(sound: object, changes: Edits): string {
  const copy: unknown = JSON.parse(JSON.stringify(sound));
  const places = placesIn(copy);
  changes.forEach(({ place, text }, index) => {
    const [holder, key] = places[place % places.length] ?? [{}, ''];
    holder[key] = text === null ? undefined : `<edit ${index}>`;
  });
  return JSON.stringify(copy).replace(/"<edit (\d)>"/g, (_, index: string) => String(changes[Number(index)]?.text));
}

/** What a full disk or a cut write leaves. Most cases have none, so that they reach what lies behind the parser. */
export const tear = fc.oneof(
  { weight: 5, arbitrary: fc.constant(null) },
  { weight: 1, arbitrary: fc.record({ at: fc.nat(9999), cut: fc.nat(100), added: fc.uint8Array({ maxLength: 4 }) }) },
);

export function torn(text: string, how: { at: number; cut: number; added: Uint8Array } | null): Buffer {
  const bytes = Buffer.from(text);
  if (!how) return bytes;
  const at = how.at % (bytes.length + 1);
  return Buffer.concat([bytes.subarray(0, at), how.added, bytes.subarray(at + how.cut)]);
}
