/** The holds on one fleet: placing and releasing them, and agreeing on them with other consoles and agents. */
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { HoldExchange } from '../../mesh/holds/exchange.ts';
import { HoldLedger, MAX_HEARD_HOLDS, type OpenHold } from '../../mesh/holds/ledger.ts';
import { digestOf, isSigned, makeHold, makeRelease, REPEAT_HOLDS_MS } from '../../mesh/holds/wire.ts';
import type { Hold, HoldSender } from '../../mesh/holds/wire.ts';
import type { Body } from '../../mesh/messages.ts';
import { Refusal } from '../../shared/refusal.ts';
import {
  targetText,
  type HoldListing,
  type HoldsStatus,
  type HoldSummary,
  type HoldTarget,
} from '../../shared/roster.ts';
import type { NewRecord } from '../audit/recorder.ts';
import type { Register } from '../roster/register.ts';
import type { Station } from '../station.ts';
import { HoldEnforcer } from './hold-enforcer.ts';
import { HoldFiles } from './hold-files.ts';
import { holdsStatus } from './holds-status.ts';

/** A hold may have been released while we could not hear, so on a new link we ask before we stop anyone for it. */
const CATCH_UP_MS = 900;
const EAGER_REPEAT_MS = 200;

export class Holds {
  readonly enforcer: HoldEnforcer;
  readonly files: HoldFiles;
  readonly #station: Station;
  readonly #register: Register;
  readonly #role: HoldSender['role'];
  readonly #ledger: HoldLedger;
  readonly #exchange: HoldExchange;
  /** Who has lately said that they keep which hold. */
  readonly #keepers = new LRUCache<string, HoldSender & { id: string; hold: Hold; peers: string[] }>({
    max: 4 * MAX_HEARD_HOLDS,
    ttl: 2.5 * REPEAT_HOLDS_MS,
  });
  readonly #placedHere = new Set<string>();
  readonly #signed = new WeakMap<Hold, boolean>();
  /** The peers of a hold only grow, so a list as long as its set is still right. */
  readonly #sorted = new WeakMap<Set<string>, string[]>();
  #indexed = { listings: [] as HoldListing[], byPeer: new Map<string, HoldSummary[]>() };
  #covered = '';
  #savedVersion = 0;
  #repeatSoon = false;

  constructor(station: Station, register: Register, dir: string, role: 'console' | 'command') {
    this.#station = station;
    this.#register = register;
    this.#role = role;
    this.#ledger = new HoldLedger((key) => station.credentials.operatorOf(key) !== null);
    this.#exchange = new HoldExchange(this.#ledger, { from: station.consoleId, role }, (key, payload) =>
      station.link.put(key, payload, 'bulk'),
    );
    this.files = new HoldFiles(join(dir, 'holds'), this.#ledger);
    this.enforcer = new HoldEnforcer(station);
  }

  /** Open holds, and those released here that somebody else still keeps. Oldest first. */
  list(): HoldListing[] {
    const all = new Map([...this.#ledger.open].map(([id, open]) => [id, this.#listing(id, open)]));
    for (const { id, hold, peers, from, role } of this.#keepers.values()) {
      if (role === 'command' || this.#ledger.releasesOf(id).length === 0) continue;
      const earlier = all.get(id);
      const listing = this.#listing(id, { hold, peers: new Set([...(earlier?.peers ?? []), ...peers]) });
      all.set(id, { ...listing, released: { stillHeldBy: [...(earlier?.released?.stillHeldBy ?? []), from].sort() } });
    }
    return [...all.values()].sort((left, right) => left.at - right.at);
  }

  status(): HoldsStatus | null {
    return holdsStatus(this.list(), this.#station.peers, this.files.problems);
  }

  /** The other consoles that have shown that they keep this hold. */
  consolesKeeping(id: string): string[] {
    return [...this.#keepers.values()].flatMap((keeper) =>
      keeper.id === id && keeper.role === 'console' ? keeper.from : [],
    );
  }

  /** Like a stop, a hold needs no proof and waits for no record. An `owner` who is not signed in shows as unproven. */
  async place(target: HoldTarget, reason: string, owner = this.#station.operator): Promise<HoldListing> {
    const { operator, credentials, history, peers } = this.#station;
    const members = target.kind === 'group' ? this.#register.requireGroup(target.name) : [target.name];
    if (target.kind === 'peer' && !peers.has(target.name) && !this.#register.entries.has(target.name)) {
      throw new Refusal(`There is no peer "${target.name}" in the roster.`);
    }
    const hold = makeHold(target, owner, reason, credentials.signer);
    const id = digestOf(hold);
    this.#placedHere.add(id);
    this.#ledger.keep({ type: 'hold', hold, peers: members });
    this.#exchange.send({ type: 'hold', hold, peers: members });
    this.step(performance.now());
    const claim = owner === operator ? '' : ` in the name of ${owner}`;
    history.record(recordOf('hold.placed', id, hold, operator, `Held ${targetText(hold)}${claim}: ${reason}`));
    if (target.kind === 'group') this.#recordCovered(id, hold, members);
    await this.save();
    return this.#listing(id, { hold, peers: new Set(members) });
  }

  async release(id: string, reason: string): Promise<void> {
    const { history, credentials } = this.#station;
    const actor = this.#station.workstation.signIn.require('release a hold');
    const held = this.list().find((listing) => listing.id === id);
    if (!held) throw new Refusal('That hold is no longer open.');
    const release = makeRelease(id, actor, reason, credentials.signer);
    const summary = `Released the hold on ${targetText(held)}${reason && `: ${reason}`}`;
    await history.recordDurably(recordOf('hold.released', id, held, actor, summary));
    this.#ledger.keep({ type: 'release', release });
    this.#forgetKeepers(id);
    this.#exchange.send({ type: 'release', release });
    this.#station.wake();
    await this.save();
  }

  take(body: Body): void {
    const { history, credentials } = this.#station;
    const { entry, sender } = this.#exchange.read(body) ?? {};
    if (!entry || !sender) return;
    const id = entry.type === 'hold' ? digestOf(entry.hold) : entry.release.hold;
    const known = this.#ledger.open.get(id);
    const before = new Set(known?.peers);
    if (entry.type === 'hold') this.#keepers.set(`${id}/${sender.from}`, { ...entry, ...sender, id });
    if (!this.#ledger.hear(entry)) return;
    this.#station.wake();
    if (entry.type === 'release') {
      const { key, by, reason } = entry.release;
      this.#forgetKeepers(id);
      const actor = credentials.operatorOf(key) ?? by;
      if (!known) return;
      const summary = `The release of ${targetText(known.hold)} came from ${sender.from}${reason && `: ${reason}`}`;
      history.record(recordOf('hold.released', id, known.hold, actor, summary));
      return;
    }
    const { hold } = entry;
    this.#repeatSoon = true;
    if (!known) {
      const summary = `A hold on ${targetText(hold)} came from ${sender.from}: ${hold.reason}`;
      history.recordSample('hold.heard', recordOf('hold.heard', id, hold, this.#ownerOf(hold) ?? sender.from, summary));
    }
    const added = [...(this.#ledger.open.get(id)?.peers ?? [])].filter((peer) => !before.has(peer));
    if (known || hold.kind === 'group') this.#recordCovered(id, hold, added);
  }

  step(now: number): void {
    const { linkUpAt, peers } = this.#station;
    this.#coverNewMembers();
    const held = this.#byPeer();
    const catchingUp = linkUpAt !== null && now - linkUpAt < CATCH_UP_MS;
    // An agent that has just come up learns of its hold at once.
    const newcomer = [...held.keys()].some((id) => Math.abs(now - (peers.get(id)?.presentSince ?? 0)) < CATCH_UP_MS);
    const eager = catchingUp || newcomer || this.#repeatSoon;
    if (linkUpAt !== null && this.#exchange.repeat(now, eager ? EAGER_REPEAT_MS : undefined)) this.#repeatSoon = false;
    const enforces = ({ id }: HoldSummary): boolean => this.#placedHere.has(id) || this.#role === 'console';
    this.enforcer.step(held, enforces, ({ id }) => !catchingUp || this.#placedHere.has(id), now);
    if (this.#savedVersion !== this.#ledger.version) void this.save();
  }

  save(): Promise<void> {
    if (this.#savedVersion !== this.#ledger.version) this.files.saver.touch();
    this.#savedVersion = this.#ledger.version;
    return this.files.saver.flush();
  }

  /** Built again only when a hold changes, since every step asks. */
  #byPeer(): Map<string, HoldSummary[]> {
    const listings = this.list();
    if (isDeepStrictEqual(listings, this.#indexed.listings)) return this.#indexed.byPeer;
    const byPeer = new Map<string, HoldSummary[]>();
    for (const { peers, ...summary } of listings) {
      for (const id of peers) {
        const holds = byPeer.get(id) ?? [];
        holds.push(summary);
        byPeer.set(id, holds);
      }
    }
    this.#indexed = { listings, byPeer };
    return byPeer;
  }

  /** A peer that joins a held group, or takes over from a held peer, is covered. No edit of the roster frees one. */
  #coverNewMembers(): void {
    const versions = (): string => `${this.#ledger.version}/${this.#register.version}`;
    if (this.#covered === versions()) return;
    for (const [id, { hold, peers }] of this.#ledger.open) {
      const members = hold.kind === 'group' ? this.#register.membersOf(hold.name) : [];
      const successors = this.#register.successorsOf(peers, hold.at);
      const added = [...new Set([...members, ...successors])].filter((peer) => !peers.has(peer));
      if (!this.#ledger.keep({ type: 'hold', hold, peers: added })) continue;
      this.#recordCovered(id, hold, added);
      this.#repeatSoon = true;
    }
    this.#covered = versions();
  }

  #recordCovered(id: string, hold: Hold, peers: string[]): void {
    for (const peer of peers) {
      const summary = `${peer} came under the hold on ${targetText(hold)}: ${hold.reason}`;
      const record = { kind: 'hold.covered', severity: 'warning', summary, peer, detail: { hold: id } } as const;
      if (this.#placedHere.has(id)) this.#station.history.record(record);
      else this.#station.history.recordSample('hold.covered', record);
    }
  }

  #forgetKeepers(id: string): void {
    for (const [key, keeper] of [...this.#keepers.entries()]) if (keeper.id === id) this.#keepers.delete(key);
  }

  #ownerOf(hold: Hold): string | null {
    const operator = this.#station.credentials.operatorOf(hold.key);
    if (operator !== null && !this.#signed.has(hold)) this.#signed.set(hold, isSigned(hold));
    return this.#signed.get(hold) === true ? operator : null;
  }

  #listing(id: string, { hold, peers }: OpenHold): HoldListing {
    const { kind, name, reason, at, key } = hold;
    const proven = this.#ownerOf(hold);
    // Everyone at a workstation with no named operators shares its key, so there the signed name says more.
    const owner = proven === null || key === this.#station.credentials.signer?.publicKey ? hold.owner : proven;
    const known = this.#sorted.get(peers);
    const sorted = known?.length === peers.size ? known : [...peers].sort();
    this.#sorted.set(peers, sorted);
    return { id, kind, name, owner, ownerProven: proven !== null, reason, at, released: null, peers: sorted };
  }
}

function recordOf(kind: string, id: string, target: HoldTarget, actor: string, summary: string): NewRecord {
  const peer = target.kind === 'peer' ? target.name : undefined;
  return { kind, severity: 'warning', summary, actor, peer, detail: { hold: id, [target.kind]: target.name } };
}
