import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalJson, float, parseExactJson } from '../src/mesh/python-json.ts';
import { TestAuthority } from '../src/mesh/test-certificates.ts';
import { messageOn, settingsFrom, tempDir } from '../src/mesh/test-support.ts';
import { WireIdentity } from '../src/mesh/wire-identity.ts';
import { upstreamPython } from './upstream.ts';

function askPython(question, texts, variables = {}) {
  const { python, env } = upstreamPython('0.5.3');
  const options = { input: JSON.stringify(texts), env: { ...process.env, ...env, ...variables }, maxBuffer: 1 << 26 };
  return JSON.parse(execFileSync(python, [join(import.meta.dirname, 'python-json.py'), question], options).toString());
}

function ours(text) {
  try {
    return canonicalJson(parseExactJson(text));
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}

const unit = fc.oneof(
  fc.constantFrom(...'\0\b\n"\\/\x7f\x80é019\u2028\ue000\uffff🛑', '\ud800', '\udc00', 'NaN'),
  fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }),
);
const strings = fc.string({ unit, maxLength: 4 });
const pieces = fc.constantFrom(...'-+"\\[]{},:01.eE \n', 'NaN', 'Infinity', 'null', '"a"');
const decimals = fc.tuple(fc.bigInt(-(10n ** 20n), 10n ** 20n), fc.nat(), fc.integer({ min: -30, max: 20 }));

test.each([
  ['floats', fc.double().map((value) => value.toExponential(20))],
  ['floats near the change of notation', decimals.map(([whole, part, power]) => `${whole}.${part}e${power}`)],
  ['powers of ten', fc.integer({ min: -330, max: 330 }).map((power) => `-1E${power}`)],
  ['big integers', fc.bigInt().map(String)],
  ['text and key order', fc.dictionary(strings, strings).map((value) => JSON.stringify(value))],
  ['documents', fc.json({ stringUnit: 'binary' })],
  ['nesting', fc.nat(32).map((depth) => `${'{"a":['.repeat(depth)}NaN${']}'.repeat(depth)}`)],
  ['special numbers', fc.constantFrom('-0', '-0.0', '0e0', '[NaN,-Infinity]', '-NaN', '{"a":1,"a":1.0}')],
  ['near misses', fc.array(pieces, { maxLength: 5 }).map((parts) => parts.join(''))],
])('%s are read and written as Python does', async (_name, arbitrary) => {
  const texts = await fc.sample(arbitrary, { seed: 11, numRuns: 3000 });
  const theirs = askPython('canonical', texts);
  expect(theirs.filter((text) => text !== null).length).toBeGreaterThan(50);
  expect(texts.map((text, index) => [text, ours(text), theirs[index]]).filter(([, a, b]) => a !== b)).toEqual([]);
});

test.each(['rsa', 'ec', 'ed25519'])(
  "upstream and we accept each other's %s signatures, and no changed one",
  (algorithm) => {
    const fleet = new TestAuthority(tempDir());
    const env = fleet.issue('arm-1', { algorithm });
    const identityOf = (variables) => new WireIdentity(settingsFrom(variables).tls);
    const body = { robot_id: 'arm-1', timestamp: float(12), steps: 12, instruction: 'trié 🛑', joint: NaN };
    const signedBy = (variables) => canonicalJson(identityOf(variables).sign(body));
    const good = signedBy(env);
    const change = (text) => text.replace('12.0', '12');
    const bad = [
      change(good),
      signedBy(new TestAuthority(tempDir()).issue('arm-1', { algorithm })),
      signedBy(fleet.issue('arm-1__old', { algorithm, expired: true })),
    ];
    const answers = askPython('identity', [good, ...bad], env);
    expect(answers.map(({ verdict }) => verdict)).toEqual([
      'arm-1',
      expect.stringContaining('does not verify'),
      expect.stringContaining('not issued by'),
      expect.stringContaining('validity'),
    ]);

    const reader = identityOf(fleet.issue('console'));
    const believes = (text, peer = 'arm-1') => reader.isSignedBy(peer, messageOn('strands/arm-1/presence', text, null));
    const { signed } = answers[0];
    const peers = ['arm-1', 'arm-1__sim', 'arm-10', 'console'];
    expect(peers.map((peer) => believes(signed, peer))).toEqual([true, true, false, false]);
    expect([change(signed), ...bad].map((text) => believes(text, 'arm-1__old'))).toEqual([false, false, false, false]);
  },
);
