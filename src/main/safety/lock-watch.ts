/** Finds out which peers are locked. The protocol has no way to ask, so this reads events and sends probes. */
import { LRUCache } from 'lru-cache';
import { LOCKOUT_ERROR } from '../../mesh/command-desk.ts';
import { isHexId } from '../../mesh/ids.ts';
import { finite, objectIn, type Body, type Message } from '../../mesh/messages.ts';
import type { Peer } from '../fleet/peer.ts';
import type { Turn } from './commander.ts';
import type { SafetyContext } from './context.ts';

/** Each probe costs every locked peer a line in its own log, so a silent peer is asked only a few times. */
const RETRY_MS = [150, 400, 1000, 3000];
/** Outside a stop nobody is waiting, and one probe can serve all the peers that arrive together. */
const IDLE_GAP_MS = 500;
const RECHECK_MS = 400;

const LOCK_EVENTS = new Set(['remote_estop_engaged', 'remote_estop_redundant', 'emergency_stop']);
const UNLOCK_EVENTS = new Set(['remote_resume_applied', 'resume_ok']);

export interface LockEvents {
  onLocked(peer: Peer): void;
  /** `sameProcess` means that it was seen locked and has not restarted since, so somebody resumed it. */
  onUnlocked(peer: Peer, sameProcess: boolean): void;
}

export class LockWatch {
  readonly #context: SafetyContext;
  readonly #events: LockEvents;
  /** Our own lockout envelopes: when each `t` was sent. */
  readonly #sentLocks = new LRUCache<number, number>({ max: 64 });
  /** Peers whose lockout is in doubt: since when, and how often they have been asked. */
  readonly #doubts = new Map<Peer, { since: number; asked: number }>();
  #probedAt = -Infinity;
  #recheckAt = Infinity;
  #newEpoch: string | null = null;

  constructor(context: SafetyContext, events: LockEvents) {
    this.#context = context;
    this.#events = events;
  }

  noteLockSent(t: number, sentAt: number): void {
    this.#sentLocks.set(t, sentAt);
  }

  /** A peer takes the epoch of the first lockout it hears. Its event says which, but an ACL may hide events. */
  noteEpoch(epoch: string): void {
    this.#newEpoch ??= epoch;
  }

  /** After a message that may have changed any lockout. However many come, they share one probe. */
  recheckSoon(): void {
    this.#recheckAt = Math.min(this.#recheckAt, performance.now() + RECHECK_MS);
    this.#context.wake(RECHECK_MS);
  }

  doubt(peer: Peer): void {
    this.#doubts.set(peer, { since: performance.now(), asked: 0 });
    this.#context.wake();
  }

  doubtAll(): void {
    for (const peer of this.#context.peers.values()) this.doubt(peer);
  }

  /** Asks now, whoever is known, for the operator or for a resume. */
  probe(): void {
    const { scheduler, commander } = this.#context;
    scheduler.request('broadcast', 'lock-probe', () => {
      this.#probedAt = commander.send('features', null).sentAt;
      for (const doubt of this.#doubts.values()) doubt.asked++;
    });
  }

  step(urgent: boolean, now: number): void {
    if (this.#newEpoch !== null) {
      for (const peer of this.#context.peers.values()) if (peer.isLive) peer.epoch ??= this.#newEpoch;
      this.#newEpoch = null;
    }
    if (now >= this.#recheckAt) {
      this.#recheckAt = Infinity;
      this.doubtAll();
    }
    let waitMs = Infinity;
    for (const [peer, { asked }] of this.#doubts) {
      if (!peer.isLive || asked > RETRY_MS.length) this.#doubts.delete(peer);
      else waitMs = Math.min(waitMs, RETRY_MS[asked - 1] ?? 0);
    }
    const dueInMs = this.#probedAt + (urgent ? waitMs : Math.max(waitMs, IDLE_GAP_MS)) - now;
    if (waitMs === Infinity) return;
    if (dueInMs > 0) this.#context.wake(dueInMs);
    else this.probe();
  }

  takeReply(peer: Peer, turn: Turn, reply: Body): void {
    const refused = reply.type === 'error' && reply.error === LOCKOUT_ERROR;
    if (turn.action !== 'features' && !refused) return;
    // A handler that threw was still reached, which the lockout would not have allowed.
    if (!refused && reply.type !== 'response' && reply.error !== 'dispatch error') return;
    if (turn.sentAt >= (this.#doubts.get(peer)?.since ?? Infinity)) this.#doubts.delete(peer);
    this.#conclude(peer, refused, turn.sentAt);
  }

  /** Anyone can publish an event, so one counts only if it answers a lockout of ours. The rest prompt a probe. */
  takeEvent(peer: Peer, { body }: Message<'event'>): void {
    const { issuer_t: t, lockout_epoch: epoch } = objectIn(body.payload);
    const type = typeof body.type === 'string' ? body.type : '';
    if (LOCK_EVENTS.has(type)) {
      if (isHexId(epoch)) peer.epoch = epoch;
      const sentAt = this.#sentLocks.peek(finite(t) ?? NaN);
      if (sentAt !== undefined) this.#conclude(peer, true, sentAt);
      else if (peer.lockout !== 'locked') this.doubt(peer);
    } else if (UNLOCK_EVENTS.has(type) && peer.lockout !== 'unlocked') {
      peer.lockout = 'unknown';
      peer.lockoutAsOf = performance.now();
      // It must not be locked again before the probe has shown whether somebody resumed it.
      peer.stop?.deferLock(peer.lockoutAsOf);
      this.doubt(peer);
    }
  }

  /** Evidence is ordered by when its cause was sent, since answers overtake each other. */
  #conclude(peer: Peer, locked: boolean, asOf: number): void {
    if (asOf < peer.lockoutAsOf) return;
    const changed = peer.lockout !== (locked ? 'locked' : 'unlocked');
    peer.lockout = locked ? 'locked' : 'unlocked';
    peer.lockoutAsOf = asOf;
    if (locked) {
      peer.lockedProcess = peer.process;
      if (changed) this.#events.onLocked(peer);
    } else {
      peer.epoch = null;
      if (changed) this.#events.onUnlocked(peer, peer.lockedProcess === peer.process);
    }
    this.#context.wake();
  }
}
