/**
 * The holds that one console or agent knows. Entries may come in any order, and any number of times, with the same
 * result: a hold is open until a release names it, and the peers that it covers only grow.
 */
import { TokenBucket } from '../rate-limit.ts';
import { digestOf, isSigned, PEERS_PER_MESSAGE, type Hold, type HoldEntry, type Release } from './wire.ts';

/** Anyone may hold, so what comes off the mesh is bounded. An operator's own holds do not need the room. */
export const MAX_HEARD_HOLDS = 500;
/** A hold whose release has been forgotten can be replayed, which is no more than anyone may do with a new one. */
const MAX_RELEASED = 2000;

export interface OpenHold {
  hold: Hold;
  peers: Set<string>;
}

export class HoldLedger {
  readonly open = new Map<string, OpenHold>();
  /** Grows with every change. */
  version = 0;
  /** One for each key that has released a hold, since not everyone believes the same keys. */
  readonly #releases = new Map<string, Release[]>();
  readonly #believes: (key: string) => boolean;
  readonly #checks = new TokenBucket(500, 100);

  constructor(believes: (key: string) => boolean) {
    this.#believes = believes;
  }

  /** For our own entries and our own files. Returns whether it was news. */
  keep(entry: HoldEntry): boolean {
    const news = entry.type === 'hold' ? this.#keepHold(entry.hold, entry.peers) : this.#keepRelease(entry.release);
    if (news) this.version++;
    return news;
  }

  /** For what comes off the mesh, where a release needs proof. */
  hear(entry: HoldEntry): boolean {
    if (entry.type === 'hold') {
      const known = this.open.get(digestOf(entry.hold));
      if (!known && this.open.size >= MAX_HEARD_HOLDS) return false;
      const room = Math.max(0, PEERS_PER_MESSAGE - (known?.peers.size ?? 0));
      return this.keep({ ...entry, peers: entry.peers.filter((peer) => !known?.peers.has(peer)).slice(0, room) });
    }
    const { release } = entry;
    // One that goes unchecked in a flood is sent again when we next repeat its hold.
    if (release.key === null || this.#has(release) || this.#checks.take()) return false;
    return this.#believes(release.key) && isSigned(release) && this.keep(entry);
  }

  releasesOf(id: string): Release[] {
    return this.#releases.get(id) ?? [];
  }

  holdEntries(): Extract<HoldEntry, { type: 'hold' }>[] {
    return [...this.open.values()].map(({ hold, peers }) => ({ type: 'hold', hold, peers: [...peers].sort() }));
  }

  entries(): HoldEntry[] {
    const releases = [...this.#releases.values()].flat();
    return [...releases.map((release): HoldEntry => ({ type: 'release', release })), ...this.holdEntries()];
  }

  #has({ hold, key }: Release): boolean {
    return this.releasesOf(hold).some((kept) => kept.key === key);
  }

  #keepHold(hold: Hold, peers: string[]): boolean {
    const id = digestOf(hold);
    if (this.#releases.has(id)) return false;
    const known = this.open.get(id);
    const kept = known ?? { hold, peers: new Set(hold.kind === 'peer' ? [hold.name] : []) };
    const before = kept.peers.size;
    for (const peer of peers) kept.peers.add(peer);
    this.open.set(id, kept);
    return !known || kept.peers.size > before;
  }

  #keepRelease(release: Release): boolean {
    if (this.#has(release)) return false;
    this.open.delete(release.hold);
    if (this.#releases.size >= MAX_RELEASED && !this.#releases.has(release.hold)) {
      const oldest = [...this.#releases.values()].flat().reduce((left, right) => (right.at < left.at ? right : left));
      this.#releases.delete(oldest.hold);
    }
    this.#releases.set(release.hold, [...this.releasesOf(release.hold), release]);
    return true;
  }
}
