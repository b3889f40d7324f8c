/** Turns verdicts on safety messages, ours and the peers' own, into alarms with their evidence. */
import { LRUCache } from 'lru-cache';
import { clipped, finite, objectIn, type Message } from '../../mesh/messages.ts';
import type { Rejection, Sighting, StopVerdict } from '../../mesh/receiver.ts';
import type { AlarmKind, Evidence } from '../../shared/alarms.ts';
import type { Severity } from '../../shared/history.ts';
import type { AlarmBoard } from '../alarms/board.ts';
import type { SafetyContext } from './context.ts';
import { claimedMs, recordOf } from './sighting-record.ts';

/** Separate stops this close together are taken to be about the same thing. */
const CORROBORATION_MS = 30_000;
/** A locked peer refuses each part of a valid resume that does not name it, which is no cause for alarm. */
const AFTER_VALID_RESUME_MS = 5000;
const MAX_WAITING_EVENTS = 4096;

const KIND_OF_REJECTION: Record<Rejection | 'bad-proof' | 'over-cap', AlarmKind | null> = {
  'source-mismatch': 'source-mismatch',
  stale: 'stale-message',
  future: 'future-message',
  'bad-proof': 'resume-bad-proof',
  'over-cap': 'issuer-flood',
  malformed: null,
};

/** On the wire every event says `info`, so its weight comes from its type. */
const EVENTS = new Map<string, { severity: Severity; says: string; kind?: AlarmKind }>([
  ['emergency_stop', { severity: 'critical', says: 'issued an emergency stop' }],
  ['remote_estop_engaged', { severity: 'critical', says: 'engaged its lockout' }],
  ['remote_estop_redundant', { severity: 'info', says: 'was locked already' }],
  ['remote_resume_applied', { severity: 'info', says: 'lifted its lockout' }],
  ['remote_resume_redundant', { severity: 'info', says: 'was not locked' }],
  ['resume_ok', { severity: 'info', says: 'accepted a resume' }],
  ['estop_corroborated', { severity: 'info', says: 'saw one stop from two Zenoh ids', kind: 'corroborated-claimed' }],
  ['estop_replay_rejected', { severity: 'warning', says: 'refused a replayed stop', kind: 'stop-replay' }],
  ['estop_clock_skew', { severity: 'warning', says: 'took a stop dated ahead of its clock', kind: 'future-message' }],
  ['estop_per_issuer_cap_exceeded', { severity: 'warning', says: 'is being flooded with stops', kind: 'issuer-flood' }],
  [
    'resume_per_issuer_cap_exceeded',
    { severity: 'warning', says: 'is being flooded with resumes', kind: 'issuer-flood' },
  ],
  ['resume_replay_rejected', { severity: 'warning', says: 'refused a replayed resume', kind: 'resume-replay' }],
  ['resume_denied', { severity: 'warning', says: 'refused a resume', kind: 'resume-bad-proof' }],
]);

export class SafetyAlerts {
  readonly #context: SafetyContext;
  readonly #board: AlarmBoard;
  /** The alert that we raised for a stop with a given `t`, which the peers' events about it then join. */
  readonly #kindByTime = new LRUCache<number, AlarmKind>({ max: 1024 });
  #latestStop: Sighting | null = null;
  #latestVerified: Sighting | null = null;
  #validResumeAt = -Infinity;
  #resumeAlert: { kind: AlarmKind; at: number } | null = null;
  #waitingEvents: { peer: string; kind: AlarmKind; says: string; issuer: string; t: number | null; at: number }[] = [];

  constructor(context: SafetyContext, board: AlarmBoard) {
    this.#context = context;
    this.#board = board;
  }

  /** A first announcement of a stop. Repeats never come here. */
  noteStop(sighting: Sighting): void {
    const operator = this.#signerOf(sighting);
    const isSeparate = (first: Sighting | null): first is Sighting =>
      first !== null &&
      sighting.arrivedAt - first.arrivedAt < CORROBORATION_MS &&
      (sighting.signedWith ? first.signedWith !== sighting.signedWith : true);
    const corroborate = (kind: AlarmKind, first: Sighting, who: string): void => {
      this.#board.raise(kind, null, attributed(`${who}, ${gap(first, sighting)} apart.`, sighting), () => [
        evidence('First stop', first, this.#signerOf(first)),
        evidence('Second stop', sighting, operator),
      ]);
    };
    const verified = this.#latestVerified;
    const claimed = this.#latestStop;
    const firstOperator = verified && this.#signerOf(verified);
    if (operator !== null && firstOperator !== null && isSeparate(verified)) {
      corroborate('corroborated-verified', verified, `${firstOperator} and ${operator} each signed a stop`);
    } else if (isSeparate(claimed) && claimed.issuer !== sighting.issuer) {
      corroborate('corroborated-claimed', claimed, `${claimed.issuer} and ${sighting.issuer} each sent a stop`);
    }
    this.#latestStop = sighting;
    if (operator !== null) this.#latestVerified = sighting;
  }

  noteValidResume(): void {
    this.#validResumeAt = performance.now();
    this.#latestStop = this.#latestVerified = null;
  }

  noteAccepted({ sighting, ahead, overCap, t }: Extract<StopVerdict, { outcome: 'accepted' }>): void {
    const leadS = (t - sighting.receivedAt / 1000).toFixed(0);
    if (ahead)
      this.#raise(
        'future-message',
        sighting,
        `A stop from ${sighting.issuer} is dated ${leadS} s ahead. It was obeyed.`,
      );
    if (overCap)
      this.#raise(
        'issuer-flood',
        sighting,
        `${sighting.issuer} has sent more stops than can be remembered. Each is obeyed.`,
      );
  }

  repeatedStop(outcome: 'replay' | 'corroborated', repeat: Sighting, original: Sighting): void {
    const sender = repeat.wireId ? `Zenoh id ${repeat.wireId}` : 'no Zenoh id';
    const from = repeat.wireId === undefined ? '' : ` from ${sender},`;
    const cause = `The stop from ${original.issuer} came again ${gap(original, repeat)} later,${from} in the name of ${repeat.issuer}.`;
    this.#raise(outcome === 'replay' ? 'stop-replay' : 'corroborated-claimed', repeat, cause, original);
  }

  forgedStop(copy: Sighting, original: Sighting | undefined): void {
    const cause = original
      ? `A stop signed by ${this.#signerOf(original) ?? original.issuer} came again, ${original.text === copy.text ? 'unchanged' : 'with fields changed'}.`
      : `A stop from ${copy.issuer} carries a signature that does not match it.`;
    this.#raise('signed-stop-forgery', copy, cause, original);
  }

  replayedResume(repeat: Sighting, original: Sighting): void {
    this.#raise(
      'resume-replay',
      repeat,
      `The resume from ${original.issuer} came again with its used nonce.`,
      original,
    );
  }

  outdatedResume(sighting: Sighting): void {
    this.#raise(
      'resume-outdated',
      sighting,
      `A resume from ${sighting.issuer} has a valid proof, made before the latest stop.`,
    );
  }

  rejected(what: 'stop' | 'resume', outcome: keyof typeof KIND_OF_REJECTION, why: string, sighting: Sighting): void {
    const kind = KIND_OF_REJECTION[outcome];
    const cause = `A ${what} from ${sighting.issuer || 'nobody'} was refused: ${why}.`;
    if (kind) this.#raise(kind, sighting, cause);
    else this.#record('malformed', sighting, cause);
  }

  contested(peer: string, [held, rival]: [Sighting, Sighting]): void {
    const rivals =
      !rival.wireId && !held.wireId
        ? 'Two senders'
        : `Zenoh ids ${held.wireId ?? '(none)'} and ${rival.wireId ?? '(none)'}`;
    const cause = attributed(`${rivals} both claim to be ${peer}.`, rival);
    this.#board.raise('identity-conflict', peer, cause, () => [
      evidence('One claim', held, null),
      evidence('The other', rival, null),
    ]);
  }

  takeEvent({ peer, body, text, wireId }: Message<'event'>): void {
    const type = clipped(body.type, 80);
    const { severity, says, kind } = EVENTS.get(type) ?? {
      severity: 'warning',
      says: `reported ${type || 'an event'}`,
    };
    const claimedAt = claimedMs(finite(body.t)) ?? undefined;
    const raw = Buffer.from(text.slice(0, 4096));
    const group = `safety.event/${peer}/${EVENTS.has(type) ? type : ''}`;
    const summary = `${peer} ${says}`;
    this.#context.history.recordSample(group, {
      kind: 'safety.event',
      severity,
      summary,
      peer,
      raw,
      wireId: wireId ?? undefined,
      claimedAt,
      detail: { type },
    });
    if (!kind || this.#waitingEvents.length >= MAX_WAITING_EVENTS) return;
    const { issuer, issuer_t: t } = objectIn(body.payload);
    this.#waitingEvents.push({ peer, kind, says, issuer: clipped(issuer, 128), t: finite(t), at: performance.now() });
  }

  /** Events wait a moment, since a peer's report can reach us before the message that it is about. */
  mergeEvents(now: number): void {
    const ready = this.#waitingEvents.filter(({ at }) => now - at >= 100);
    this.#waitingEvents = this.#waitingEvents.slice(ready.length);
    for (const { peer, kind, says, issuer, t, at } of ready) {
      if (kind === 'resume-bad-proof' && Math.abs(at - this.#validResumeAt) < AFTER_VALID_RESUME_MS) continue;
      const ours =
        kind === 'stop-replay' || kind === 'corroborated-claimed' ? this.#kindByTime.get(t ?? NaN) : undefined;
      const merged = ours ?? (kind === 'resume-bad-proof' ? this.#latestResumeAlert(now) : null) ?? kind;
      this.#board.report(merged, issuer || null, peer, `${peer} ${says}.`);
    }
  }

  /** A peer's denial does not say why, so it joins whatever we have just found wrong with a resume. */
  #latestResumeAlert(now: number): AlarmKind | null {
    return this.#resumeAlert && now - this.#resumeAlert.at < 2000 ? this.#resumeAlert.kind : null;
  }

  #raise(kind: AlarmKind, sighting: Sighting, seen: string, original?: Sighting): void {
    const cause = attributed(seen, sighting);
    if (kind.startsWith('resume')) this.#resumeAlert = { kind, at: sighting.arrivedAt };
    else if (original && sighting.t !== null) this.#kindByTime.set(sighting.t, kind);
    this.#board.raise(kind, kind === 'corroborated-claimed' ? null : sighting.issuer || null, cause, () =>
      original
        ? [evidence('Original', original, this.#signerOf(original)), evidence('Repeat', sighting, null)]
        : [evidence('Message', sighting, null)],
    );
    this.#record(kind, sighting, cause);
  }

  #record(cause: string, sighting: Sighting, summary: string): void {
    const record = {
      ...recordOf(sighting),
      kind: 'safety.rejected',
      severity: 'warning',
      summary,
      detail: { cause },
    } as const;
    this.#context.history.recordSample(`safety.rejected/${cause}`, record);
  }

  #signerOf({ signedWith }: Sighting): string | null {
    return this.#context.credentials.operatorOf(signedWith ?? null);
  }
}

function attributed(cause: string, { wireId }: Sighting): string {
  return wireId === undefined ? `${cause} This is unattributed: a gateway does not show Zenoh ids.` : cause;
}

function evidence(label: string, sighting: Sighting, signedBy: string | null): Evidence {
  const { key, issuer, wireId = 'unattributed', t, receivedAt, text: payload } = sighting;
  return { label, key, issuer: issuer || null, wireId, claimedAt: claimedMs(t), receivedAt, signedBy, payload };
}

function gap(first: Sighting, second: Sighting): string {
  const ms = second.arrivedAt - first.arrivedAt;
  return ms < 1000 ? `${ms.toFixed(0)} ms` : `${(ms / 1000).toFixed(1)} s`;
}
