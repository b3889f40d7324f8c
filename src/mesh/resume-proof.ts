/** Making and checking the proof that a resume carries, in each scheme that strands-robots has published. */
import { createHash, createHmac, timingSafeEqual, type KeyObject } from 'node:crypto';
import { isHexId, newHexId, wireTime } from './ids.ts';
import { isIdentifier } from './keys.ts';
import { exactBody, finite, objectIn, type Body, type Parsed } from './messages.ts';
import { canonicalJson, float } from './python-json.ts';
import { signText, verifyText } from './signing.ts';

export const MAX_ASSERTION_TARGETS = 256;

/** What a receiver checks proofs against. One scheme only: a weaker proof is never accepted in its place. */
export type ResumeAuthority =
  { scheme: 'override-code'; code: string | null } | { scheme: 'signed-assertion'; keys: KeyObject[] };

export interface Proof {
  /** The time that the proof itself vouches for. */
  t: number;
  /** Usable once. */
  nonce: string;
  /** An assertion is good only for these peers, and only while they are in this lockout. */
  scope: { targets: string[]; epoch: string } | null;
}

export function overrideProof(code: string, envelope: Body): string {
  const { lockout_elapsed_s, peer_id, proof_nonce, source_zid, t } = envelope;
  const covered = { lockout_elapsed_s, peer_id, proof_nonce, source_zid: source_zid ?? undefined, t };
  return createHmac('sha256', code).update(canonicalJson(covered)).digest('hex');
}

export function signAssertion(privateKey: KeyObject, epoch: string, targets: string[]): Body {
  const fields = { v: 1, epoch, targets, t: float(wireTime()), nonce: newHexId() };
  return { ...fields, sig: signText(canonicalJson(fields), privateKey) };
}

/** Hashing first makes both sides one length, so neither content nor length shows in the time taken. */
export function equalInConstantTime(left: string, right: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text, 'utf16le').digest();
  return timingSafeEqual(digest(left), digest(right));
}

/** Returns the proof, or why it is not one. */
export function checkProof(message: Parsed, authority: ResumeAuthority): Proof | string {
  const exact = exactBody(message);
  if (!exact) return 'it is malformed';
  return authority.scheme === 'override-code'
    ? checkOverrideProof(message.body, exact, authority.code)
    : checkAssertion(objectIn(message.body.assertion), objectIn(exact.assertion), authority.keys);
}

function checkOverrideProof(body: Body, exact: Body, code: string | null): Proof | string {
  const { proof_nonce: nonce, override_proof: proof } = body;
  const t = finite(body.t);
  if (typeof nonce !== 'string' || typeof proof !== 'string') return 'it carries no override-code proof';
  if (t === null || finite(body.lockout_elapsed_s) === null) return 'it is malformed';
  if (code === null) return 'no override code is set here to check it with';
  if (!equalInConstantTime(proof, overrideProof(code, exact))) return 'its proof was not made with the override code';
  return { t, nonce, scope: null };
}

export function checkAssertion(assertion: Body, exact: Body, keys: KeyObject[]): Proof | string {
  const { v, epoch, targets, nonce } = assertion;
  const t = finite(assertion.t);
  const fieldCount = Object.keys(assertion).length;
  if (fieldCount === 0) return 'it carries no signed assertion';
  const named: unknown[] = Array.isArray(targets) ? targets : [];
  const wellFormed = fieldCount === 6 && v === 1 && named.length > 0 && named.length <= MAX_ASSERTION_TARGETS;
  if (!wellFormed || !isHexId(epoch) || !isHexId(nonce) || t === null || !named.every(isIdentifier)) {
    return 'its assertion is malformed';
  }
  const { sig, ...fields } = exact;
  const signed = canonicalJson(fields);
  if (!keys.some((key) => verifyText(signed, sig, key))) return 'it is not signed by a key that is trusted here';
  return { t, nonce, scope: { targets: named, epoch } };
}
