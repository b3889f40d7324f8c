/** Holds the fleet's stop, whoever issued it, and decides when it is enforced, doubted or released. */
import { newHexId } from '../../mesh/ids.ts';
import { consoleKey } from '../../mesh/keys.ts';
import type { Peer } from '../fleet/peer.ts';
import type { Arrival } from '../fleet/roster.ts';
import type { SafetyContext } from './context.ts';
import { Enforcer } from './enforcer.ts';
import type { Stop } from './latch.ts';
import { LockWatch } from './lock-watch.ts';
import type { ResumeRecord } from './resume-record.ts';

/** A console that was off for longer cannot know what has happened to the fleet since. */
export const LONG_ABSENCE_MS = 10 * 60_000;
/** How long we ask and probe before repeating an old stop. */
const CHECK_MS = { least: 300, most: 900, afterUnlock: 2000 };
const TEND_MS = 20_000;

export type Phase =
  | { name: 'clear' }
  | { name: 'enforcing' }
  /** Asking other consoles and probing the peers, in case the stop was released while we could not hear. */
  | { name: 'checking'; since: number | null; mostMs: number }
  | { name: 'disputed'; why: string };

export class StopKeeper {
  phase: Phase = { name: 'clear' };
  readonly lockWatch: LockWatch;
  readonly enforcer: Enforcer;
  /** Set while a resume is on the wire: locking again would undo it. */
  resuming = false;
  /** Called when a new stop arrives, and when the link fails: either ends a resume. */
  onInterrupted: (why: string) => void = () => undefined;
  readonly #context: SafetyContext;
  #active: boolean;
  #pressedAt = 0;
  #latestStopAt = 0;
  #tendedAt = -Infinity;
  /** Until then, a peer that comes unlocked was released by a proof older than the stop. */
  #outdatedProofUntil = -Infinity;
  #unprovenResumeAt = -Infinity;

  /** A keeper that is not `active` holds the stops that it learns of, but sends for none until its own press. */
  constructor(context: SafetyContext, active: boolean) {
    this.#active = active;
    this.#context = context;
    this.lockWatch = new LockWatch(context, {
      onLocked: (peer): void => this.#onLocked(peer),
      onUnlocked: (peer, sameProcess): void => this.#onUnlocked(peer, sameProcess),
    });
    this.enforcer = new Enforcer(context, this.lockWatch);
  }

  /** When the latest stop was pressed or first announced, in Unix milliseconds on our clock. */
  get latestStopAt(): number {
    return unlessFuture(this.#latestStopAt);
  }

  press(drill = false): void {
    const pressedAt = performance.now();
    const unhindered = this.enforcer.broadcastNow();

    const { latch, consoleId, operator, history, linkUpAt } = this.#context;
    this.#interruptResume(`a new stop was pressed by ${operator}`);
    this.#active = true;
    this.#latestStopAt = Date.now();
    const id = newHexId();
    // Peers keep the epoch of the stop that locked them, so one epoch for as long as we hold lets one proof free all.
    const epoch = latch.stops[0]?.epoch ?? id;
    latch.holdPressed({ id, epoch, issuer: consoleId, operator, local: true, at: Date.now(), delivered: false });
    this.#enforce(pressedAt, true, linkUpAt === null ? null : unhindered ? 'clear' : 'crowded');
    const sent = drill ? 'Pressed stop for the fleet, as a drill' : 'Pressed stop for the fleet';
    const summary = linkUpAt === null ? 'Pressed stop with no link; nothing was sent yet' : sent;
    const detail = { stopId: id, ...(drill && { drill }) };
    history.record({ kind: 'stop.pressed', severity: 'critical', summary, actor: operator, detail });
  }

  /** A stop that is new to us, off the wire. `fresh` says that this is its first announcement. */
  hold(stop: Stop, fresh: boolean): void {
    const { latch, peers } = this.#context;
    const wasResuming = this.resuming;
    this.#interruptResume(`a new stop came from ${stop.operator ?? stop.issuer}`);
    this.#latestStopAt = Math.max(this.latestStopAt, fresh ? Date.now() : unlessFuture(stop.at));
    latch.hold(stop);
    if (!this.#active || (this.phase.name === 'enforcing' && !wasResuming)) return;
    for (const peer of peers.values()) peer.lockedProcess = null;
    this.#enforce(performance.now(), false, null);
  }

  /** Stops found on disk: from before a restart, or pressed at the command line beside us. */
  restore(stops: Stop[], doubt: string | null): void {
    const { latch } = this.#context;
    const wasClear = latch.stops.length === 0;
    this.#interruptResume('a new stop was pressed on this workstation');
    for (const stop of stops) {
      latch.adopt(stop);
      this.#latestStopAt = Math.max(this.latestStopAt, unlessFuture(stop.at));
    }
    if (!this.#active) return;
    const awayMs = Date.now() - latch.tendedAt;
    const dispute = doubt ?? latch.savedDispute;
    if (dispute !== null) this.dispute(dispute);
    else if (wasClear && awayMs > LONG_ABSENCE_MS) this.noteAbsence(awayMs);
    else if (stops.some(({ delivered }) => !delivered)) this.#enforce(performance.now(), true, null);
    else if (this.phase.name !== 'enforcing') this.#check(CHECK_MS.most);
  }

  noteAbsence(awayMs: number): void {
    if (!this.#active || awayMs <= LONG_ABSENCE_MS || this.#context.latch.stops.length === 0) return;
    this.dispute(`this console was off for ${Math.round(awayMs / 60_000)} minutes`);
  }

  noteOutdatedProof(): void {
    const { freshnessS, forwardSkewS } = this.#context.settings.limits;
    // A peer that is frozen or cut off may act on the proof at any time while it is fresh.
    this.#outdatedProofUntil = performance.now() + (freshnessS + forwardSkewS) * 1000;
    this.lockWatch.recheckSoon();
  }

  noteUnprovenResume(): void {
    this.#unprovenResumeAt = performance.now();
    this.lockWatch.recheckSoon();
  }

  release(record: ResumeRecord): void {
    const { latch, history, peers } = this.#context;
    const held = latch.stops.map(({ id }) => id);
    if (!held.some((id) => record.stops.includes(id))) return;
    if (held.every((id) => record.stops.includes(id))) {
      const summary = `The stop was released by ${record.by}${record.reason ? `: ${record.reason}` : ''}`;
      history.record({ kind: 'stop.released', severity: 'warning', summary, actor: record.by, detail: { ...record } });
      this.phase = { name: 'clear' };
      this.#outdatedProofUntil = -Infinity;
      this.enforcer.halt(true);
      for (const peer of peers.values()) peer.lockedProcess = null;
      this.lockWatch.recheckSoon();
    }
    latch.release(record);
    this.#context.wake();
  }

  onLink(up: boolean): void {
    if (!up) this.onInterrupted('the link went down');
    else if (this.#context.latch.stops.length === 0) return;
    else if (this.phase.name === 'disputed' || this.phase.name === 'clear') this.#askForRecords();
    else if (this.#context.latch.stops.every(({ delivered }) => delivered)) this.#check(CHECK_MS.most);
    else {
      this.enforcer.broadcastNow();
      this.#enforce(this.#pressedAt, true, 'clear');
    }
  }

  /** Probes those that have no Zenoh id, since only a probe shows whether such a peer has restarted unlocked. */
  suspectRestart(peers: Iterable<Peer>): void {
    for (const peer of peers) if (!peer.wireId && peer.lockout === 'locked') this.lockWatch.recheckSoon();
  }

  onArrival(peer: Peer, arrival: Arrival): void {
    if (arrival === 'restarted') peer.epoch = peer.lockedProcess = null;
    this.lockWatch.doubt(peer);
    if (this.phase.name === 'enforcing') this.#pursue(peer);
    else if (peer.stop?.answered === true || peer.stop?.scope === 'fleet') peer.stop = null;
  }

  step(now: number): void {
    const { linkUpAt, latch } = this.#context;
    const { phase } = this;
    if (phase.name === 'enforcing' && now - this.#tendedAt > TEND_MS) {
      this.#tendedAt = now;
      latch.markTended();
      // A restart that falls exactly on the beat leaves no sign at all.
      this.suspectRestart(this.#context.peers.values());
    }
    if (linkUpAt === null) return;
    if (phase.name === 'checking') this.#continueCheck(phase, now);
    const enforcing = this.phase.name === 'enforcing';
    // The roster also grows by what other processes have remembered.
    for (const peer of enforcing ? this.#context.peers.values() : [])
      if (peer.stop?.scope !== 'fleet') this.#pursue(peer);
    this.enforcer.step(enforcing, !this.resuming, linkUpAt, now);
    this.lockWatch.step(latch.stops.length > 0, now);
  }

  #enforce(pressedAt: number, own: boolean, firstSend: 'clear' | 'crowded' | null): void {
    this.phase = { name: 'enforcing' };
    this.#pressedAt = pressedAt;
    this.enforcer.beginFleet(pressedAt, own, firstSend);
    this.#context.wake();
  }

  #pursue(peer: Peer): void {
    this.enforcer.begin(peer, 'fleet', this.#pressedAt, performance.now(), peer.lockedProcess !== null);
  }

  #interruptResume(why: string): void {
    if (this.resuming) this.noteOutdatedProof();
    this.onInterrupted(why);
  }

  #check(mostMs: number): void {
    this.enforcer.halt(false);
    this.phase = { name: 'checking', since: null, mostMs };
    this.#context.wake();
  }

  #continueCheck(phase: Extract<Phase, { name: 'checking' }>, now: number): void {
    if (phase.since === null) {
      phase.since = now;
      this.#askForRecords();
      this.lockWatch.doubtAll();
      this.lockWatch.probe();
    }
    const peers = [...this.#context.peers.values()];
    const freed = peers.filter((peer) => peer.lockout === 'unlocked' && peer.lockedProcess === peer.process);
    const allKnown =
      freed.length === 0 && peers.every(({ lockout, liveness }) => lockout !== 'unknown' || liveness === 'lost');
    if (this.resuming || now - phase.since < (allKnown ? CHECK_MS.least : phase.mostMs)) this.#context.wake(50);
    else if (freed[0]) this.dispute(`${freed[0].id} is unlocked although it has not restarted`);
    else this.#enforce(now, false, null);
  }

  #askForRecords(): void {
    const { link, latch } = this.#context;
    link.put(consoleKey('ask-resumes'), JSON.stringify({ stops: latch.stops.map(({ id }) => id) }));
  }

  dispute(why: string): void {
    this.enforcer.halt(false);
    this.phase = { name: 'disputed', why };
    this.#context.latch.markDisputed(why);
    if (this.#context.linkUpAt !== null) this.#askForRecords();
    this.#context.wake();
  }

  #onLocked(peer: Peer): void {
    const attempt = peer.stop;
    if (attempt?.scope !== 'fleet') return;
    const now = performance.now();
    attempt.noteLocked(now);
    const ms = Math.round(now - attempt.pressedAt);
    this.#context.history.record({
      kind: 'stop.locked',
      severity: 'info',
      summary: 'Locked out',
      peer: peer.id,
      detail: { ms },
    });
  }

  #onUnlocked(peer: Peer, sameProcess: boolean): void {
    if (this.#context.latch.stops.length === 0) peer.lockedProcess = null;
    if (this.phase.name !== 'enforcing' && peer.stop?.scope === 'fleet') peer.stop = null;
    if (this.phase.name !== 'enforcing' || this.resuming) return;
    const now = performance.now();
    // Without a Zenoh id a restart is as likely as a resume, unless a resume was heard.
    const resumed = sameProcess && (Boolean(peer.wireId) || now - this.#unprovenResumeAt < CHECK_MS.afterUnlock);
    if (resumed && now >= this.#outdatedProofUntil) {
      this.#check(CHECK_MS.afterUnlock);
      return;
    }
    peer.lockedProcess = null;
    if (peer.stop?.lockedAt === null)
      peer.stop.lockDueAt = Math.min(peer.stop.lockDueAt, now + 100 * peer.stop.locksSent ** 2);
    else this.enforcer.begin(peer, 'fleet', this.#pressedAt, now, false);
  }
}

/** A time still to come was read before the clock was set back, and so is earlier than anything read since. */
function unlessFuture(at: number): number {
  return at > Date.now() ? 0 : at;
}
