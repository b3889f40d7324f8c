import { timingSafeEqual } from 'node:crypto';
import { describe, expect, test, vi } from 'vitest';
import { resumeEnvelope, signatureOf, stopEnvelope, stopIdOf } from './envelopes.ts';
import { newHexId, wireTime } from './ids.ts';
import { ESTOP_KEY, RESUME_KEY } from './keys.ts';
import { float, parseExactJson } from './python-json.ts';
import { checkProof, equalInConstantTime, overrideProof, signAssertion } from './resume-proof.ts';
import { parsePublicKey } from './signing.ts';
import { messageOn, newSigner } from './test-support.ts';

vi.mock('node:crypto', async (original) => {
  const crypto = await original();
  return { ...crypto, timingSafeEqual: vi.fn(crypto.timingSafeEqual) };
});

const signer = newSigner();
const issuer = { id: 'c'.repeat(128), wireId: 'f'.repeat(32), signer };
const terms = { stopId: newHexId(), epoch: newHexId(), repeat: false, acknowledged: 1000 };

/** Copies of a body, each with one field changed, removed or added. */
function* tampered(body) {
  yield { ...body, extra: 1 };
  for (const [field, value] of Object.entries(body)) {
    yield { ...body, [field]: undefined };
    if (value.constructor === Object) for (const inner of tampered(value)) yield { ...body, [field]: inner };
    else if (typeof value === 'string')
      yield { ...body, [field]: (value.startsWith('a') ? 'b' : 'a') + value.slice(1) };
    else if (Array.isArray(value)) yield { ...body, [field]: [...value, 'arm-9'] };
    else yield { ...body, [field]: typeof value === 'boolean' ? !value : float(value.value + 0.001) };
  }
}

describe('the override-code proof', () => {
  const fields = { peer_id: 'café', t: float(1_800_000_000), lockout_elapsed_s: float(12), proof_nonce: '0f' };
  const authority = { scheme: 'override-code', code: 'code' };

  // From Python: hmac.new(code.encode(), json.dumps(fields, sort_keys=True, separators=(",", ":")).encode(), "sha256")
  test.each([
    [fields, 'dcae9d89b1ae14ae1d3f43389ab899d5c526f743c48864feea40e6e25d539482'],
    [{ ...fields, source_zid: 'a1' }, '02949d43858a5e5d3787bcc28143fc40524755b5ecec39d461a6d06f0fd749e5'],
    [{ ...fields, lockout_elapsed_s: 12 }, '071e42048cddc89c6e19af9bfc3cae9ef2770017be5cdb931be87071b0f1cfc9'],
    [
      { ...fields, lockout_elapsed_s: float(0.00001) },
      '24e0fba6d3c7488607b774cbc7aa807d9bef16888450bbc8416fb13f680c164e',
    ],
  ])("is Python's, vector %#", (covered, proof) => {
    expect(overrideProof('example-cöde', covered)).toBe(proof);
  });

  test('covers every field that upstream reads, and the code is not on the wire', () => {
    const { text } = resumeEnvelope(issuer, { code: 'code' }, [], 3);
    const { allstop, ...body } = parseExactJson(text);
    const check = (candidate, by = authority) => checkProof(messageOn(RESUME_KEY, candidate, null), by);
    expect(check(body)).toMatchObject({ nonce: body.proof_nonce, scope: null });
    for (const copy of [...tampered(body)].slice(1)) expect(check(copy)).toBeTypeOf('string');
    expect(check(body, { ...authority, code: 'other' })).toContain('not made with');
    expect(check(body, { ...authority, code: null })).toContain('no override code');
    expect(check(body, { scheme: 'signed-assertion', keys: [] })).toContain('no signed assertion');
    expect(text).not.toContain('"code"');
  });

  test.each(['', 'abc', 'abd', 'abc\0', '\ud800', 'x'.repeat(4000)])('is compared at one length, guess %#', (guess) => {
    timingSafeEqual.mockClear();
    expect(equalInConstantTime(guess, 'abc')).toBe(guess === 'abc');
    expect(timingSafeEqual.mock.calls.map((sides) => sides.map(({ length }) => length))).toEqual([[32, 32]]);
  });
});

test('an assertion holds only whole, and only under a trusted key', () => {
  const assertion = signAssertion(signer.privateKey, terms.epoch, ['arm-1']);
  const keys = [newSigner(), signer].map(({ publicKey }) => parsePublicKey(publicKey));
  const check = (candidate, trusted = keys) =>
    checkProof(messageOn(RESUME_KEY, { assertion: candidate }, null), { scheme: 'signed-assertion', keys: trusted });
  expect(check(assertion)).toMatchObject({ scope: { epoch: terms.epoch, targets: ['arm-1'] } });
  for (const copy of tampered({ ...assertion, v: parseExactJson('1') })) expect(check(copy)).toBeTypeOf('string');
  expect(check(assertion, keys.slice(0, 1))).toContain('not signed by a key');
  for (const targets of [[], ['*'], Array(257).fill('a')]) {
    expect(check(signAssertion(signer.privateKey, terms.epoch, targets))).toContain('malformed');
  }
});

describe('our envelopes', () => {
  const stopIds = Array.from({ length: 16 }, newHexId);

  test.each([
    ['stop', 'resume', stopEnvelope(issuer, terms).text],
    ['resume', 'stop', resumeEnvelope(issuer, { code: 'code' }, stopIds, 1 / 3).text],
    [
      'resume',
      'stop',
      resumeEnvelope(issuer, { assertion: signAssertion(signer.privateKey, terms.epoch, ['a']) }, stopIds, 0).text,
    ],
  ])('a signed %s fits the size filter, and breaks with any change or as a %s', (purpose, other, text) => {
    const state = (body, as = purpose) => signatureOf(as, messageOn(ESTOP_KEY, body, null));
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(4096);
    expect(state(text)).toEqual({ state: 'valid', key: signer.publicKey });
    expect(state(text, other).state).toBe('broken');
    for (const copy of tampered(parseExactJson(text)))
      expect(state(copy).state).toBe(copy.allstop ? 'broken' : 'absent');
  });

  test('with no key and no source id, a stop goes unsigned and names no id', () => {
    const message = messageOn(ESTOP_KEY, stopEnvelope({ id: 'c', wireId: undefined, signer: null }, terms).text, null);
    expect(signatureOf('stop', message).state).toBe('absent');
    expect(message.body).not.toHaveProperty('source_zid');
  });

  test('a stop id is not believed under a broken signature', () => {
    const body = { allstop: { stop_id: terms.stopId } };
    expect(stopIdOf(body, 5, { state: 'absent' })).toBe(terms.stopId);
    expect(stopIdOf(body, 5, { state: 'broken' })).toBe(stopIdOf({}, 5, { state: 'absent' }));
  });

  test('no two carry the same time, however quickly they are made', () => {
    expect(new Set(Array.from({ length: 20_000 }, wireTime)).size).toBe(20_000);
  });
});
