/** Watches one held peer: says when it needs another stop, and what may be said of it. */
import type { PeerHold } from '../../shared/roster.ts';
import type { WireId } from '../../mesh/link.ts';
import { STALE_MS, type Peer } from '../fleet/peer.ts';
import { StopAttempt } from '../safety/stop-attempt.ts';

const REPEAT_MS = { unanswered: 100, atWork: 500, slowest: 2000, silent: 5000 };
const STATUS_MS = 1000;
/** An answer to `status` says nothing of the present after this long. */
const STATUS_LIFE_MS = 5000;
/** Behind one hub, the stops for a group pass one at a time. */
const ANSWER_PATIENCE_MS = 3000;

export type Verdict = Pick<PeerHold, 'state' | 'detail'>;

export class Guard {
  readonly peer: Peer;
  /** Its own, so that neither a row's stop nor a fleet resume can end it. */
  attempt: StopAttempt;
  /** What it did while held, until it is seen at rest again. */
  breach: string | null = null;
  #wasAtRest = false;
  #underFleetStop = false;
  #fleetStopFailed = false;
  #seen: { presentSince: number; wireId: WireId; linkUpAt: number | null } | null = null;

  constructor(peer: Peer, now: number) {
    this.peer = peer;
    this.attempt = new StopAttempt('peer', now, now, null);
  }

  /** A fleet stop pursues every peer already. The hold then sends nothing, and reads that stop's evidence. */
  get #evidence(): StopAttempt {
    return this.peer.stop?.scope === 'fleet' && !this.#fleetStopFailed ? this.peer.stop : this.attempt;
  }

  /** A disputed stop pursues nobody, so the hold takes over from it as soon as the peer is at work. */
  noteDispute(disputed: boolean, now: number): void {
    this.#fleetStopFailed = disputed && (this.#fleetStopFailed || workOf(this.peer, now) !== null);
  }

  /** Returns a new breach, if there is one. */
  assess(locksItself: boolean, linkUpAt: number | null, brakingMs: number, now: number): string | null {
    const { peer } = this;
    const underFleetStop = this.#evidence !== this.attempt;
    const seen = this.#seen;
    const arrived = peer.isLive && seen?.presentSince !== peer.presentSince;
    const work = workOf(peer, now);
    let breach = this.#wasAtRest ? work : null;
    if (arrived && seen && !locksItself) {
      if (seen.wireId && seen.wireId !== peer.wireId) breach = 'restarted';
      else if (!peer.wireId && seen.linkUpAt === linkUpAt) breach = 'came back after a break, and may have restarted';
    }
    if (peer.isLive) this.#seen = { presentSince: peer.presentSince, wireId: peer.wireId, linkUpAt };
    if (breach !== null || arrived || underFleetStop !== this.#underFleetStop) {
      this.attempt = new StopAttempt('peer', now, now, null);
    }
    this.#underFleetStop = underFleetStop;
    if (breach !== null) [this.breach, this.#wasAtRest] = [breach, false];
    this.attempt.assess(peer, brakingMs, now);
    if (breach === null && work === null && this.#evidence.sound) [this.breach, this.#wasAtRest] = [null, true];
    return breach;
  }

  verdict(now: number): Verdict {
    const { peer, breach } = this;
    if (peer.liveness === 'unknown')
      return { state: 'unconfirmed', detail: 'The link is down, so nothing can stop it' };
    if (!peer.isLive) return { state: 'unconfirmed', detail: 'It is silent, and may be at work' };
    const { view, pending, sound, answered, startedAt } = this.#evidence;
    if (breach !== null) return { state: 'active', detail: `It ${breach}. ${view.detail}` };
    if (view.state.startsWith('still-')) return { state: 'active', detail: view.detail };
    if (pending || (!answered && now - startedAt < ANSWER_PATIENCE_MS))
      return { state: 'stopping', detail: view.detail };
    if (!sound || workOf(peer, now) !== null) return { state: 'unconfirmed', detail: view.detail };
    if (this.#isBlind(now))
      return { state: 'unverified', detail: 'It took the stop, but shows neither task nor motion' };
    return { state: view.state === 'stopped' ? 'held' : 'unverified', detail: view.detail };
  }

  /** What to send it now. One that cannot be seen to start is stopped again and again. */
  due(now: number): 'stop' | 'status' | null {
    const { peer, attempt } = this;
    if (this.#evidence !== attempt) return null;
    const wantsStop = !attempt.acknowledgement || (!attempt.pending && (!attempt.sound || this.#isBlind(now)));
    if (wantsStop && now >= attempt.stopDueAt) return 'stop';
    const wantsStatus = !this.#publishesTask(now) || peer.answered?.activity === 'running';
    return peer.isLive && attempt.acknowledgement && wantsStatus && now >= attempt.statusDueAt ? 'status' : null;
  }

  noteSent(action: 'stop' | 'status', now: number): void {
    const { attempt, peer } = this;
    attempt.sent = true;
    if (action === 'status') attempt.statusDueAt = now + STATUS_MS;
    else if (!peer.isLive) attempt.stopDueAt = now + REPEAT_MS.silent;
    else {
      const least = attempt.answered ? REPEAT_MS.atWork : REPEAT_MS.unanswered;
      attempt.stopDueAt = now + Math.min(REPEAT_MS.slowest, least + (now - attempt.startedAt) / 2);
    }
  }

  #publishesTask(now: number): boolean {
    return now - (this.peer.published?.heardAt ?? -Infinity) < STALE_MS;
  }

  #isBlind(now: number): boolean {
    const { answered } = this.peer;
    const answersIdle = answered?.activity === 'idle' && now - answered.heardAt < STATUS_LIFE_MS;
    // Under a fleet stop nobody renews its status, and its lockout is what keeps it idle.
    const locked = this.#evidence !== this.attempt && this.peer.lockout === 'locked';
    return !this.#publishesTask(now) && !answersIdle && !locked && this.peer.motion(now) !== 'still';
  }
}

export function workOf(peer: Peer, now: number): string | null {
  return peer.activity(now) === 'running' ? 'started a task' : peer.motion(now) === 'moving' ? 'moved' : null;
}
