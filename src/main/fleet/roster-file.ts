/** Remembers the roster, so that a lost peer still counts. The console and the command line share the file. */
import { copyFileSync } from 'node:fs';
import { z } from 'zod';
import { Refusal } from '../../shared/refusal.ts';
import { modifiedAt, readJsonFile, Saver, writeJsonFile } from '../json-file.ts';
import { Peer } from './peer.ts';
import { MAX_PEERS, type Roster } from './roster.ts';

const rosterSchema = z.object({
  peers: z.array(
    z.object({
      id: z.string(),
      type: z.string(),
      host: z.string(),
      lastHeardAt: z.number(),
      epoch: z.string().nullable(),
      lockedProcess: z.string().nullable(),
      lastSeenAtWork: z.boolean(),
    }),
  ),
  retired: z.array(z.object({ id: z.string(), lastHeardAt: z.number() })),
});

export class RosterFile {
  readonly saver = new Saver(() => this.#save());
  /** Set if the file could not be read: peers that it listed are no longer counted. */
  damage: string | null = null;
  damagedAt = -Infinity;
  readonly #path: string;
  readonly #roster: Roster;
  /** Of the peers that are no longer counted. */
  readonly #lastHeard = new Map<string, number>();
  #readVersion = -1;
  #keptDamaged = false;

  constructor(path: string, roster: Roster) {
    this.#path = path;
    this.#roster = roster;
  }

  retire(peer: Peer): void {
    this.#lastHeard.set(peer.id, peer.lastHeardWall);
    this.#roster.peers.delete(peer.id);
    this.saver.touch();
  }

  /** For a peer that is no longer counted; 0 if it never was heard. */
  lastHeard(id: string): number {
    return this.#lastHeard.get(id) ?? 0;
  }

  /** Takes in what another process has learned. */
  merge(): void {
    const version = modifiedAt(this.#path);
    if (version === this.#readVersion) return;
    this.#readVersion = version;
    const saved = this.#read();
    const { peers } = this.#roster;
    // Another process may have heard less than we have, so its list takes nobody off ours.
    for (const { id, lastHeardAt } of saved.retired) this.#lastHeard.set(id, Math.max(lastHeardAt, this.lastHeard(id)));
    for (const { id, lastHeardAt, ...facts } of saved.peers) {
      const known = peers.get(id);
      if (known) {
        if (known.lockout !== 'unlocked' && known.presentSince === Infinity) known.epoch ??= facts.epoch;
        if (!known.isLive && lastHeardAt > known.lastHeardWall)
          Object.assign(known, { lastHeardWall: lastHeardAt, lastSeenAtWork: facts.lastSeenAtWork });
      } else if (lastHeardAt > (this.#lastHeard.get(id) ?? -1) && peers.size < MAX_PEERS) {
        peers.set(id, Object.assign(new Peer(id, peers.size), facts, { lastHeardWall: lastHeardAt }));
      }
    }
  }

  #read(): z.infer<typeof rosterSchema> {
    try {
      return readJsonFile(this.#path, rosterSchema) ?? { peers: [], retired: [] };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.damagedAt = performance.now();
      this.damage = `${error.message}. Peers that were lost before now are not counted.`;
      return { peers: [], retired: [] };
    }
  }

  async #save(): Promise<void> {
    this.merge();
    if (this.damage && this.#readVersion > 0) this.#keepDamaged();
    const { peers } = this.#roster;
    await writeJsonFile(this.#path, {
      peers: [...peers.values()]
        .filter(({ lastHeardWall }) => lastHeardWall > 0)
        .map(({ id, type, host, lastHeardWall, epoch, lockedProcess, lastSeenAtWork }) => ({
          id,
          type,
          host,
          lastHeardAt: lastHeardWall,
          epoch,
          lockedProcess: lockedProcess === 'unbroken' ? null : lockedProcess,
          lastSeenAtWork,
        })),
      retired: [...this.#lastHeard]
        .filter(([id]) => !peers.has(id))
        .slice(-MAX_PEERS)
        .map(([id, lastHeardAt]) => ({ id, lastHeardAt })),
    });
  }

  #keepDamaged(): void {
    if (!this.#keptDamaged) copyFileSync(this.#path, `${this.#path}.damaged`);
    this.#keptDamaged = true;
  }
}
