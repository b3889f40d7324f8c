/** What operators have written down about peers. The console and the command line share the file. */
import { z } from 'zod';
import { Refusal } from '../../shared/refusal.ts';
import { MAX_ROSTER_ENTRIES, isInGroup, rosterEntrySchema, type RosterEntry } from '../../shared/roster.ts';
import { SharedFile } from '../shared-file.ts';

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
  /** Those that are out of service or retired. */
  notInService: Registered[] = [];
  /** Goes up whenever the entries are replaced. */
  version = 0;
  readonly #file: SharedFile<Content>;
  #content: Content | null = null;

  constructor(path: string) {
    const remedy = 'Expected peers may not be counted. Mend it, or delete it and import the roster again.';
    this.#file = new SharedFile(path, registerSchema, (problem) => `${problem}. ${remedy}`);
  }

  /** While the file cannot be read, what was last read stands, and nothing is written over it. */
  get problem(): string | null {
    return this.#file.problem;
  }

  refresh(): void {
    this.#file.refresh();
    if (this.#content === this.#file.value) return;
    this.#content = this.#file.value;
    this.entries = new Map(this.#content?.peers.map((entry) => [entry.id, entry]));
    this.notInService = [...this.entries.values()].filter(({ service }) => service !== 'in-service');
    this.version++;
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
    for (const { from, to, at } of this.#content?.renames ?? [])
      if (at >= since && (peers.has(from) || found.has(from))) found.add(to);
    return [...found];
  }

  /** `edit` starts from what is on disk, and `record` runs before the write. If either throws, nothing changes. */
  async change(edit: (draft: Draft) => void, record: () => Promise<unknown>): Promise<void> {
    await this.#file.change(async () => {
      this.refresh();
      const draft = { entries: new Map(this.entries), renames: [...(this.#content?.renames ?? [])] };
      edit(draft);
      if (draft.entries.size > MAX_ROSTER_ENTRIES)
        throw new Refusal(`A roster lists at most ${MAX_ROSTER_ENTRIES} peers.`);
      await record();
      return { peers: [...draft.entries.values()], renames: draft.renames.slice(-MAX_RENAMES) };
    });
    this.refresh();
  }
}
