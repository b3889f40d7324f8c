import { extname } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { HistoryArguments, HistoryResults, HistoryStatus } from '../../shared/history.ts';
import type { KeyStore } from '../keys/key-store.ts';
import type { Reader } from './history-reader.worker.ts';
import { Journal, type JournalOptions } from './journal.ts';
import type { Recorder } from './recorder.ts';
import { secretsIn } from './secrets.ts';
import { Thread } from './thread.ts';

export interface HistoryOptions extends JournalOptions {
  keys: KeyStore;
  /** The operator's name. */
  actor: string;
}

export type HistoryHandlers = {
  [Name in keyof HistoryResults]: (input: HistoryArguments<Name>) => Promise<HistoryResults[Name]>;
};

export interface History extends Recorder {
  status(): HistoryStatus;
  readonly actions: HistoryHandlers;
  /** Writes what is waiting, or leaves it in a file for the next opener. Rejects with a `Refusal` if neither works. */
  close(): Promise<void>;
}

/** Returns at once. SQLite runs in worker threads, which start when they are first needed. */
export function openHistory(options: HistoryOptions): History {
  const journal = new Journal(options, secretsIn(options.keys));
  const reader = new Thread<Reader>(
    () =>
      new Worker(new URL(`./history-reader.worker${extname(import.meta.url)}`, import.meta.url), {
        workerData: options.dir,
      }),
    {},
  );
  let closing: Promise<void> | undefined;
  return {
    record: journal.record.bind(journal),
    recordDurably: journal.recordDurably.bind(journal),
    recordSample: journal.recordSample.bind(journal),
    status: () => journal.status(),
    actions: {
      async searchHistory(query) {
        await journal.settled();
        return reader.call((remote) => remote.search(query));
      },
    },
    close: () => (closing ??= reader.stop().then(() => journal.close())),
  };
}
