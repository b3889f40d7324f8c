/** The stop and resume envelopes that we send, and the `allstop` field in them, which upstream ignores. */
import { createHash } from 'node:crypto';
import { isHexId, newHexId, wireTime } from './ids.ts';
import { exactBody, objectIn, type Body, type Parsed } from './messages.ts';
import { canonicalJson, float } from './python-json.ts';
import { overrideProof } from './resume-proof.ts';
import { signStatement, verifyStatement, type Signer } from './signing.ts';

export interface Issuer {
  id: string;
  wireId: string | undefined;
  /** Null when the key is not at hand. An unsigned stop still stops. */
  signer: Signer | null;
}

export interface Envelope {
  t: number;
  text: string;
}

type Purpose = 'stop' | 'resume';

function seal(purpose: Purpose, issuer: Issuer, fields: (base: Body) => Body, ours: Body, t = wireTime()): Envelope {
  const base = { peer_id: issuer.id, t: float(t), source_zid: issuer.wireId };
  const { signer } = issuer;
  const unsigned = { ...base, ...fields(base), allstop: { ...ours, key: signer?.publicKey } };
  const sig = signer ? signStatement(purpose, unsigned, signer) : undefined;
  return { t, text: canonicalJson({ ...unsigned, allstop: { ...unsigned.allstop, sig } }) };
}

export interface StopTerms {
  stopId: string;
  /** The lockout's id, which a 0.5.3 peer adopts when it locks and wants back in the resume. */
  epoch: string;
  repeat: boolean;
  acknowledged: number;
  /** How far the clock that it is dated by is ahead of ours. */
  clockOffsetS?: number;
}

export function stopEnvelope(issuer: Issuer, terms: StopTerms): Envelope {
  const { stopId, epoch, repeat, acknowledged, clockOffsetS = 0 } = terms;
  const fields = { estop_id: epoch, lockout_engaged: true, responses_received: acknowledged };
  return seal('stop', issuer, () => fields, { stop_id: stopId, repeat }, wireTime() + clockOffsetS);
}

export function resumeEnvelope(
  issuer: Issuer,
  proof: { code: string } | { assertion: Body },
  stopIds: string[],
  lockedForS: number,
): Envelope {
  const fields = (base: Body): Body => {
    const elapsed = { lockout_elapsed_s: float(lockedForS) };
    if ('assertion' in proof) return { ...elapsed, ...proof };
    const covered = { ...base, ...elapsed, proof_nonce: newHexId() };
    return { ...covered, override_proof: overrideProof(proof.code, covered) };
  };
  return seal('resume', issuer, fields, { stops: stopIds });
}

export type Signature = { state: 'absent' } | { state: 'broken' } | { state: 'valid'; key: string };

/** The signature covers every field of the envelope, the time and the source id included. */
export function signatureOf(purpose: Purpose, message: Parsed): Signature {
  const { key, sig } = objectIn(message.body.allstop);
  if (key === undefined && sig === undefined) return { state: 'absent' };
  const exact = exactBody(message);
  const unsigned = { ...exact, allstop: { ...objectIn(exact?.allstop), sig: undefined } };
  return typeof key === 'string' && verifyStatement(purpose, unsigned, sig, key)
    ? { state: 'valid', key }
    : { state: 'broken' };
}

/**
 * The press that an envelope belongs to. A robot's envelope names none, and one with a broken signature cannot be
 * believed, so theirs follows from `t`, which gives every console the same id.
 */
export function stopIdOf(body: Body, t: number, signature: Signature): string {
  const named = objectIn(body.allstop).stop_id;
  if (isHexId(named) && signature.state !== 'broken') return named;
  return createHash('sha256').update(String(t)).digest('hex').slice(0, 32);
}
