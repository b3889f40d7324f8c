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
    }),
  ),
  retired: z.array(z.object({ id: z.string(), at: z.number() })),
});

export class RosterFile {
  readonly saver = new Saver(() => this.#save());
  /** Set if the file could not be read: peers that it listed are no longer counted. */
  damage: string | null = null;
  readonly #path: string;
  readonly #roster: Roster;
  readonly #retiredAt = new Map<string, number>();
  #readVersion = -1;
  #keptDamaged = false;

  constructor(path: string, roster: Roster) {
    this.#path = path;
    this.#roster = roster;
  }

  retire(peer: Peer): void {
    this.#retiredAt.set(peer.id, Math.max(Date.now(), peer.lastHeardWall));
    this.#roster.peers.delete(peer.id);
    this.saver.touch();
  }

  /** Takes in what another process has learned. Returns the peers that are new to this one. */
  merge(): Peer[] {
    const version = modifiedAt(this.#path);
    if (version === this.#readVersion) return [];
    this.#readVersion = version;
    const saved = this.#read();
    const { peers } = this.#roster;
    for (const { id, at } of saved.retired) {
      this.#retiredAt.set(id, Math.max(at, this.#retiredAt.get(id) ?? 0));
      const peer = peers.get(id);
      if (peer && !peer.isLive && peer.lastHeardWall <= at) peers.delete(id);
    }
    const added: Peer[] = [];
    for (const { id, lastHeardAt, ...facts } of saved.peers) {
      const known = peers.get(id);
      if (known) {
        if (known.lockout !== 'unlocked' && known.presentSince === Infinity) known.epoch ??= facts.epoch;
      } else if (lastHeardAt > (this.#retiredAt.get(id) ?? -1) && peers.size < MAX_PEERS) {
        const peer = Object.assign(new Peer(id), facts, { lastHeardWall: lastHeardAt });
        peers.set(id, peer);
        added.push(peer);
      }
    }
    return added;
  }

  #read(): z.infer<typeof rosterSchema> {
    try {
      return readJsonFile(this.#path, rosterSchema) ?? { peers: [], retired: [] };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.damage = `${error.message}. Peers that were lost before now are not counted.`;
      return { peers: [], retired: [] };
    }
  }

  async #save(): Promise<void> {
    this.merge();
    if (this.damage && this.#readVersion > 0) this.#keepDamaged();
    const { peers } = this.#roster;
    await writeJsonFile(this.#path, {
      peers: [...peers.values()].map(({ id, type, host, lastHeardWall, epoch, lockedProcess }) => ({
        id,
        type,
        host,
        lastHeardAt: lastHeardWall,
        epoch,
        lockedProcess: lockedProcess === 'unbroken' ? null : lockedProcess,
      })),
      retired: [...this.#retiredAt]
        .filter(([id]) => !peers.has(id))
        .slice(-MAX_PEERS)
        .map(([id, at]) => ({ id, at })),
    });
  }

  #keepDamaged(): void {
    if (!this.#keptDamaged) copyFileSync(this.#path, `${this.#path}.damaged`);
    this.#keptDamaged = true;
  }
}
