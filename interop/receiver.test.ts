/** The same messages to a real peer and to ours. Every difference here is listed in docs/alerts.md. */
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { resumeEnvelope, stopEnvelope } from '../src/mesh/envelopes.ts';
import { newHexId, wireTime } from '../src/mesh/ids.ts';
import { ESTOP_KEY, RESUME_KEY } from '../src/mesh/keys.ts';
import { canonicalJson, float, parseExactJson } from '../src/mesh/python-json.ts';
import { overrideProof, signAssertion } from '../src/mesh/resume-proof.ts';
import { newSigner } from '../src/mesh/test-support.ts';
import { CODE, SENDERS, SIGNER, startRig } from './receiver-rig.ts';

const PAST_CORROBORATION_MS = 250;
const NO_THROTTLE = { STRANDS_MESH_RESUME_MAX_FAILS: '100000' };

/** Makes messages in a release's own scheme, and follows the lockout that both sides should be in. */
async function startFleet(version, variables = NO_THROTTLE) {
  const rig = await startRig(version, variables);
  const base = (from, fields) => ({ peer_id: 'op', t: float(wireTime()), source_zid: rig.wireIdOf(from), ...fields });
  const issuer = (from) => ({ id: 'console-1', wireId: rig.wireIdOf(from), signer: SIGNER });
  const fleet = {
    ...rig,
    epoch: newHexId(),
    stop: (from = 'first', fields = {}) => ({
      from,
      key: ESTOP_KEY,
      text: canonicalJson(base(from, { estop_id: fleet.epoch, ...fields })),
    }),
    resume(from = 'first', fields = {}, { right = true, epoch = fleet.epoch, targets = ['arm-1'] } = {}) {
      const body = base(from, { lockout_elapsed_s: float(2), proof_nonce: newHexId(), ...fields });
      const proof =
        version === '0.5.3'
          ? { assertion: signAssertion((right ? SIGNER : newSigner()).privateKey, epoch, targets) }
          : { override_proof: overrideProof(right ? CODE : 'wrong', body) };
      return { from, key: RESUME_KEY, text: canonicalJson({ ...body, ...proof }) };
    },
    consoleStop(from) {
      const terms = { stopId: newHexId(), epoch: fleet.epoch, repeat: false, acknowledged: 1 };
      return { from, key: ESTOP_KEY, text: stopEnvelope(issuer(from), terms).text };
    },
    consoleResume(from) {
      const proof =
        version === '0.5.3' ? { assertion: signAssertion(SIGNER.privateKey, fleet.epoch, ['arm-1']) } : { code: CODE };
      return { from, key: RESUME_KEY, text: resumeEnvelope(issuer(from), proof, [], 2).text };
    },
    async expect(messages, theirs, ours = theirs) {
      expect(await rig.send(...[messages].flat())).toEqual({ theirs, ours });
    },
  };
  return fleet;
}

const dated = (leadS) => ({ t: float(wireTime() + leadS) });
/** What makes both a stop and a resume void. */
const FLAWS = {
  stale: () => dated(-90),
  'far ahead': () => dated(90),
  'no time': () => ({ t: undefined }),
  'NaN time': () => ({ t: NaN }),
  'true as time': () => ({ t: true }),
  'no issuer': () => ({ peer_id: '' }),
  'a number as issuer': () => ({ peer_id: 7 }),
  "another's id": () => ({ source_zid: 'abc123' }),
  'id on one side only': (from) => ({ source_zid: from === 'unstamped' ? 'abc123' : undefined }),
};
const KINDS = [
  ...['stop', 'late stop', 'console stop', 'copied stop', 'flawed stop', 'not an object'],
  ...['resume', 'console resume', 'wrong proof', 'copied resume', 'flawed resume'],
];
const steps = fc.record({
  kind: fc.constantFrom(...KINDS),
  from: fc.constantFrom(...SENDERS),
  name: fc.constantFrom('op', 'other', 'café 🛑'),
  flaw: fc.constantFrom(...Object.keys(FLAWS)),
});

/** What each side must say to the kinds of step on which they differ. The lockout is the same after all of them. */
function differenceIn(version, kind, lockout) {
  const upstreamRefusal = lockout === 'locked' ? 'locked resume_denied' : 'free remote_resume_redundant';
  if (kind === 'wrong proof')
    return { theirs: version === '0.5.3' ? upstreamRefusal : lockout, ours: `${lockout} resume_denied` };
  if (kind === 'copied resume' && version === '0.5.3')
    return { theirs: upstreamRefusal, ours: `${lockout} resume_replay_rejected` };
  return null;
}

describe.each(['0.5.3', '0.5.2'])('strands-robots %s and our peer', (version) => {
  test.each([1, 2, 3])('come to the same outcomes over generated sequence %d', async (seed) => {
    const fleet = await startFleet(version);
    let [lastStop, lastResume, lockout] = [fleet.stop(), null, 'free'];
    await fleet.expect(lastStop, 'locked remote_estop_engaged');
    await fleet.expect((lastResume = fleet.resume()), 'free remote_resume_applied');
    const seen = new Set();

    for (const [index, step] of (await fc.sample(fc.noBias(steps), { seed, numRuns: 150 })).entries()) {
      const { kind, from, name: peer_id, flaw } = step;
      // Each lockout has its own epoch, as each press does.
      if (lockout === 'free') fleet.epoch = newHexId();
      if (kind === 'copied stop') await sleep(PAST_CORROBORATION_MS);
      const message = {
        stop: () => (lastStop = fleet.stop(from, { peer_id })),
        'late stop': () => (lastStop = fleet.stop(from, { peer_id, ...dated(-20) })),
        'console stop': () => (lastStop = fleet.consoleStop(from)),
        'copied stop': () => fleet.stop(from, { peer_id, t: JSON.parse(lastStop.text).t }),
        'flawed stop': () => fleet.stop(from, FLAWS[flaw](from)),
        'not an object': () => ({ from, key: index % 2 ? ESTOP_KEY : RESUME_KEY, text: index % 3 ? '"stop"' : '{' }),
        resume: () => (lastResume = fleet.resume(from, { peer_id })),
        'console resume': () => (lastResume = fleet.consoleResume(from)),
        'wrong proof': () => fleet.resume(from, { peer_id }, { right: false }),
        'copied resume': () => lastResume,
        'flawed resume': () => fleet.resume(from, FLAWS[flaw](from)),
      }[kind];
      const outcome = await fleet.send(message());
      const expected = differenceIn(version, kind, lockout) ?? { theirs: outcome.theirs, ours: outcome.theirs };
      expect(outcome, `step ${index}: ${JSON.stringify(step)}`).toEqual(expected);
      [lockout] = outcome.theirs.split(' ');
      seen.add(outcome.theirs);
    }
    expect([...seen]).toEqual(
      expect.arrayContaining([
        ...['locked', 'locked remote_estop_engaged', 'locked remote_estop_redundant', 'locked estop_replay_rejected'],
        ...['free', 'free remote_resume_applied', 'free remote_resume_redundant', 'free estop_replay_rejected'],
      ]),
    );
  });

  test('agree on corroboration when it locks them; when locked already, upstream calls it a replay', async () => {
    const fleet = await startFleet(version);
    const together = (time = dated(0)) => [fleet.stop('first', time), fleet.stop('second', time)];
    await fleet.expect(together(), 'locked estop_corroborated remote_estop_engaged');
    await sleep(PAST_CORROBORATION_MS);
    await fleet.expect(
      together(),
      'locked estop_replay_rejected remote_estop_redundant',
      'locked estop_corroborated remote_estop_redundant',
    );
  });

  test("both obey a stop past its issuer's share of the cache", async () => {
    const fleet = await startFleet(version, { STRANDS_MESH_RESUME_REPLAY_CACHE_MAX: '4' });
    await fleet.expect(fleet.stop(), 'locked remote_estop_engaged');
    await fleet.expect(fleet.resume(), 'free remote_resume_applied');
    await fleet.expect(fleet.stop(), 'locked estop_per_issuer_cap_exceeded remote_estop_engaged');
    const refused = 'locked resume_per_issuer_cap_exceeded';
    await fleet.expect(fleet.resume(), version === '0.5.3' ? 'free remote_resume_applied' : refused, refused);
  });

  test('differ on a proof made before the latest stop, which frees upstream', async () => {
    const fleet = await startFleet(version);
    await fleet.expect(fleet.stop(), 'locked remote_estop_engaged');
    const early = fleet.resume();
    await fleet.expect(fleet.stop('second'), 'locked remote_estop_redundant');
    await fleet.expect(early, 'free remote_resume_applied', 'locked resume_denied');
  });

  test('on a stop dated 30 s ahead, differ only in 0.5.2, which ignores it', async () => {
    const fleet = await startFleet(version);
    const obeyed = 'locked estop_clock_skew remote_estop_engaged';
    await fleet.expect(fleet.stop('first', dated(30)), version === '0.5.3' ? obeyed : 'free', obeyed);
  });

  test('after five bad proofs, differ only in 0.5.2, which has no throttle', async () => {
    const fleet = await startFleet(version, {});
    await fleet.expect(fleet.stop(), 'locked remote_estop_engaged');
    for (let guess = 0; guess < 5; guess++) await fleet.send(fleet.resume('first', {}, { right: false }));
    const denied = 'locked resume_denied';
    await fleet.expect(fleet.resume(), version === '0.5.3' ? denied : 'free remote_resume_applied', denied);
  });
});

describe('strands-robots 0.5.3 and our peer', () => {
  test('both keep the epoch of the stop that locked them, and want to be named', async () => {
    const fleet = await startFleet('0.5.3');
    const second = newHexId();
    await fleet.expect(fleet.stop(), 'locked remote_estop_engaged');
    await fleet.expect(fleet.stop('second', { estop_id: second }), 'locked remote_estop_redundant');
    await fleet.expect(fleet.resume('first', {}, { epoch: second }), 'locked resume_denied');
    await fleet.expect(fleet.resume('first', {}, { targets: ['arm-2'] }), 'locked resume_denied');
    await fleet.expect(fleet.resume(), 'free remote_resume_applied');
  });

  test('both refuse a stale assertion in a fresh envelope, which only upstream reports', async () => {
    const fleet = await startFleet('0.5.3', { STRANDS_MESH_RESUME_FRESHNESS_S: '3' });
    await fleet.expect(fleet.stop(), 'locked remote_estop_engaged');
    const old = fleet.resume();
    await sleep(3100);
    const text = canonicalJson({ ...parseExactJson(old.text), ...dated(0) });
    await fleet.expect({ ...old, text }, 'locked resume_denied', 'locked');
  });

  test('differ on an assertion first heard while unlocked, which upstream does not spend', async () => {
    const fleet = await startFleet('0.5.3');
    const unneeded = fleet.resume();
    await fleet.expect(unneeded, 'free remote_resume_redundant');
    await fleet.expect(fleet.stop(), 'locked remote_estop_engaged');
    await fleet.expect(unneeded, 'free remote_resume_applied', 'locked resume_replay_rejected');
  });
});
