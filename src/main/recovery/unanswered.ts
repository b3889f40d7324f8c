/** Changes that were sent and not yet answered, kept on disk so that a restart of the console loses no doubt. */
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Asker } from '../../mesh/recovery/asker.ts';
import { FIND_OUT, KEEP_OUTCOMES_MS } from '../../mesh/recovery/wire.ts';
import type { Signer } from '../../mesh/signing.ts';
import { agentIdSchema, agentRequests, failure, REQUEST_NAMES } from '../../shared/recovery.ts';
import type { Doubt, Outcome, RequestName } from '../../shared/recovery.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { Recorder } from '../audit/recorder.ts';
import { isRunning } from '../audit/write/pulse.ts';
import { readJsonFile, writeJsonFile } from '../json-file.ts';
import { isCurrent, type Directory } from './directory.ts';

const LOOK_MS = 1000;
/** No request is repeated for longer, so after this a living process with the sender's pid proves nothing. */
const LONGEST_REQUEST_MS = 15 * 60_000;

const changeSchema = z.object({
  id: z.string().regex(/^[0-9a-f]{32}$/),
  peer: agentIdSchema,
  agentKey: z.string(),
  name: z.enum(REQUEST_NAMES),
  /** As the history words it. */
  subject: z.string(),
  operator: z.string(),
  at: z.number(),
  pid: z.number().int().min(1),
});
type Change = z.infer<typeof changeSchema>;

export interface UnansweredOptions {
  dir: string;
  history: Recorder;
  directory: Directory;
  asker: Asker;
  /** By peer. What an earlier process left is added here. */
  doubts: Map<string, Doubt>;
  signer(): Promise<Signer>;
  /** Checks an agent's answer and words it for the history. */
  describe(name: RequestName, raw: Outcome<unknown>): { outcome: Outcome<unknown>; text: string };
  onFault(error: unknown): void;
}

/** The changes that some part of this process is still waiting on. */
const attended = new Map<string, Unanswered>();

function isAttended({ id, pid, at }: Change): boolean {
  if (pid === process.pid) return attended.has(id);
  return Math.abs(Date.now() - at) < LONGEST_REQUEST_MS && isRunning(pid);
}

export class Unanswered {
  readonly #options: UnansweredOptions;
  readonly #folder: string;
  /** Left by a process that has ended, each with the attempt at finding out that is under way. */
  readonly #inherited = new Map<string, { change: Change; attempt: Promise<void> | null }>();
  readonly #damaged = new Set<string>();
  #lookedAt = -Infinity;
  #closed = false;

  constructor(options: UnansweredOptions) {
    this.#options = options;
    this.#folder = join(options.dir, 'agent-requests');
  }

  /** Before the change is sent. Rejects with a `Refusal` if it cannot be kept. */
  keep(change: Omit<Change, 'at' | 'pid'>): Promise<void> {
    attended.set(change.id, this);
    return writeJsonFile(this.#pathOf(change.id), { ...change, at: Date.now(), pid: process.pid });
  }

  /** Once its outcome is known. */
  forget(id: string): void {
    rmSync(this.#pathOf(id), { force: true });
    attended.delete(id);
  }

  /** Shows the doubts that other processes have left, and goes on finding out. Cheap enough to call often. */
  takeUp(): void {
    if (performance.now() - this.#lookedAt >= LOOK_MS) this.#look();
  }

  /** Waits for one attempt at whatever was left in doubt on this peer. */
  async settle(peer: string): Promise<void> {
    this.#look();
    for (const { change, attempt } of [...this.#inherited.values()]) if (change.peer === peer) await attempt;
  }

  close(): void {
    this.#closed = true;
    for (const [id, keeper] of attended) if (keeper === this) attended.delete(id);
  }

  #pathOf(id: string): string {
    return join(this.#folder, `${id}.json`);
  }

  #look(): void {
    if (this.#closed) return;
    this.#lookedAt = performance.now();
    for (const file of existsSync(this.#folder) ? readdirSync(this.#folder) : []) {
      const change = file.endsWith('.json') ? this.#read(file) : null;
      if (!change || this.#inherited.has(change.id) || isAttended(change)) continue;
      this.#inherited.set(change.id, { change, attempt: null });
      this.#options.directory.recall(change.peer);
      this.#options.doubts.set(change.peer, { title: agentRequests[change.name].title, finding: null });
    }
    for (const left of this.#inherited.values()) {
      left.attempt ??= this.#findOut(left.change)
        .catch((error: unknown) => {
          // No key can sign just now. The doubt stays, and the next look tries again.
          if (!(error instanceof Refusal)) this.#options.onFault(error);
        })
        .finally(() => (left.attempt = null));
    }
  }

  #read(file: string): Change | null {
    try {
      return this.#damaged.has(file) ? null : readJsonFile(join(this.#folder, file), changeSchema);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#damaged.add(file);
      const summary = `The outcome of a change to an agent is unknown, and cannot be found out. ${error.message}`;
      this.#options.history.record({ kind: 'recovery.unknown', severity: 'warning', summary });
      return null;
    }
  }

  async #findOut(change: Change): Promise<void> {
    const { directory, asker } = this.#options;
    const { id, peer, operator } = change;
    const agent = directory.entries.get(peer)?.trusted;
    if (!isCurrent(agent)) return;
    // An agent with no record of a request says that it never arrived, which these two could not know.
    if (agent.key !== change.agentKey || Date.now() - change.at > KEEP_OUTCOMES_MS) {
      this.#conclude(change, failure('outcome-unknown', 'The agent no longer has its record of it. Check the peer.'));
      return;
    }
    const signer = await this.#options.signer();
    const { answered, outcome } = await asker.ask(agent, { id, action: FIND_OUT, args: null, operator, signer });
    if (answered) this.#conclude(change, outcome);
  }

  #conclude({ id, peer, name, subject, operator }: Change, raw: Outcome<unknown>): void {
    const { history, doubts } = this.#options;
    const { outcome, text } = this.#options.describe(name, raw);
    const unknown = !outcome.ok && outcome.code === 'outcome-unknown';
    // Another process may have found out, and recorded it, first.
    if (existsSync(this.#pathOf(id))) {
      history.record({
        kind: outcome.ok ? 'recovery.applied' : unknown ? 'recovery.unknown' : 'recovery.failed',
        severity: outcome.ok ? 'info' : 'warning',
        peer,
        actor: operator,
        summary: `Found out later about the request to ${subject}: ${outcome.ok ? 'applied: ' : ''}${text}`,
        detail: { request: id, action: name, ...(outcome.ok ? { result: outcome.value } : { code: outcome.code }) },
      });
    }
    this.forget(id);
    this.#inherited.delete(id);
    if ([...this.#inherited.values()].some(({ change }) => change.peer === peer)) return;
    doubts.set(peer, { title: agentRequests[name].title, finding: { applied: outcome.ok, text } });
  }
}
