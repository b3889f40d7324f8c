/** One peer's stop: what it answered, and what that and its telemetry allow us to say. */
import { LOCKOUT_ERROR } from '../../mesh/command-desk.ts';
import { clipped, finite, objectIn, type Body } from '../../mesh/messages.ts';
import type { PeerStop, StopState } from '../../shared/fleet.ts';
import { TELEMETRY_SILENT_MS, type Heard, type Peer } from '../fleet/peer.ts';

/** How long silence reads as "requested". */
const ANSWER_MS = 1000;
/** A peer must have been heard this long before we conclude that it has no telemetry. */
const FIRST_TELEMETRY_MS = 350;
/** Stillness counts only if it goes on this long after the acknowledgement. */
const STILL_AFTER_ACK_MS = 200;
/** Past the braking time, how long we go on waiting for evidence before we say what we have. */
const EVIDENCE_MS = 1500;

const PROBE_FIRST_MS = 700;

interface Finding {
  state: StopState;
  detail: string;
  /** Evidence may yet change this, so it is too early to call it either way. */
  pending?: boolean;
  /** Acknowledged, and nothing speaks against it. */
  sound?: boolean;
}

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
  #firstAcknowledgedAt: number | null = null;

  constructor(scope: PeerStop['scope'], pressedAt: number, startedAt: number) {
    this.scope = scope;
    this.pressedAt = pressedAt;
    this.startedAt = this.stopDueAt = this.lockDueAt = startedAt;
    const timings = { acknowledgedMs: null, stoppedMs: null, lockedMs: null };
    this.view = { scope, state: 'requested', detail: '', ...timings, useHardwareStop: false };
  }

  get answered(): boolean {
    return this.acknowledgement !== null || this.refusal !== null;
  }

  /** For a peer whose lockout is probably somebody else's doing: gives a probe time to show that first. */
  deferLock(now: number): void {
    this.lockDueAt = now + PROBE_FIRST_MS;
    this.locksSent = Math.max(1, this.locksSent);
  }

  /** Returns whether the reply told us something new. The answer to the latest stop decides. */
  takeReply(reply: Body, turnSentAt: number, now: number): boolean {
    if (turnSentAt < Math.max(this.pressedAt, this.#answeredTurnAt)) return false;
    const refusal = refusalIn(reply);
    // Before 0.5.2 a locked peer refuses `stop` unheard, which takes nothing from an earlier acknowledgement.
    if (refusal === LOCKED_REFUSAL && this.answered) return false;
    this.#answeredTurnAt = turnSentAt;
    const news = !this.answered || refusal !== this.refusal;
    this.refusal = refusal;
    this.acknowledgement = refusal
      ? null
      : (this.acknowledgement ?? { heardAt: now, claimedAt: finite(reply.timestamp) });
    if (!refusal) this.#firstAcknowledgedAt ??= now;
    return news;
  }

  /** Judges afresh from the evidence. Nothing latches: a peer that moves again is no longer stopped. */
  assess(peer: Peer, brakingMs: number, now: number): void {
    const { state, detail, pending = false, sound = false } = this.#find(peer, brakingMs, now);
    this.pending = pending;
    this.sound = sound;
    this.stoppedAt = state === 'stopped' ? (this.stoppedAt ?? now) : null;
    const since = (time: number | null | undefined): number | null =>
      time === null || time === undefined ? null : Math.max(0, Math.round(time - this.pressedAt));
    const view: PeerStop = {
      scope: this.scope,
      state,
      detail,
      acknowledgedMs: since(this.acknowledgement?.heardAt),
      stoppedMs: since(this.stoppedAt),
      lockedMs: since(peer.lockout === 'locked' ? this.lockedAt : null),
      useHardwareStop: !pending && !sound,
    };
    const held = this.view;
    if ((Object.keys(view) as (keyof PeerStop)[]).some((field) => view[field] !== held[field])) this.view = view;
  }

  #find(peer: Peer, brakingMs: number, now: number): Finding {
    if (peer.liveness === 'unknown') {
      return this.sent
        ? { state: 'no-answer', detail: 'The link is down, so its state is unknown' }
        : { state: 'not-sent', detail: 'The link is down; it is sent when the link returns' };
    }
    const brakingEndsAt = (this.#firstAcknowledgedAt ?? this.startedAt) + brakingMs;
    const trackers = [...peer.trackers.values()];
    if (peer.isLive && trackers.some(({ verdict, movedAt }) => verdict === 'moving' && movedAt > brakingEndsAt)) {
      const said = this.refusal ?? (this.acknowledgement ? 'it acknowledged the stop' : 'it has not answered');
      return { state: 'still-moving', detail: `Still moving; ${said}` };
    }
    if (this.refusal !== null) return { state: 'refused', detail: capitalised(this.refusal) };
    const acknowledgement = this.acknowledgement;
    if (!acknowledgement) {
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
    return weighEvidence(peer, acknowledgement, brakingEndsAt, now);
  }
}

function weighEvidence(peer: Peer, acknowledgement: Heard, brakingEndsAt: number, now: number): Finding {
  const waiting = now < brakingEndsAt + EVIDENCE_MS;
  const acknowledged = (detail: string, soundInTheEnd: boolean): Finding => ({
    state: 'acknowledged',
    detail,
    pending: waiting,
    sound: !waiting && soundInTheEnd,
  });
  const reports = [peer.published, peer.answered].flatMap((report) => report ?? []);
  const running = reports.filter(({ activity }) => activity === 'running');
  if (running.some(({ heardAt }) => heardAt > brakingEndsAt)) {
    return { state: 'still-running', detail: 'It acknowledged, but still reports a running task' };
  }

  const trackers = [...peer.trackers.values()];
  const current = trackers.filter(({ heardAt }) => now - heardAt < TELEMETRY_SILENT_MS);
  if (current.some(({ verdict }) => verdict === 'moving')) {
    return { state: 'acknowledged', detail: 'Coming to rest', pending: true };
  }
  if (
    trackers.some(({ verdict, movedAt }) => verdict === 'moving' || (verdict === 'settling' && movedAt > -Infinity))
  ) {
    return acknowledged('It was moving when its telemetry was last read', false);
  }
  // A task that was running before the stop counts against it until the peer says otherwise.
  const idle = reports.some((report) => report.activity === 'idle' && follows(report, acknowledgement, 0));
  if (running.some((report) => follows(report, acknowledgement, 0)) || (running.length > 0 && !idle)) {
    return acknowledged('Its task has not been seen to end', false);
  }
  const atRest = current.every(
    (tracker) => tracker.verdict !== 'settling' && follows(tracker, acknowledgement, STILL_AFTER_ACK_MS),
  );
  if (!atRest || now - peer.presentSince < FIRST_TELEMETRY_MS) return acknowledged('Checking that it is still', false);

  const still = peer.motion(now) === 'still';
  if (still || idle) {
    const detail = still ? (idle ? 'Idle and still' : 'Still') : 'Idle; motion unverified';
    return { state: 'stopped', detail, sound: true };
  }
  const detail = 'It reports neither status nor motion; motion unverified';
  // Once it has answered `status` with nothing useful, there is nothing more to wait for.
  return peer.answered && follows(peer.answered, acknowledgement, 0)
    ? { state: 'acknowledged', detail, sound: true }
    : acknowledged(detail, true);
}

/** Later by our clock and by the peer's, so that a message delayed or sent again is not taken for fresh. */
export function follows(evidence: Heard, earlier: Heard, byMs: number): boolean {
  if (evidence.heardAt < earlier.heardAt + byMs) return false;
  return (
    evidence.claimedAt === null || earlier.claimedAt === null || evidence.claimedAt >= earlier.claimedAt + byMs / 1000
  );
}

const LOCKED_REFUSAL = 'locked before it acknowledged, and now refuses the stop';

/** Null only for a reply that plainly says the stop worked. */
export function refusalIn(reply: Body): string | null {
  if (reply.type === 'error' && reply.error === LOCKOUT_ERROR) return LOCKED_REFUSAL;
  const result = objectIn(reply.result);
  const blocks = Array.isArray(result.content) ? result.content.map(objectIn) : [];
  const facts = objectIn(blocks.find(({ json }) => json !== undefined)?.json);
  const notStopped = Array.isArray(result.not_stopped) ? result.not_stopped.length > 0 : Boolean(result.not_stopped);
  const failed = result.ok === false || result.status === 'error' || Boolean(result.error) || notStopped;
  if (reply.type === 'error' || failed || result.stopped === false || facts.stopped === false) {
    const cause = clipped(reply.error) || clipped(result.error) || clipped(blocks[0]?.text) || clipped(facts.reason);
    return `it could not stop${cause ? `: ${cause}` : ''}`;
  }
  const agreed =
    result.ok === true || (result.ok === undefined && ['success', 'stopped'].includes(clipped(result.status)));
  return reply.type === 'response' && agreed ? null : 'its answer does not say that it stopped';
}

function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
