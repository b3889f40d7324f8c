/** One peer's stop: what it answered, and what that and its telemetry allow us to say. */
import { finite, type Body } from '../../mesh/messages.ts';
import type { PeerStop } from '../../shared/fleet.ts';
import type { Heard, Peer } from '../fleet/peer.ts';
import { weighEvidence, type Finding } from './stop-evidence.ts';
import { LOCKED_REFUSAL, refusalIn } from './stop-reply.ts';

/** How long silence reads as "requested". */
const ANSWER_MS = 1000;
/** Past the braking time, how long we go on waiting for evidence before we say what we have. */
const EVIDENCE_MS = 1500;

const PROBE_FIRST_MS = 700;
/** Time for the broadcast that follows every lockout to be answered, before the peer is asked on its own. */
const STOP_AFTER_LOCK_MS = 150;

export class StopAttempt {
  readonly scope: PeerStop['scope'];
  /** The press. Timings count from it, and only answers to commands sent since then count at all. */
  readonly pressedAt: number;
  /** Later than the press for a peer that arrived after it. */
  readonly startedAt: number;
  sent = false;
  acknowledgement: Heard | null = null;
  refusal: string | null = null;
  lockedAt: number | null = null;
  stoppedAt: number | null = null;
  pending = true;
  sound = false;
  view: PeerStop;

  /** The enforcer's bookkeeping: when each kind of send is next due for this peer, and how many have gone. */
  stopDueAt: number;
  lockDueAt: number;
  statusDueAt = 0;
  locksSent = 0;
  statusesSent = 0;

  #answeredTurnAt = -Infinity;
  #brakingFrom: number | null = null;
  /** "Use the hardware stop" stays up until evidence takes it down. Pressing again is not evidence. */
  #warned = false;

  constructor(scope: PeerStop['scope'], pressedAt: number, startedAt: number, previous: StopAttempt | null) {
    if (previous) this.#warned = previous.#warned;
    if (previous?.view.state.startsWith('still-')) this.#brakingFrom = previous.#brakingFrom ?? previous.startedAt;
    this.scope = scope;
    this.pressedAt = pressedAt;
    this.startedAt = this.stopDueAt = this.lockDueAt = startedAt;
    const timings = { acknowledgedMs: null, stoppedMs: null, lockedMs: null };
    this.view = { scope, state: 'requested', detail: '', ...timings, useHardwareStop: this.#warned };
  }

  get answered(): boolean {
    return this.acknowledgement !== null || this.refusal !== null;
  }

  /** Work may have been started between its stop and its lockout, so it must answer one more. */
  get awaitsStopAfterLock(): boolean {
    return this.lockedAt !== null && this.lockedAt > this.startedAt && this.#answeredTurnAt < this.lockedAt;
  }

  /** What evidence must come after: the acknowledgement or the lockout, whichever was later. */
  get settledAt(): Heard | null {
    const { acknowledgement, lockedAt } = this;
    if (!acknowledgement || lockedAt === null || lockedAt <= acknowledgement.heardAt) return acknowledgement;
    return { heardAt: lockedAt, claimedAt: acknowledgement.claimedAt };
  }

  noteLocked(now: number): void {
    this.lockedAt = now;
    this.stopDueAt = now + STOP_AFTER_LOCK_MS;
    this.statusDueAt = this.statusesSent = 0;
  }

  /** For a peer whose lockout is probably somebody else's doing: gives a probe time to show that first. */
  deferLock(now: number): void {
    this.lockDueAt = now + PROBE_FIRST_MS;
    this.locksSent = Math.max(1, this.locksSent);
  }

  /** Returns whether the reply told us something new. The answer to the latest stop decides. */
  takeReply(reply: Body, turnSentAt: number, now: number): boolean {
    if (turnSentAt < Math.max(this.pressedAt, this.#answeredTurnAt)) return false;
    this.#answeredTurnAt = turnSentAt;
    const refusal = refusalIn(reply);
    // Before 0.5.2 a locked peer refuses `stop` unheard, which takes nothing from an earlier acknowledgement.
    if (refusal === LOCKED_REFUSAL && this.answered) return false;
    const news = !this.answered || refusal !== this.refusal;
    this.refusal = refusal;
    this.acknowledgement = refusal
      ? null
      : (this.acknowledgement ?? { heardAt: now, claimedAt: finite(reply.timestamp) });
    if (!refusal) this.#brakingFrom ??= now;
    return news;
  }

  /** Judges afresh from the evidence. Nothing latches: a peer that moves again is no longer stopped. */
  assess(peer: Peer, brakingMs: number, now: number): void {
    const { state, detail, pending = false, sound = false } = this.#find(peer, brakingMs, now);
    this.pending = pending;
    this.sound = sound;
    this.#warned = !sound && (this.#warned || (!pending && state !== 'not-sent'));
    this.stoppedAt = state === 'stopped' ? (this.stoppedAt ?? now) : null;
    const acknowledgedMs = this.#msTo(this.acknowledgement?.heardAt ?? null);
    const stoppedMs = this.#msTo(this.stoppedAt);
    const lockedMs = this.#msTo(peer.lockout === 'locked' ? this.lockedAt : null);
    const useHardwareStop = this.#warned || state === 'not-sent';
    const held = this.view;
    const same =
      held.state === state &&
      held.detail === detail &&
      held.acknowledgedMs === acknowledgedMs &&
      held.stoppedMs === stoppedMs &&
      held.lockedMs === lockedMs &&
      held.useHardwareStop === useHardwareStop;
    // Replaced only when it changes, which is how a screen's row is known to have.
    if (!same) this.view = { scope: this.scope, state, detail, acknowledgedMs, stoppedMs, lockedMs, useHardwareStop };
  }

  #msTo(time: number | null): number | null {
    return time === null ? null : Math.max(0, Math.round(time - this.pressedAt));
  }

  #find(peer: Peer, brakingMs: number, now: number): Finding {
    if (peer.liveness === 'unknown') {
      return this.sent
        ? { state: 'no-answer', detail: 'The link is down, so its state is unknown' }
        : {
            state: 'not-sent',
            detail: `The link is down${this.scope === 'fleet' ? '; it is sent when the link returns' : ''}`,
          };
    }
    const brakingEndsAt = (this.#brakingFrom ?? this.startedAt) + brakingMs;
    const trackers = [...peer.trackers.values()];
    if (peer.isLive && trackers.some(({ verdict, movedAt }) => verdict === 'moving' && movedAt > brakingEndsAt)) {
      const said = this.refusal ?? (this.acknowledgement ? 'it acknowledged the stop' : 'it has not answered');
      return { state: 'still-moving', detail: `Still moving; ${said}` };
    }
    if (this.refusal !== null) return { state: 'refused', detail: capitalised(this.refusal) };
    const { settledAt } = this;
    if (!settledAt) {
      if (now - this.startedAt < ANSWER_MS)
        return { state: 'requested', detail: 'Waiting for its answer', pending: true };
      return {
        state: 'no-answer',
        detail: peer.lockout === 'locked' ? 'Locked, but it never acknowledged' : 'No answer',
      };
    }
    if (!peer.isLive) return { state: 'no-answer', detail: 'It acknowledged, but has since gone silent' };
    if (now < peer.contestedUntil) {
      return { state: 'acknowledged', detail: 'Two peers use this id, and only one of them may have stopped' };
    }
    const waiting = now < Math.max(brakingEndsAt, settledAt.heardAt) + EVIDENCE_MS;
    const finding = weighEvidence(peer, settledAt, brakingEndsAt, waiting, now);
    if (finding.sound && now < peer.doubtedUntil)
      return { state: 'acknowledged', detail: 'Checking that only one peer uses this id', pending: true };
    if (!finding.sound || !this.awaitsStopAfterLock) return finding;
    return { state: 'acknowledged', detail: 'Locked, but it has not answered a stop since', pending: waiting };
  }
}

function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
