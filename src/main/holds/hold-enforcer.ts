/** Keeps held peers stopped, raises the alarm when one is not, and says on each row how its hold stands. */
import { isDeepStrictEqual } from 'node:util';
import type { HoldSummary, PeerHold } from '../../shared/roster.ts';
import type { Peer } from '../fleet/peer.ts';
import { DIRECT_BATCH } from '../safety/enforcer.ts';
import type { Station } from '../station.ts';
import { Guard, workOf, type Verdict } from './guard.ts';

type Test = (hold: HoldSummary) => boolean;

export class HoldEnforcer {
  readonly #station: Station;
  readonly #guards = new Map<Peer, Guard>();
  readonly #shown = new Set<Peer>();
  #certain: Test = () => false;

  constructor(station: Station) {
    this.#station = station;
  }

  guardOf(peer: Peer): Guard | undefined {
    return this.#guards.get(peer);
  }

  /** `held` is by peer id. Holds that it `enforces` are watched, and stops go out for those that are also `certain`. */
  step(held: Map<string, HoldSummary[]>, enforces: Test, certain: Test, now: number): void {
    const { peers, alarms, scheduler } = this.#station;
    this.#certain = certain;
    for (const peer of this.#shown) {
      if (held.has(peer.id) && peers.get(peer.id) === peer) continue;
      peer.hold = null;
      this.#shown.delete(peer);
      this.#guards.delete(peer);
    }
    const causes: [string, string][] = [];
    for (const [id, holds] of held) {
      const peer = peers.get(id);
      if (!peer) continue;
      const view = this.#judge(peer, holds, enforces, now);
      const alarming = view.state === 'active' || (view.state === 'unconfirmed' && peer.isLive);
      if (alarming && this.#guards.has(peer)) causes.push([id, `${id}: ${view.detail}.`]);
      if (view.state !== peer.hold?.state && this.#guards.has(peer)) this.#recordState(id, view);
      // The screens are sent a row only when one of its fields is replaced.
      if (!isDeepStrictEqual(view, peer.hold)) peer.hold = view;
      this.#shown.add(peer);
    }
    alarms.board.setCondition('held-peer-active', causes);
    if (this.#due(now).length > 0) scheduler.request('direct', 'hold', () => this.#send());
    else scheduler.cancel('direct', 'hold');
  }

  #judge(peer: Peer, holds: HoldSummary[], enforces: Test, now: number): PeerHold {
    const { linkUpAt, settings, history, keeper } = this.#station;
    const open = holds.filter(({ released }) => !released);
    const { allstop_holds: kept } = peer.presence;
    const locksItself = Array.isArray(kept) && holds.some(({ id }) => kept.includes(id));
    const enforcedBy = locksItself ? 'agent' : 'console';
    if (!open.some(enforces)) {
      this.#guards.delete(peer);
      return { ...unguarded(peer, holds, now), enforcedBy, holds };
    }
    const guard = this.#guards.get(peer) ?? new Guard(peer, now);
    this.#guards.set(peer, guard);
    guard.noteDispute(keeper.phase.name === 'disputed', now);
    const breach = guard.assess(locksItself, linkUpAt, settings.brakingMs, now);
    if (breach !== null) {
      const summary = `${peer.id} ${breach} while held, and is being stopped again`;
      const record = { kind: 'hold.breached', severity: 'critical', summary, peer: peer.id } as const;
      history.recordSample(`hold.breached/${peer.id}`, record);
    }
    return { ...guard.verdict(now), enforcedBy, holds };
  }

  #recordState(peer: string, { state, detail, enforcedBy }: PeerHold): void {
    this.#station.history.recordSample(`hold.peer/${peer}`, {
      kind: 'hold.peer',
      severity: state === 'active' || state === 'unconfirmed' ? 'critical' : 'info',
      summary: `Hold on ${peer}, ${state}: ${detail}`,
      peer,
      detail: { state, enforcedBy },
    });
  }

  /** Stops before questions, the live before the silent, and then whoever has waited longest. */
  #due(now: number): { guard: Guard; action: 'stop' | 'status' }[] {
    const { linkUpAt, keeper } = this.#station;
    if (linkUpAt === null || keeper.phase.name === 'enforcing') return [];
    return [...this.#guards.values()]
      .flatMap((guard) => {
        const action = guard.peer.hold?.holds.some(this.#certain) ? guard.due(now) : null;
        const { stopDueAt, statusDueAt } = guard.attempt;
        const rank = !guard.peer.isLive ? 2 : action === 'stop' ? 0 : 1;
        return action ? [{ guard, action, rank, since: action === 'stop' ? stopDueAt : statusDueAt }] : [];
      })
      .sort((left, right) => left.rank - right.rank || left.since - right.since);
  }

  #send(): void {
    const now = performance.now();
    const [first, ...rest] = this.#due(now);
    if (!first) return;
    // Only the first is sure to pass, so the others stay due until they answer or come first themselves.
    const unanswered = rest
      .filter(({ guard }) => guard.peer.isLive && !guard.attempt.answered)
      .slice(0, DIRECT_BATCH - 1);
    for (const { guard, action } of [first, ...unanswered]) this.#station.commander.send(action, guard.peer.id);
    first.guard.noteSent(first.action, now);
    this.#station.wake(20);
  }
}

function unguarded(peer: Peer, holds: HoldSummary[], now: number): Verdict {
  if (holds.every(({ released }) => released)) {
    const others = new Set(holds.flatMap(({ released }) => released?.stillHeldBy ?? []));
    return { state: 'releasing', detail: `Released here, but still held by ${[...others].join(', ')}` };
  }
  if (workOf(peer, now) !== null) return { state: 'active', detail: 'It is at work' };
  return { state: 'unconfirmed', detail: peer.isLive ? 'No stop has been sent from here' : 'It is silent' };
}
