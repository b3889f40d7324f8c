import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { resumeEnvelope } from './envelopes.ts';
import { newHexId } from './ids.ts';
import { ESTOP_KEY, RESUME_KEY } from './keys.ts';
import { Receiver } from './receiver.ts';
import { ReplayCache } from './replay-cache.ts';
import { overrideProof, signAssertion } from './resume-proof.ts';
import { DEFAULT_LIMITS } from './settings.ts';
import { parsePublicKey } from './signing.ts';
import { messageOn, newSigner } from './test-support.ts';

const NOW = 1_800_000_000;
const CODE = { scheme: 'override-code', code: 'code' };
let receiver;

beforeEach(() => {
  vi.useFakeTimers({ now: NOW * 1000 });
  receiver = new Receiver(DEFAULT_LIMITS);
});
afterEach(() => void vi.useRealTimers());

const envelope = (fields, wireId) => ({ peer_id: 'op', t: NOW, source_zid: wireId ?? undefined, ...fields });
const stop = (fields = {}, { wireId } = { wireId: null }) =>
  receiver.judgeStop(messageOn(ESTOP_KEY, envelope(fields, wireId), wireId));
function resume(fields = {}, { wireId } = { wireId: null }) {
  const body = envelope({ lockout_elapsed_s: 1, proof_nonce: 'n', ...fields }, wireId);
  return receiver.judgeResume(
    messageOn(RESUME_KEY, { override_proof: overrideProof('code', body), ...body }, wireId),
    CODE,
  );
}

describe('screening', () => {
  test.each([
    [undefined, null, true],
    [null, null, true],
    ['a1', 'a1', true],
    ['a1', 'b2', false],
    ['a1', null, false],
    [undefined, 'a1', false],
    [11, '11', false],
    ['a1', undefined, true],
    [undefined, undefined, true],
  ])('body id %s with wire id %s (undefined where the link hides it) passes: %s', (source_zid, wireId, passes) => {
    expect(stop({ source_zid }, { wireId }).outcome).toBe(passes ? 'accepted' : 'source-mismatch');
    expect(resume({ source_zid }, { wireId }).outcome).toBe(passes ? 'proven' : 'source-mismatch');
  });

  test.each([
    [-60.5, 'stale', 'stale'],
    [-60, 'accepted', 'proven'],
    [5, 'accepted', 'proven'],
    [5.5, 'accepted', 'future'],
    [60, 'accepted', 'future'],
    [60.5, 'future', 'future'],
  ])('dated %d s from now, a stop is %s and a resume %s', (leadS, asStop, asResume) => {
    expect(stop({ t: NOW + leadS })).toMatchObject({
      outcome: asStop,
      ...(asStop === 'accepted' && { ahead: leadS > 5 }),
    });
    expect(resume({ t: NOW + leadS }).outcome).toBe(asResume);
  });

  test.each([
    { t: NaN },
    { t: Infinity },
    { t: true },
    { t: String(NOW) },
    { t: undefined },
    { peer_id: '' },
    { peer_id: 7 },
  ])('%o is malformed', (fields) => {
    expect([stop(fields).outcome, resume(fields).outcome]).toEqual(['malformed', 'malformed']);
  });

  test('a refused message does not use up the time or the nonce of the real one', () => {
    stop({ source_zid: 'a1' });
    resume({ override_proof: 'wrong' });
    expect([stop().outcome, resume().outcome]).toEqual(['accepted', 'proven']);
  });
});

describe('a stop with a time seen before', () => {
  test.each([
    ['a1', 'a1', 0, 'replay'],
    ['a1', null, 0, 'replay'],
    [null, 'b2', 0, 'replay'],
    [null, null, 0, 'replay'],
    [undefined, undefined, 0, 'replay'],
    ['a1', 'b2', 199, 'corroborated'],
    ['a1', 'b2', 200, 'replay'],
  ])('from %s, then %s after %d ms under another name, is %s', (first, second, afterMs, outcome) => {
    stop({}, { wireId: first });
    vi.advanceTimersByTime(afterMs);
    expect(stop({ peer_id: 'other' }, { wireId: second })).toMatchObject({
      outcome,
      original: { issuer: 'op', wireId: first },
    });
  });

  test('corroborates once for each id', () => {
    const outcomes = ['a1', 'b2', 'b2', 'c3'].map((wireId) => stop({}, { wireId }).outcome);
    expect(outcomes).toEqual(['accepted', 'corroborated', 'replay', 'corroborated']);
  });

  test('is a replay for as long as it would pass as fresh, even if it was dated ahead', () => {
    stop({ t: NOW + 59 });
    vi.advanceTimersByTime(118_000);
    expect(stop({ t: NOW + 59 }).outcome).toBe('replay');
  });

  test('is forgotten by the monotonic clock, and not by the wall clock', () => {
    stop();
    vi.setSystemTime((NOW + 3600) * 1000);
    stop({ t: NOW + 3600 });
    vi.setSystemTime(NOW * 1000);
    expect(stop().outcome).toBe('replay');
    vi.advanceTimersByTime(120_000);
    expect(receiver.stopAt(NOW)).toBeUndefined();
  });
});

describe('a resume', () => {
  test("spends its nonce for its issuer's Zenoh id, or else its name", () => {
    expect([resume(), resume({ t: NOW + 1 }), resume({ peer_id: 'other' })].map(({ outcome }) => outcome)).toEqual([
      'proven',
      'replay',
      'proven',
    ]);
    resume({}, { wireId: 'a1' });
    expect(resume({ peer_id: 'renamed' }, { wireId: 'a1' }).outcome).toBe('replay');
  });

  test('spends an assertion for everyone; each peer that it names may relay it once; its own time counts', () => {
    const signer = newSigner();
    const authority = { scheme: 'signed-assertion', keys: [parsePublicKey(signer.publicKey)] };
    const assertion = signAssertion(signer.privateKey, newHexId(), ['arm-1']);
    const from = (id) => {
      const { text } = resumeEnvelope({ id, wireId: undefined, signer: null }, { assertion }, [], 0);
      return receiver.judgeResume(messageOn(RESUME_KEY, text, null), authority).outcome;
    };
    expect(['op', 'arm-1', 'arm-1', 'stranger', 'op'].map(from)).toEqual([
      'proven',
      'relay',
      'replay',
      'replay',
      'replay',
    ]);
    vi.advanceTimersByTime(200_000);
    expect(from('op')).toBe('stale');
  });

  test('is still judged after any number of bad proofs', () => {
    for (let guess = 0; guess < 2000; guess++)
      expect(resume({ override_proof: String(guess) }).outcome).toBe('bad-proof');
    expect(resume().outcome).toBe('proven');
  });
});

describe('floods', () => {
  test("past its share an issuer's stops are still accepted and its resumes are not, and others' entries stay", () => {
    receiver = new Receiver({ ...DEFAULT_LIMITS, replayCacheMax: 8 });
    stop({ peer_id: 'quiet' });
    const stops = Array.from({ length: 30 }, (_, index) => stop({ t: NOW - 1 - index }));
    expect(stops.map(({ outcome, overCap }) => [outcome, overCap])).toEqual(
      stops.map((_, index) => ['accepted', index >= 2]),
    );
    expect(stop().outcome).toBe('replay');
    expect(['a', 'b', 'c'].map((proof_nonce) => resume({ proof_nonce }).outcome)).toEqual([
      'proven',
      'proven',
      'over-cap',
    ]);
  });

  test('stops from made-up issuers with huge names take bounded memory, and push out no used nonce', () => {
    setFlagsFromString('--expose-gc');
    const heapUsed = () => {
      runInNewContext('gc()');
      return process.memoryUsage().heapUsed;
    };
    resume();
    const before = heapUsed();
    for (let index = 1; index <= 30_000; index++) {
      stop({ peer_id: `made-up-${index}`.padEnd(index > 29_000 ? 100_000 : 0, 'x'), t: NOW - index / 1000 });
    }
    expect(heapUsed() - before).toBeLessThan(30e6);
    expect([stop().outcome, resume().outcome]).toEqual(['accepted', 'replay']);
  });

  test('an issuer gets its share back when its entries are pushed out or expire', () => {
    const cache = new ReplayCache(4, 1000);
    expect([cache.add(0, 'a', true), cache.add(1, 'a', true)]).toEqual([true, false]);
    for (const issuer of 'bcde') cache.add(issuer, issuer, true);
    expect([cache.size, cache.get(0), cache.add(2, 'a', true)]).toEqual([4, undefined, true]);
    vi.advanceTimersByTime(1000);
    expect([cache.add(3, 'a', true), cache.size]).toEqual([true, 1]);
  });
});
