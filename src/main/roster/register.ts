/** What operators have written down about peers. The console and the command line share the file. */
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { z } from 'zod';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import { MAX_ROSTER_ENTRIES, isInGroup, rosterEntrySchema, type RosterEntry } from '../../shared/roster.ts';
import { modifiedAt, readJsonFile, writeJsonFile } from '../json-file.ts';

const MAX_RENAMES = 1000;

const registerSchema = z.object({
  /** `serviceAt` is when an operator last set its service. */
  peers: z.array(rosterEntrySchema.extend({ serviceAt: z.number() })),
  renames: z.array(z.object({ from: z.string(), to: z.string(), at: z.number() })),
});
type Content = z.infer<typeof registerSchema>;
export type Registered = RosterEntry & { serviceAt: number };

export interface Draft {
  entries: Map<string, Registered>;
  renames: Content['renames'];
}

export class Register {
  entries: ReadonlyMap<string, Registered> = new Map();
  /** While the file cannot be read, what was last read stands, and nothing is written over it. */
  problem: string | null = null;
  version = 0;
  readonly #path: string;
  #renames: Content['renames'] = [];
  #readVersion = 0;

  constructor(path: string) {
    this.#path = path;
  }

  refresh(): void {
    if (modifiedAt(this.#path) !== this.#readVersion) this.#read();
  }

  membersOf(group: string): string[] {
    return [...this.entries.values()].flatMap((entry) => (isInGroup(entry, group) ? entry.id : []));
  }

  /** Its members, or a `Refusal` that names the groups that there are. */
  requireGroup(group: string): string[] {
    const members = this.membersOf(group);
    if (members.length > 0) return members;
    const groups = [...new Set([...this.entries.values()].flatMap((entry) => entry.groups))];
    const known = groups.length > 0 ? ` Its groups are: ${groups.slice(0, 20).join(', ')}.` : '';
    throw new Refusal(this.problem ?? `No peer in the roster is in the group "${group}".${known}`);
  }

  /** The ids that these peers have been given since a time. */
  successorsOf(peers: ReadonlySet<string>, since: number): string[] {
    const found = new Set<string>();
    for (const { from, to, at } of this.#renames)
      if (at >= since && (peers.has(from) || found.has(from))) found.add(to);
    return [...found];
  }

  /** `edit` starts from what is on disk, and `record` runs before the write. If either throws, nothing changes. */
  async change(edit: (draft: Draft) => void, record: () => Promise<unknown>): Promise<void> {
    const unlock = await this.#lock();
    try {
      this.#read();
      if (this.problem) throw new Refusal(this.problem);
      const draft = { entries: new Map(this.entries), renames: [...this.#renames] };
      edit(draft);
      if (draft.entries.size > MAX_ROSTER_ENTRIES)
        throw new Refusal(`A roster lists at most ${MAX_ROSTER_ENTRIES} peers.`);
      await record();
      await writeJsonFile(this.#path, {
        peers: [...draft.entries.values()],
        renames: draft.renames.slice(-MAX_RENAMES),
      });
      this.#read();
    } finally {
      await unlock();
    }
  }

  async #lock(): Promise<() => Promise<void>> {
    const { default: lockfile } = await import('proper-lockfile');
    let lost = false;
    try {
      await mkdir(dirname(this.#path), { recursive: true, mode: 0o700 });
      const unlock = await lockfile.lock(this.#path, {
        realpath: false,
        retries: { retries: 300, minTimeout: 10, maxTimeout: 50 },
        onCompromised: () => (lost = true),
      });
      return () =>
        lost ? Promise.reject(new Refusal('The roster was changed elsewhere meanwhile. Check it.')) : unlock();
    } catch (error) {
      throw new Refusal(`${this.#path} cannot be written: ${messageOf(error)}`);
    }
  }

  #read(): void {
    this.#readVersion = modifiedAt(this.#path);
    try {
      const { peers = [], renames = [] } = readJsonFile(this.#path, registerSchema) ?? {};
      this.entries = new Map(peers.map((entry) => [entry.id, entry]));
      this.#renames = renames;
      this.problem = null;
      this.version++;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.problem = `${error.message}. Expected peers may not be counted. Mend it, or delete it and import the roster again.`;
    }
  }
}
