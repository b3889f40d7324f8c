/** What an operator does to single peers and groups: the roster, holds and cameras. */
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { compareText, countOf } from '../../shared/plain-text.ts';
import { Refusal } from '../../shared/refusal.ts';
import {
  bareEntry,
  type RosterChange,
  type RosterEntry,
  type RosterLine,
  type RosterResults,
} from '../../shared/roster.ts';
import type { NewRecord } from '../audit/recorder.ts';
import { LOST_MS, type Peer } from '../fleet/peer.ts';
import { workOf } from '../holds/guard.ts';
import { Holds } from '../holds/holds.ts';
import type { Station } from '../station.ts';
import { Cameras } from './cameras.ts';
import { Register, type Draft, type Registered } from './register.ts';

/** An import of more changes than this is recorded as one. */
const MAX_RECORDED_APART = 200;
/** Shorter than it takes to go stale, so that the last word of a peer that is not in service is always saved. */
const SAVE_SPARE_MS = 1500;
/** What it reports lapses soon after it falls silent, which must not pass for its coming to rest. */
const JUST_HEARD_MS = 750;
/** A stop names a retired peer that was heard, or retired, this long before it. */
const LATELY_MS = 3_600_000;

const entryOf = ({ id, label, location, groups, service }: RosterEntry): RosterEntry => ({
  id,
  label,
  location,
  groups,
  service,
});

export class RosterDesk {
  readonly register: Register;
  readonly holds: Holds;
  readonly cameras: Cameras;
  readonly #station: Station;
  #appliedVersion = 0;

  constructor(station: Station, dir: string, role: 'console' | 'command') {
    this.#station = station;
    this.register = new Register(join(dir, 'register.json'));
    this.holds = new Holds(station, this.register, dir, role);
    this.cameras = new Cameras(() => station.link);
  }

  get problems(): string[] {
    return [...(this.register.problem ? [this.register.problem] : []), ...this.holds.files.problems];
  }

  readFiles(): void {
    this.register.refresh();
    this.holds.files.read();
    void this.holds.save();
    this.#applyRegister();
  }

  step(now: number): void {
    this.#applyRegister();
    this.holds.step(now);
    this.cameras.step(now);
  }

  /** Every peer that is listed or has been heard. */
  lines(): RosterLine[] {
    const { peers, files } = this.#station;
    const ids = [...new Set([...this.register.entries.keys(), ...peers.keys()])];
    return ids.sort(compareText).map((id) => {
      const peer = peers.get(id);
      const heard = (peer?.lastHeardWall ?? files.roster.lastHeard(id)) > 0;
      const presence = peer?.isLive ? 'live' : heard ? 'silent' : 'never-heard';
      return { ...entryOf(this.register.entries.get(id) ?? bareEntry(id)), presence, counted: peer !== undefined };
    });
  }

  /** The peers that a stop pressed at that time does not wait for, less those that were retired long ago. */
  excused(stopAt: number): Registered[] {
    const { peers, files } = this.#station;
    const lately = ({ id, serviceAt }: Registered): boolean =>
      Math.max(serviceAt, files.roster.lastHeard(id)) > stopAt - LATELY_MS;
    return this.register.notInService.filter(
      (entry) => !peers.has(entry.id) && (entry.service === 'out-of-service' || lately(entry)),
    );
  }

  /** All of the changes, or none. */
  async change(changes: RosterChange[]): Promise<Omit<RosterResults['importRoster'], 'ignoredColumns'>> {
    const tally = { added: 0, changed: 0, unchanged: 0 };
    await this.#edit(({ entries }) => {
      const records = changes.flatMap((change): NewRecord[] => {
        const before = entries.get(change.id);
        const given = Object.entries<unknown>(change).filter(([, value]) => value !== undefined);
        const after = entryOf({ ...bareEntry(change.id), ...before, ...Object.fromEntries(given) });
        // Saying so again is how an operator stops counting a peer that has come and gone since.
        const renewed = changes.length === 1 && change.service !== undefined && change.service !== 'in-service';
        const serviceChanged = after.service !== (before?.service ?? 'in-service') || renewed;
        const same = before !== undefined && !serviceChanged && isDeepStrictEqual(after, entryOf(before));
        tally[same ? 'unchanged' : before ? 'changed' : 'added']++;
        if (same) return [];
        if (serviceChanged && after.service !== 'in-service')
          this.#station.workstation.signIn.require('stop counting a peer');
        // What is said of a live peer does not excuse a silence that is still to come.
        const saidAt = this.#station.peers.get(after.id)?.isLive ? 0 : Date.now();
        entries.set(after.id, { ...after, serviceAt: serviceChanged ? saidAt : (before?.serviceAt ?? 0) });
        return [recordOfChange(before && entryOf(before), after, serviceChanged)];
      });
      if (records.length <= MAX_RECORDED_APART) return records;
      const uncounted = changes.flatMap(({ id, service = 'in-service' }) => (service === 'in-service' ? [] : id));
      const summary = `Imported a roster that changed ${countOf(records.length, 'peer')}`;
      return [{ kind: 'roster.imported', severity: 'warning', summary, detail: { ...tally, uncounted } }];
    });
    return tally;
  }

  async retire(id: string): Promise<void> {
    if (!this.register.entries.has(id)) this.#station.requirePeer(id);
    this.#requireGone(id, 'Only a peer that has left can be retired.');
    await this.change([{ id, service: 'retired' }]);
  }

  /** The peer's id has changed on its own machine. Its entry, its holds and its history follow. */
  async rename(from: string, to: string): Promise<void> {
    this.#station.workstation.signIn.require('rename a peer');
    await this.#edit(({ entries, renames }) => {
      if (from === to) throw new Refusal('The new id is the same as the old one.');
      if (!entries.has(from)) this.#station.requirePeer(from);
      this.#requireGone(from, 'Change its id on its own machine first.');
      if ((entries.get(to)?.service ?? 'retired') !== 'retired') throw new Refusal(`${to} is already in the roster.`);
      const at = Date.now();
      entries.set(to, { ...bareEntry(to), serviceAt: 0, ...entries.get(from), id: to });
      entries.set(from, {
        ...bareEntry(from),
        label: `Renamed to ${to}`.slice(0, 120),
        service: 'retired',
        serviceAt: at,
      });
      renames.push({ from, to, at });
      const summary = `Renamed ${from} to ${to}`;
      return [{ kind: 'peer.renamed', severity: 'warning', summary, peer: to, detail: { from } }];
    });
  }

  #requireGone(id: string, advice: string): void {
    if (this.#station.peers.get(id)?.isLive) throw new Refusal(`${id} is live. ${advice}`);
  }

  async #edit(edit: (draft: Draft) => NewRecord[]): Promise<void> {
    const { history, operator: actor, files } = this.#station;
    let records: NewRecord[] = [];
    await this.register.change(
      (draft) => void (records = edit(draft)),
      () => Promise.all(records.map((record) => history.recordDurably({ ...record, actor }))),
    );
    this.step(performance.now());
    this.#station.wake();
    await files.roster.saver.flush();
  }

  /** Everything that counts peers reads one list, so an expected peer is put on it and an excused one taken off. */
  #applyRegister(): void {
    const { peers, roster, files } = this.#station;
    const { entries, version } = this.register;
    if (version !== this.#appliedVersion) {
      for (const { id, service } of entries.values())
        if (service === 'in-service') roster.expect(id, files.roster.lastHeard(id));
    }
    this.#appliedVersion = version;
    if (version === 0) return;
    const now = performance.now();
    for (const peer of peers.values()) {
      const entry = entries.get(peer.id);
      peer.entry = entry ?? null;
      if (!entry || entry.service === 'in-service') continue;
      if (now - peer.heardAt < JUST_HEARD_MS) peer.lastSeenAtWork = workOf(peer, now) !== null;
      // A command decides from the file whether its stop waits for this peer.
      if (peer.isLive) files.renewRoster(now, SAVE_SPARE_MS);
      else if (this.#isExcused(peer, entry)) files.roster.retire(peer);
    }
  }

  #isExcused(peer: Peer, { serviceAt }: Registered): boolean {
    if (serviceAt >= peer.lastHeardWall) return true;
    if (peer.liveness !== 'lost' || peer.lastSeenAtWork || Date.now() - peer.lastHeardWall < LOST_MS) return false;
    // One that was there when a stop was pressed does not confirm that stop by falling silent.
    return !this.#station.latch.stops.some(({ at }) => peer.lastHeardWall > at - LOST_MS);
  }
}

function recordOfChange(before: RosterEntry | undefined, after: RosterEntry, serviceChanged: boolean): NewRecord {
  const { id: peer, service } = after;
  const detail = { before, after };
  if (!serviceChanged) {
    const summary = before ? `Changed the roster entry of ${peer}` : `Added ${peer} to the roster`;
    return { kind: 'roster.changed', severity: 'info', summary, peer, detail };
  }
  const summary = service === 'retired' ? `Retired ${peer}` : `Put ${peer} ${service.replaceAll('-', ' ')}`;
  return { kind: `peer.${service}`, severity: 'warning', summary, peer, detail };
}
