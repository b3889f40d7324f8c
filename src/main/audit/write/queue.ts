import type { HistoryStatus } from '../../../shared/history.ts';
import { countOf } from '../../../shared/plain-text.ts';
import { messageOf, Refusal } from '../../../shared/refusal.ts';
import { toEntry, type Entry } from '../entry.ts';
import type { Timed, Writer } from './writer.ts';

const BATCH = 5000;
/** After a batch larger than this, more records are on their way, and gather for a while to share one commit. */
const STREAM = 8;
const GATHER_MS = 50;
const RETRY_MS = 500;
const DURABLE_DEADLINE_MS = 4000;
/** Time for a commit that began just before its deadline. */
const COMMIT_GRACE_MS = 1000;
/** Past this much waiting text only stops, resumes and critical records are kept, and past twice this, none. */
const MAX_WAITING_BYTES = 64 * 1024 * 1024;

const sizeOf = ({ summary, detail, raw }: Entry): number =>
  300 + summary.length + (detail?.length ?? 0) + (raw?.length ?? 0);

/** Holds records until the writer has them on disk, in order, retrying for as long as that takes. */
export class WriteQueue {
  readonly #append: Writer['append'];
  readonly #changed: () => void;
  readonly #settlers = new Map<Timed, (failure?: string) => void>();
  #entries: Timed[] = [];
  #bytes = 0;
  #lost = 0;
  #flushes: { last: Timed; resolve: () => void }[] = [];
  #writing = false;
  #scheduled = false;
  #gatherUntil = 0;
  #retry: NodeJS.Timeout | undefined;
  #state: Omit<HistoryStatus, 'pending'> = { state: 'opening', detail: '', lastSeq: 0 };

  constructor(append: Writer['append'], changed: () => void) {
    this.#append = append;
    this.#changed = changed;
  }

  get status(): HistoryStatus {
    return { ...this.#state, pending: this.#entries.length };
  }

  add(entry: Entry): void {
    if (this.#bytes > MAX_WAITING_BYTES) {
      const vital = entry.severity === 'critical' || /^(stop|resume)\./.test(entry.kind);
      if (!vital || this.#bytes > 2 * MAX_WAITING_BYTES) {
        this.#lost++;
        return;
      }
    }
    this.#push(entry);
    this.#writeSoon();
  }

  addDurably(entry: Timed): Promise<void> {
    entry.deadline = Date.now() + DURABLE_DEADLINE_MS;
    return new Promise((resolve, reject) => {
      const settle = (failure?: string): void => {
        clearTimeout(timer);
        this.#settlers.delete(entry);
        if (failure === undefined) resolve();
        else reject(new Refusal(`This cannot be recorded, so it was not done. ${failure}`));
      };
      const timer = setTimeout(() => {
        settle(this.#lateness());
      }, DURABLE_DEADLINE_MS + COMMIT_GRACE_MS);
      this.#settlers.set(entry, settle);
      this.#push(entry);
      void this.flush();
    });
  }

  /** Resolves when what is waiting now has been written or an attempt has failed, however much is added meanwhile. */
  flush(): Promise<void> {
    const last = this.#entries.at(-1);
    if (!last) return Promise.resolve();
    const flushed = new Promise<void>((resolve) => this.#flushes.push({ last, resolve }));
    if (!this.#writing) void this.#writeAll();
    return flushed;
  }

  /** Takes the outcome of other work by the writer. */
  report(outcome: { lastSeq: number } | { error: unknown }): void {
    this.#state =
      'error' in outcome
        ? { ...this.#state, state: 'failing', detail: messageOf(outcome.error) }
        : { state: 'writing', detail: '', lastSeq: outcome.lastSeq };
    this.#changed();
  }

  /** Gives up, and returns what is still owed to the history. */
  abandon(): Entry[] {
    clearTimeout(this.#retry);
    for (const settle of this.#settlers.values()) settle(this.#lateness());
    this.#admitLoss();
    return this.#entries.splice(0).filter(({ deadline }) => deadline === undefined);
  }

  #push(entry: Timed): void {
    this.#entries.push(entry);
    this.#bytes += sizeOf(entry);
  }

  #lateness(): string {
    return this.#state.detail || 'The history did not answer in time.';
  }

  #admitLoss(): void {
    if (this.#lost === 0) return;
    const summary = `${countOf(this.#lost, 'record')} did not fit in memory while waiting to be written`;
    this.#push(toEntry({ kind: 'history.overflowed', severity: 'critical', summary, detail: { count: this.#lost } }));
    this.#lost = 0;
  }

  #writeSoon(): void {
    const due = (): boolean => this.#entries.length > 0 && !this.#writing && !this.#retry;
    if (this.#scheduled || !due()) return;
    this.#scheduled = true;
    const write = (): void => {
      this.#scheduled = false;
      if (due()) void this.#writeAll();
    };
    const waitMs = this.#gatherUntil - performance.now();
    if (waitMs > 0) setTimeout(write, waitMs);
    else setImmediate(write);
  }

  async #writeAll(): Promise<void> {
    clearTimeout(this.#retry);
    this.#retry = undefined;
    this.#writing = true;
    try {
      do {
        const { length } = this.#entries;
        const { lastSeq, judgedAt } = await this.#append(this.#entries.slice(0, BATCH));
        for (const entry of this.#entries.splice(0, Math.min(length, BATCH))) {
          this.#bytes -= sizeOf(entry);
          while (this.#flushes[0]?.last === entry) this.#flushes.shift()?.resolve();
          if (entry.deadline === undefined) continue;
          this.#settlers.get(entry)?.(judgedAt <= entry.deadline ? undefined : this.#lateness());
        }
        this.#admitLoss();
        this.report({ lastSeq });
        this.#gatherUntil = length > STREAM ? performance.now() + GATHER_MS : 0;
      } while (this.#entries.length >= (this.#flushes.length > 0 ? 1 : BATCH));
    } catch (error) {
      this.#retry = setTimeout(() => void this.flush(), RETRY_MS).unref();
      this.report({ error });
    } finally {
      this.#writing = false;
      for (const { resolve } of this.#flushes.splice(0)) resolve();
      this.#writeSoon();
    }
  }
}
