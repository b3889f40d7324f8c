/**
 * Decides what to send until every peer is stopped and locked: `stop`, repeats to the silent, the lockout after a
 * short grace, `stop` again, and so on at a slowing pace for whoever is left.
 */
import { stopEnvelope } from '../../mesh/envelopes.ts';
import { ESTOP_KEY } from '../../mesh/keys.ts';
import type { Peer } from '../fleet/peer.ts';
import { SMALL_FLEET, type Turn } from './commander.ts';
import type { SafetyContext } from './context.ts';
import { lockoutClockOffsetS } from './fleet-clock.ts';
import type { LockWatch } from './lock-watch.ts';
import { StopAttempt } from './stop-attempt.ts';
import { follows } from './stop-evidence.ts';

/** Before 0.5.2 a locked peer refuses `stop`, so the silent get this long to answer before the lockout goes out. */
const GRACE = { leastMs: 100, msPerPeer: 0.3, mostMs: 500 };
const FIRST_REPEAT_MS = 25;
/** A new link goes on meeting peers for a while, and each must hear `stop` before it hears the lockout. */
const DISCOVERY_MS = 250;
const EAGER_MS = 1000;
const RENEW_STATUS_MS = 1000;
/** A peer's next presence says whether its task runs, and in a large fleet it comes as soon as an answer would. */
const NEXT_PRESENCE_MS = 600;
const SLOWEST = { stop: 2000, lock: 5000, status: 5000, lostStop: 5000, lostLock: 30_000, row: 10_000 };
/** Through a hub only the first of a batch passes its filter, but on direct links each peer gets its own. */
export const DIRECT_BATCH = 32;

type Pursued = Peer & { stop: StopAttempt };

export class Enforcer {
  readonly #context: SafetyContext;
  readonly #lockWatch: LockWatch;
  /** Our own press must be announced even if no peer is known, or every one is locked already. */
  #owesLockAt: number | null = null;
  #broadcast: Turn | null = null;
  #begunAt = -Infinity;
  #broadcastIsForSilent = false;
  #rotation = 0;

  constructor(context: SafetyContext, lockWatch: LockWatch) {
    this.#context = context;
    this.#lockWatch = lockWatch;
  }

  /** A large fleet's answers are still coming in after the least grace, and the lockout's would only delay them. */
  get #graceMs(): number {
    return Math.min(GRACE.mostMs, Math.max(GRACE.leastMs, this.#context.peers.size * GRACE.msPerPeer));
  }

  /** The press itself. Returns whether the peers' filters will have let it through. */
  broadcastNow(): boolean {
    return this.#context.scheduler.force('broadcast', () => {
      this.#broadcast = this.#context.commander.send('stop', null);
    });
  }

  /** `firstSend` says how the press went out, or is null if it has yet to. */
  beginFleet(pressedAt: number, own: boolean, firstSend: 'clear' | 'crowded' | null): void {
    const startedAt = firstSend ? pressedAt : performance.now();
    this.#begunAt = startedAt;
    this.#owesLockAt = own ? startedAt + this.#graceMs : null;
    for (const peer of this.#context.peers.values()) {
      if (own) {
        peer.lockout = 'unknown';
        peer.lockoutAsOf = startedAt;
        peer.lockedProcess = null;
      }
      peer.resume = null;
      const attempt = this.begin(peer, 'fleet', pressedAt, startedAt, !own && peer.lockout !== 'unlocked');
      attempt.sent = firstSend !== null && this.#context.linkUpAt !== null;
      if (firstSend === 'clear') attempt.stopDueAt = startedAt + FIRST_REPEAT_MS;
    }
    const doubtful = [...this.#context.peers.values()].some((peer) => mayHaveBeenResumed(peer, startedAt));
    const owed = firstSend === 'crowded' || (!firstSend && !doubtful);
    if (owed && this.#context.linkUpAt !== null) this.#requestBroadcast();
    if (!own) this.#lockWatch.doubtAll();
  }

  begin(peer: Peer, scope: 'fleet' | 'peer', pressedAt: number, startedAt: number, probeFirst: boolean): StopAttempt {
    const attempt = (peer.stop = new StopAttempt(scope, pressedAt, startedAt, peer.stop));
    attempt.lockDueAt = startedAt + this.#graceMs;
    if (peer.lockout === 'locked') attempt.lockedAt = startedAt;
    if (probeFirst) attempt.deferLock(startedAt);
    this.#context.wake();
    return attempt;
  }

  stopOne(peer: Peer): void {
    const now = performance.now();
    this.#context.scheduler.force('direct', () => this.#context.commander.send('stop', peer.id));
    // Under a fleet stop the row is already being followed, and its evidence stands.
    const attempt = peer.stop?.scope === 'fleet' ? peer.stop : this.begin(peer, 'peer', now, now, false);
    attempt.sent ||= this.#context.linkUpAt !== null;
    attempt.stopDueAt = now + FIRST_REPEAT_MS;
  }

  /** Sends nothing more for the fleet's stop. A peer that is still locked is still judged, unless `forget` is set. */
  halt(forget: boolean): void {
    const { scheduler, peers } = this.#context;
    this.#owesLockAt = null;
    scheduler.cancel('broadcast', 'stop');
    scheduler.cancel('direct', 'stop');
    scheduler.cancel('safety', 'lock');
    for (const peer of peers.values()) {
      if (peer.stop?.scope === 'fleet' && (forget || peer.lockout !== 'locked')) peer.stop = null;
    }
  }

  step(fleet: boolean, mayLock: boolean, linkUpAt: number, now: number): void {
    const pursued = [...this.#context.peers.values()].filter(
      (peer): peer is Pursued =>
        peer.stop?.scope === 'peer' || (fleet && peer.stop !== null && !mayHaveBeenResumed(peer, now)),
    );
    const discovering = fleet && now - linkUpAt < DISCOVERY_MS;
    if (discovering) {
      if (pursued.length === this.#context.peers.size) this.#requestBroadcast();
      this.#context.wake(FIRST_REPEAT_MS);
    }
    this.#repeatStops(pursued, now);
    if (fleet && mayLock && !discovering && this.#isLockDue(pursued, now)) {
      this.#context.scheduler.request('safety', 'lock', () => this.#sendLock());
    } else this.#context.scheduler.cancel('safety', 'lock');
    this.#askStatus(pursued, now);
  }

  #repeatStops(pursued: Pursued[], now: number): void {
    const { scheduler, commander } = this.#context;
    const wanting = pursued.filter(({ stop }) => needsStop(stop, now));
    const due = wanting.filter(({ stop }) => this.#isDue(stop.stopDueAt, now));
    // A repeat on the broadcast key makes every peer stop again, so it is kept for those who should be answering.
    const silent = wanting.some(
      ({ stop, isLive }) =>
        stop.scope === 'fleet' &&
        (!stop.answered || stop.awaitsStopAfterLock) &&
        (isLive || now - stop.startedAt < EAGER_MS),
    );
    if (!silent && this.#broadcastIsForSilent) scheduler.cancel('broadcast', 'stop');
    if (due.length === 0) {
      scheduler.cancel('direct', 'stop');
      return;
    }
    if (commander.isAnswering(now)) {
      this.#context.wake(10);
      return;
    }
    if (silent && this.#isDue(this.#nextBroadcastAt(now), now) && !scheduler.isWaiting('broadcast', 'stop')) {
      this.#requestBroadcast();
      this.#broadcastIsForSilent = true;
    }
    scheduler.request('direct', 'stop', () => {
      const left = stillPursued(due);
      const live = left.filter(({ isLive }) => isLive);
      const turn = this.#rotation++;
      const ordered = [
        ...rotated(live, turn),
        ...rotated(
          left.filter(({ isLive }) => !isLive),
          turn * DIRECT_BATCH,
        ),
      ];
      for (const { id } of ordered.slice(0, DIRECT_BATCH)) commander.send('stop', id);
      // Being at work again is also how a restart shows on a peer with no Zenoh id.
      if (live.some(({ wireId, stop }) => !wireId && stop.view.state.startsWith('still-')))
        this.#lockWatch.recheckSoon();
      const sentAt = performance.now();
      for (const { stop, liveness } of left) {
        stop.sent = true;
        const slowest = liveness === 'lost' ? SLOWEST.lostStop : SLOWEST.stop;
        stop.stopDueAt =
          sentAt + jittered(Math.min(slowest, (sentAt - stop.startedAt) / 2 + (stop.answered ? 500 : 0)));
      }
      this.#context.wake();
    });
  }

  /** Each broadcast brings an answer from every peer, so the larger the fleet, the slower the pace. */
  #nextBroadcastAt(now: number): number {
    const { commander, peers } = this.#context;
    if (!this.#broadcast) return now;
    // Between one repeat's answers and the next repeat, the lockout and the probes get their turn.
    const from = this.#broadcastIsForSilent ? commander.heldBackUntil(this.#broadcast) : this.#broadcast.sentAt;
    return from + Math.min(SLOWEST.stop, (now - this.#begunAt) / 4) + peers.size / 4;
  }

  #requestBroadcast(): void {
    this.#broadcastIsForSilent = false;
    this.#context.scheduler.request('broadcast', 'stop', () => {
      this.#broadcast = this.#context.commander.send('stop', null);
      for (const { stop } of this.#context.peers.values()) if (stop) stop.sent = true;
    });
  }

  #isLockDue(pursued: Pursued[], now: number): boolean {
    // A lockout brings an event and a stop's answer from every peer. Only its repeats wait for those to come in.
    if (this.#owesLockAt === null && this.#context.commander.isAnswering(now)) return false;
    const unlocked = pursued.filter(({ stop, lockout }) => stop.scope === 'fleet' && lockout !== 'locked');
    const graceEndsAt = unlocked
      .filter(({ stop, liveness }) => !stop.answered && liveness !== 'lost')
      .reduce((latest, { stop }) => Math.max(latest, stop.startedAt + this.#graceMs), -Infinity);
    let dueAt = this.#owesLockAt ?? Infinity;
    for (const { stop } of unlocked) {
      dueAt = Math.min(dueAt, stop.locksSent === 0 && stop.answered && graceEndsAt <= now ? now : stop.lockDueAt);
    }
    // A newcomer's grace holds the lockout back, but a stream of newcomers cannot do so for long.
    return this.#isDue(graceEndsAt > now ? Math.max(dueAt, Math.min(graceEndsAt, dueAt + this.#graceMs)) : dueAt, now);
  }

  #sendLock(): void {
    const { latch, link, credentials, consoleId, peers, history, settings } = this.#context;
    const stop = latch.stops.findLast(({ delivered }) => !delivered) ?? latch.latest;
    if (!stop) return;
    const repeat = stop.delivered;
    const acknowledged = [...peers.values()].filter((peer) => peer.stop?.acknowledgement).length;
    const issuer = { id: consoleId, wireId: link.wireId, signer: credentials.signer };
    const clockOffsetS = lockoutClockOffsetS([...peers.values()], settings.limits);
    const envelope = stopEnvelope(issuer, { stopId: stop.id, epoch: stop.epoch, repeat, acknowledged, clockOffsetS });
    const sentAt = performance.now();
    link.put(ESTOP_KEY, envelope.text);

    this.#owesLockAt = null;
    this.#lockWatch.noteLockSent(envelope.t, sentAt);
    let locksAny = false;
    for (const peer of peers.values()) {
      const attempt = peer.stop;
      if (attempt?.scope !== 'fleet' || peer.lockout === 'locked') continue;
      const slowest = peer.liveness === 'lost' ? SLOWEST.lostLock : SLOWEST.lock;
      attempt.lockDueAt = sentAt + jittered(Math.min(slowest, 500 * 1.5 ** attempt.locksSent++));
      if (!peer.isLive) continue;
      locksAny = true;
      this.#lockWatch.doubt(peer);
    }
    if (locksAny) this.#requestBroadcast();
    latch.markDelivered();
    this.#lockWatch.noteEpoch(stop.epoch);
    this.#context.noteOwnEnvelope(ESTOP_KEY, envelope.text);
    const summary = repeat ? 'Sent the lockout again' : 'Sent the lockout';
    history.recordSample(`stop.sent/${stop.id}`, {
      kind: 'stop.sent',
      severity: 'info',
      summary,
      actor: consoleId,
      raw: Buffer.from(envelope.text),
      claimedAt: envelope.t * 1000,
      detail: { stopId: stop.id, repeat },
    });
    this.#context.wake();
  }

  #askStatus(pursued: Pursued[], now: number): void {
    const { scheduler, commander } = this.#context;
    const patienceMs = this.#context.peers.size > SMALL_FLEET ? NEXT_PRESENCE_MS : 0;
    const due = pursued.filter((peer) => needsStatus(peer, now) && this.#isDue(statusDueAt(peer, patienceMs), now));
    if (due.length === 0 || commander.isAnswering(now)) return;
    scheduler.request('broadcast', 'status-probe', () => {
      const { sentAt } = commander.send('status', null);
      for (const { stop } of stillPursued(due))
        stop.statusDueAt = sentAt + Math.min(SLOWEST.status, 150 * 1.4 ** stop.statusesSent++);
      this.#context.wake();
    });
  }

  /** Also arranges to be woken when the time comes. */
  #isDue(dueAt: number, now: number): boolean {
    if (dueAt > now) this.#context.wake(dueAt - now);
    return dueAt <= now;
  }
}

/** A send waits its turn, and meanwhile a resume may end a peer's stop. */
function stillPursued(peers: Peer[]): Pursued[] {
  return peers.filter((peer): peer is Pursued => peer.stop !== null);
}

function needsStop(attempt: StopAttempt, now: number): boolean {
  // A row's stop is no lockout: once it has been answered, or given up on, the peer is free to take new work.
  if (attempt.scope === 'peer') return !attempt.answered && now - attempt.startedAt < SLOWEST.row;
  return !attempt.acknowledgement || attempt.awaitsStopAfterLock || attempt.view.useHardwareStop;
}

/** It was locked when last seen and we have been out of touch since, so a probe goes before any stop. */
function mayHaveBeenResumed({ lockedProcess, lockout, stop, isLive, presentSince }: Peer, now: number): boolean {
  return (
    lockedProcess !== null &&
    lockout === 'unknown' &&
    stop?.answered !== true &&
    (!isLive || now - presentSince < EAGER_MS)
  );
}

/** A peer that publishes its task needs no asking, unless its last answer still speaks against the stop. */
function needsStatus({ stop, published, answered, isLive, wireId }: Pursued, now: number): boolean {
  const { settledAt } = stop;
  if (!settledAt || !isLive) return false;
  if (answered?.activity === 'running') return true;
  if (published && follows(published, settledAt, 0)) return false;
  if (!answered || answered.heardAt < settledAt.heardAt) return true;
  // With no Zenoh id it could restart unnoticed, so its word that it is idle must be renewed.
  const renew = !wireId && answered.activity === 'idle' && now - answered.heardAt > RENEW_STATUS_MS;
  if (!renew) stop.statusesSent = 0;
  return renew;
}

function statusDueAt({ stop, published }: Pursued, patienceMs: number): number {
  return Math.max(stop.statusDueAt, published ? (stop.settledAt?.heardAt ?? 0) + patienceMs : 0);
}

function rotated<Item>(items: Item[], by: number): Item[] {
  const start = by % Math.max(1, items.length);
  return [...items.slice(start), ...items.slice(0, start)];
}

/** Two consoles behind one hub share its filters, and must not keep colliding in step. */
function jittered(delayMs: number): number {
  return delayMs * (0.9 + Math.random() * 0.2);
}
