import type { Checkpoint } from '../../mesh/witness/checkpoint.ts';
import type { HistoryStatus } from '../../shared/history.ts';
import { countOf } from '../../shared/plain-text.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import { toEntry, type Entry } from './entry.ts';
import { historyPaths } from './paths.ts';
import type { NewRecord, Recorder } from './recorder.ts';
import type { Secrets } from './secrets.ts';
import { Thread, type Remote } from './thread.ts';
import { Assurances } from './write/assurances.ts';
import { WriteQueue } from './write/queue.ts';
import { Sampler } from './write/sampler.ts';
import { spool, spoolAtOnce } from './write/spool.ts';
import type { Writer, WriterHost } from './write/writer.ts';

const TEND_MS = 5000;
/** How long a close waits while nothing gets written, as behind a key store's unlock prompt. */
const CLOSE_PATIENCE_MS = 10_000;

export interface JournalOptions {
  dir: string;
  onStatus?: (status: HistoryStatus) => void;
  /** A newly signed checkpoint, to publish to witnesses. At most one every five seconds, and one on closing. */
  onCheckpoint?: (checkpoint: Checkpoint) => void;
  /** The history was found cut, replaced or altered, on opening, while writing or by a verification. */
  onTampered?: (message: string) => void;
  /** For commands that only read: nothing is created or changed until something is recorded. */
  passive?: boolean;
}

/** The console's side of writing: queues records for the writer thread and keeps the checkpoint fresh. */
export class Journal implements Recorder {
  readonly #options: JournalOptions;
  readonly #writer: Thread<Writer>;
  readonly #queue: WriteQueue;
  readonly #sampler = new Sampler(this.record.bind(this));
  readonly #assurances = new Assurances();
  readonly #timer: NodeJS.Timeout;
  #consoleId: unknown;
  #listening = false;
  #tending: Promise<void> | undefined;
  #closed = false;
  #stalled: NodeJS.Timeout | undefined;
  checkpoint: Checkpoint | null = null;

  constructor(options: JournalOptions, secrets: Secrets) {
    const { dir, onStatus, onTampered, passive = false } = options;
    this.#options = options;
    const host: WriterHost = { ...secrets, tampered: (message) => Promise.resolve(onTampered?.(message)) };
    this.#writer = new Thread('history-writer', dir, host);
    this.#queue = new WriteQueue(
      (entries) => this.#writer.call((writer) => writer.append(entries)),
      () => {
        this.#stalled?.refresh();
        onStatus?.(this.status());
      },
    );
    const tendIfIdle = (): void => {
      if (!this.#closed && (!passive || this.#writer.started)) void (this.#tending ?? this.#tend());
    };
    this.#timer = setInterval(tendIfIdle, TEND_MS).unref();
    setImmediate(tendIfIdle);
  }

  status(): HistoryStatus {
    return this.#queue.status;
  }

  record(record: NewRecord): void {
    const entry = this.#entryFor(record);
    if (this.#closed) {
      this.#keepLate(entry);
      return;
    }
    this.#assurances.note(record, entry.at);
    this.#queue.add(entry);
  }

  async recordDurably(record: NewRecord): Promise<void> {
    if (this.#closed) throw new Refusal('The history is closed.');
    await this.#queue.addDurably(this.#entryFor(record));
  }

  recordSample(group: string, record: NewRecord): void {
    if (this.#closed || this.#assurances.withdrawnBy(record)) this.record(record);
    else this.#sampler.offer(group, record);
  }

  /** Waits for what has been recorded so far, so that a read sees it, unless writing is failing. */
  async settled(): Promise<void> {
    const { state, pending } = this.status();
    if (state === 'failing' || pending === 0) return;
    await this.#within(this.#queue.flush(), 2000);
  }

  /** Writes what is waiting and signs the head. A failure shows in the status. */
  async seal(): Promise<void> {
    if (this.#closed) return;
    await this.#queue.flush();
    if (this.#writer.started || this.#options.passive !== true) await this.#tend();
  }

  /** Runs one of the writer's own operations after everything recorded so far. */
  async operate<Result>(work: (writer: Remote<Writer>) => Promise<Result>): Promise<Result> {
    if (this.#closed) throw new Refusal('The history is closed.');
    await this.#queue.flush();
    const result = await this.#writer.call(work);
    await this.seal();
    return result;
  }

  async close(): Promise<void> {
    this.#sampler.flush();
    this.#closed = true;
    this.#listening = false;
    clearInterval(this.#timer);
    const finished = await this.#within(this.#finish(), CLOSE_PATIENCE_MS);
    const owed = this.#queue.abandon();
    if (!finished) await this.#writer.kill();
    if (owed.length === 0) return;
    try {
      await spool(historyPaths(this.#options.dir).spool, owed);
    } catch (error) {
      throw new Refusal(`${countOf(owed.length, 'record')} could not be saved: ${messageOf(error)}`, { cause: error });
    }
  }

  /** The next process to open the history writes it. */
  #keepLate(entry: Entry): void {
    try {
      spoolAtOnce(historyPaths(this.#options.dir).spool, entry);
    } catch (error) {
      process.emitWarning(`A ${entry.kind} record came after the history closed, and is lost: ${messageOf(error)}`);
    }
  }

  async #finish(): Promise<void> {
    // A flush that ends with more waiting has admitted an overflow, or has failed.
    await this.#queue.flush();
    if (this.status().state !== 'failing') await this.#queue.flush();
    if (!this.#writer.started) return;
    if (this.status().pending === 0) await this.#tend();
    await this.#writer.stop();
  }

  /** False if the work has not ended, and the writer has reported nothing, for this long. */
  async #within(work: Promise<void>, milliseconds: number): Promise<boolean> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<boolean>((resolve) => (timer = setTimeout(resolve, milliseconds, false)));
    if (this.#closed) this.#stalled = timer;
    return Promise.race([work.then(() => true), late]).finally(() => {
      clearTimeout(timer);
    });
  }

  #tend(): Promise<void> {
    const consoleId = this.#listening ? String(this.#consoleId) : null;
    const tending = this.#writer
      .call((writer) => writer.tend(consoleId))
      .then(
        ({ lastSeq, checkpoint }) => {
          // Tending may need no write, so its success says nothing about records that are still failing.
          const { state, pending } = this.status();
          if (state !== 'failing' || pending === 0) this.#queue.report({ lastSeq });
          if (!checkpoint || checkpoint.mac === this.checkpoint?.mac) return;
          this.checkpoint = checkpoint;
          this.#options.onCheckpoint?.(checkpoint);
        },
        (error: unknown) => {
          this.#queue.report({ error });
        },
      )
      .finally(() => {
        if (this.#tending === tending) this.#tending = undefined;
      });
    return (this.#tending = tending);
  }

  /** Follows this process's console, so that the periods when it was not listening can be worked out later. */
  #entryFor(record: NewRecord): Entry {
    switch (record.kind) {
      case 'console.started':
        this.#consoleId = record.detail?.consoleId;
        this.#listening = record.detail?.role === 'console';
        if (this.#listening) setImmediate(() => void (this.#closed || this.#tend()));
        break;
      case 'console.closed':
        this.#listening = false;
        break;
      case 'link.up':
      case 'link.down':
        return toEntry({ ...record, detail: { consoleId: this.#consoleId, ...record.detail } });
    }
    return toEntry(record);
  }
}
