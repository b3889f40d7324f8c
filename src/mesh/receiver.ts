/** The rules by which the console, the agent and the demo peers all judge a stop or a resume. */
import { signatureOf, type Signature } from './envelopes.ts';
import type { WireId } from './link.ts';
import { clipped, finite, type Parsed } from './messages.ts';
import { ReplayCache } from './replay-cache.ts';
import { checkProof, type Proof, type ResumeAuthority } from './resume-proof.ts';
import type { Limits } from './settings.ts';

const CORROBORATION_MS = 200;
const MAX_KEPT_TEXT = 4096;
const MAX_SENDERS_KEPT = 256;

/** A safety message as it arrived, kept so that a repeat can be shown beside it. */
export interface Sighting {
  key: string;
  issuer: string;
  t: number | null;
  wireId: WireId;
  text: string;
  receivedAt: number;
  /** On the monotonic clock. */
  arrivedAt: number;
  /** The public key whose signature on it has been checked. */
  signedWith?: string;
}

export type Rejection = 'source-mismatch' | 'malformed' | 'stale' | 'future';
interface Rejected {
  outcome: Rejection;
  cause: string;
}

interface CachedStop {
  sighting: Sighting;
  wireIds: WireId[];
}

export type StopVerdict = { sighting: Sighting } & (
  | Rejected
  | { outcome: 'accepted'; t: number; signature: Signature; ahead: boolean; overCap: boolean }
  | { outcome: 'replay' | 'corroborated'; original: Sighting }
);

export type ResumeVerdict = { sighting: Sighting } & (
  | Rejected
  | { outcome: 'bad-proof' | 'over-cap'; cause: string }
  /** A relay is a peer passing on, once, an assertion that names it. */
  | { outcome: 'replay' | 'relay'; original: Sighting }
  | { outcome: 'proven'; proof: Proof }
);

export function sightingOf(message: Parsed): Sighting {
  return {
    key: message.key,
    issuer: clipped(message.body.peer_id, 128),
    t: finite(message.body.t),
    wireId: message.wireId,
    text:
      message.text.length > MAX_KEPT_TEXT ? Buffer.from(message.text).toString('utf8', 0, MAX_KEPT_TEXT) : message.text,
    receivedAt: Date.now(),
    arrivedAt: performance.now(),
  };
}

export class Receiver {
  readonly #limits: Limits;
  // Two instances, so that a flood of stops, which need no proof, cannot push out a resume's nonce.
  readonly #stops: ReplayCache<CachedStop>;
  readonly #resumes: ReplayCache<{ sighting: Sighting; senders: Set<string> }>;

  constructor(limits: Limits) {
    this.#limits = limits;
    // An entry must outlive the time in which its message would pass as fresh.
    const lifetimeMs = (limits.freshnessS + this.#stopLeadS) * 1000;
    this.#stops = new ReplayCache(limits.replayCacheMax, lifetimeMs);
    this.#resumes = new ReplayCache(limits.replayCacheMax, lifetimeMs);
  }

  /** A stop from a clock that runs fast is still a stop. */
  get #stopLeadS(): number {
    return Math.max(this.#limits.freshnessS, this.#limits.forwardSkewS);
  }

  /** The first stop seen with this `t`, while it is remembered. */
  stopAt(t: number | null): Sighting | undefined {
    return t === null ? undefined : this.#stops.get(t)?.sighting;
  }

  judgeStop(message: Parsed): StopVerdict {
    const sighting = sightingOf(message);
    const t = this.#screen(message, sighting, this.#stopLeadS);
    if (typeof t !== 'number') return { sighting, ...t };
    // Keyed on `t` alone, since a replayer can change any other field.
    const cached = this.#stops.get(t);
    if (cached) return { sighting, ...this.#judgeRepeat(sighting, cached) };
    const signature = signatureOf('stop', message);
    if (signature.state === 'valid') sighting.signedWith = signature.key;
    const kept = this.#stops.add(t, sighting.issuer, { sighting, wireIds: [sighting.wireId] });
    const ahead = t - sighting.receivedAt / 1000 > this.#limits.forwardSkewS;
    return { sighting, outcome: 'accepted', t, signature, ahead, overCap: !kept };
  }

  /** Says whether the proof is good and unused. Whether it lifts a given stop is for the holder of that stop. */
  judgeResume(message: Parsed, authority: ResumeAuthority): ResumeVerdict {
    const sighting = sightingOf(message);
    const screened = this.#screen(message, sighting, this.#limits.forwardSkewS);
    if (typeof screened !== 'number') return { sighting, ...screened };
    const proof = checkProof(message, authority);
    return typeof proof === 'string' ? { sighting, outcome: 'bad-proof', cause: proof } : this.spend(proof, sighting);
  }

  spend(proof: Proof, sighting: Sighting): ResumeVerdict {
    const untimely = this.#checkAge(proof.t, sighting, this.#limits.forwardSkewS);
    if (untimely) return { sighting, ...untimely };
    // An assertion does not cover its sender, so its nonce is spent for everyone.
    const spender = proof.scope ? '' : (sighting.wireId ?? sighting.issuer);
    const key = `${spender}/${clipped(proof.nonce, 128)}`;
    const cached = this.#resumes.get(key);
    if (cached) {
      const relay = proof.scope?.targets.includes(sighting.issuer) === true && !cached.senders.has(sighting.issuer);
      if (relay) cached.senders.add(sighting.issuer);
      return { sighting, outcome: relay ? 'relay' : 'replay', original: cached.sighting };
    }
    if (!this.#resumes.add(key, spender, { sighting, senders: new Set([sighting.issuer]) })) {
      return { sighting, outcome: 'over-cap', cause: 'its issuer has sent more resumes than can be remembered' };
    }
    return { sighting, outcome: 'proven', proof };
  }

  #judgeRepeat(
    sighting: Sighting,
    { sighting: original, wireIds }: CachedStop,
  ): { outcome: 'replay' | 'corroborated'; original: Sighting } {
    const corroborates =
      Boolean(sighting.wireId && original.wireId) &&
      sighting.arrivedAt - original.arrivedAt < CORROBORATION_MS &&
      wireIds.length < MAX_SENDERS_KEPT &&
      !wireIds.includes(sighting.wireId);
    if (corroborates) wireIds.push(sighting.wireId);
    return { outcome: corroborates ? 'corroborated' : 'replay', original };
  }

  /** The checks that stops and resumes share. Returns the envelope's time if it passes. */
  #screen({ body, wireId }: Parsed, sighting: Sighting, leadS: number): number | Rejected {
    const claimed = body.source_zid ?? null;
    if (wireId !== undefined && claimed !== wireId) {
      const named = claimed === null ? 'no Zenoh id' : `Zenoh id ${clipped(claimed, 40) || '(not text)'}`;
      return { outcome: 'source-mismatch', cause: `it names ${named} but came from ${wireId ?? 'none'}` };
    }
    if (sighting.t === null) return { outcome: 'malformed', cause: 'its time is not a number' };
    const untimely = this.#checkAge(sighting.t, sighting, leadS);
    if (untimely) return untimely;
    return sighting.issuer === '' ? { outcome: 'malformed', cause: 'it names no issuer' } : sighting.t;
  }

  #checkAge(t: number, sighting: Sighting, leadS: number): Rejected | null {
    const ageS = sighting.receivedAt / 1000 - t;
    if (-ageS > leadS) return { outcome: 'future', cause: `its time is ${(-ageS).toFixed(1)} s ahead of this clock` };
    if (ageS > this.#limits.freshnessS) return { outcome: 'stale', cause: `it is ${ageS.toFixed(1)} s old` };
    return null;
  }
}

/**
 * When a stop happened, for ordering it against a proof. A claimed time in the future is not believed, or it would
 * keep every resume out until that time came.
 */
export function stopMoment(sighting: Sighting): number {
  return Math.min((sighting.t ?? Infinity) * 1000, sighting.receivedAt);
}
