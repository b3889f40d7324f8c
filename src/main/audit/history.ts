import type { Checkpoint } from '../../mesh/witness/checkpoint.ts';
import { CHUNK_BYTES, type HistoryArguments, type HistoryResults, type HistoryStatus } from '../../shared/history.ts';
import { Refusal } from '../../shared/refusal.ts';
import { loadAttachment, lostAttachment, saveAttachment } from './attachments.ts';
import type { Reader } from './history-reader.worker.ts';
import { Jobs } from './jobs.ts';
import { Journal } from './journal.ts';
import { historyPaths } from './paths.ts';
import type { Recorder } from './recorder.ts';
import { secretsIn } from './secrets.ts';
import { Tasks, type HistoryOptions } from './tasks.ts';
import { asRefusal, Thread, type Remote } from './thread.ts';
import { toChunk, Transfers } from './transfers.ts';

export type { HistoryOptions };

const READER_IDLE_MS = 30_000;

export type HistoryHandlers = {
  [Name in keyof HistoryResults]: (input: HistoryArguments<Name>) => Promise<HistoryResults[Name]>;
};

export interface History extends Recorder {
  status(): HistoryStatus;
  readonly actions: HistoryHandlers;
  readonly tasks: Tasks;
  /** For long work of other parts, on a file that a screen has uploaded. */
  readonly jobs: Pick<Jobs, 'start'>;
  readonly transfers: Pick<Transfers, 'consume'>;
  /** The latest checkpoint that this process signed, for a witness that has just joined. */
  checkpoint(): Checkpoint | null;
  /** Keeps up to 8 MiB beside the chain, with its hash in the chain. A later one of the same name takes its place. */
  attach(attachment: { incident: string; name: string; mediaType: string; content: Buffer }): Promise<void>;
  /** Null if there is none. Refuses a file that no longer matches its hash. */
  attachment(incident: string, name: string): Promise<Buffer | null>;
  /** Writes what is waiting, or leaves it in a file for the next opener. Rejects with a `Refusal` if neither works. */
  close(): Promise<void>;
}

/** Returns at once. SQLite runs in worker threads, which start when they are first needed. */
export function openHistory(options: HistoryOptions): History {
  const { dir } = options;
  const paths = historyPaths(dir);
  const journal = new Journal(options, secretsIn(options.keys));
  const tasks = new Tasks(options, journal);
  const transfers = new Transfers(paths.transfers);
  const jobs = new Jobs((id) => transfers.discard([id]));
  const newReader = (): Thread<Reader> => new Thread('history-reader', dir, {}, { idleMs: READER_IDLE_MS });
  // Counting can take a while, and the list must not wait behind it.
  const readers = { list: newReader(), count: newReader() };
  let closing: Promise<void> | undefined;
  /** The attachment that a screen is part-way through, so that it is not read and hashed again for each chunk. */
  let sending: { incident: string; name: string; content: Buffer } | undefined;

  async function read<Result>(
    query: (reader: Remote<Reader>) => Promise<Result>,
    thread = readers.list,
  ): Promise<Result> {
    await journal.settled();
    if (closing) throw new Refusal('The history is closed.');
    return thread.call(query);
  }

  async function attachment(incident: string, name: string): Promise<Buffer | null> {
    const listed = (await read((reader) => reader.attachments({ incident }))).findLast((found) => found.name === name);
    if (!listed) return null;
    const content = await loadAttachment(paths.attachments, listed);
    if (content) return content;
    options.onTampered?.(lostAttachment(listed));
    throw new Refusal(lostAttachment(listed));
  }

  const actions: HistoryHandlers = {
    searchHistory: (query) => read((reader) => reader.search(query)),
    historyRecord: (query) => read((reader) => reader.record(query)),
    historyHistogram: (query) => read((reader) => reader.histogram(query), readers.count),
    historyFacets: () => read((reader) => reader.facets(undefined), readers.count),
    historyGaps: (range) => read((reader) => reader.gaps(range), readers.count),

    listIncidents: (query) => read((reader) => reader.listIncidents(query)),
    incidentDetail: (query) => read((reader) => reader.incidentDetail(query), readers.count),
    async addIncidentNote({ incident, text }) {
      await read((reader) => reader.findIncident({ incident }));
      await journal.recordDurably({
        kind: 'incident.note',
        severity: 'info',
        summary: text,
        actor: options.actor,
        incident,
      });
      return null;
    },
    async attachmentChunk({ incident, name, offset }) {
      const begun = offset > 0 && sending?.incident === incident && sending.name === name ? sending.content : null;
      const content = begun ?? (await attachment(incident, name));
      if (!content) throw new Refusal(`This incident has no attachment "${name}".`);
      const chunk = toChunk(content.subarray(offset, offset + CHUNK_BYTES), offset, content.length);
      sending = chunk.next === null ? undefined : { incident, name, content };
      return chunk;
    },

    beginUpload: async ({ name }) => ({ upload: await transfers.begin(name).catch(refuse) }),
    uploadChunk: (chunk) => transfers.append(chunk).then(() => null, refuse),
    importLogs: ({ uploads }) =>
      jobs.start('import', (control) => transfers.consume(uploads, (files) => tasks.importLogs(files, control))),
    verifyHistory: () => jobs.start('verify', (control) => tasks.verify(control)),
    verifyBundle: ({ upload, publicKey }) =>
      jobs.start('verify-bundle', (control) =>
        transfers.consume([upload], ([file]) =>
          tasks.verifyBundle(file?.path ?? '', publicKey === '' ? undefined : publicKey, control),
        ),
      ),
    exportHistory: (request) =>
      jobs.start('export', async (control, id) =>
        tasks.export(request, await transfers.pathFor(id).catch(refuse), control),
      ),
    async exportChunk({ job, offset }) {
      const ready = jobs.list().some(({ id, kind, state }) => id === job && kind === 'export' && state === 'done');
      if (!ready) throw new Refusal('That export is not ready, or is no longer kept.');
      return transfers.read(job, offset).catch(refuse);
    },
    historyJobs: () => Promise.resolve(jobs.list()),
    endHistoryJob: ({ job }) => jobs.end(job).then(() => null),

    historyKeys: () => tasks.keys(),
    setFleetAuditKey: ({ key }) => tasks.setFleetKey(key).then(() => null),
    async rotateHistoryKey() {
      options.authorise?.("change the history's key");
      return { keyId: await journal.operate((writer) => writer.rotateKey(options.actor)) };
    },
    async setHistoryAside({ reason }) {
      options.authorise?.('set the history aside');
      // Windows cannot move a folder while a file in it is open.
      await Promise.all([readers.list.stop(), readers.count.stop()]);
      return { folder: await journal.operate((writer) => writer.setAside(options.actor, reason)) };
    },
  };

  return {
    record: journal.record.bind(journal),
    recordDurably: journal.recordDurably.bind(journal),
    recordSample: journal.recordSample.bind(journal),
    status: () => journal.status(),
    checkpoint: () => journal.checkpoint,
    actions,
    tasks,
    jobs,
    transfers,
    attachment,
    async attach({ incident, name, mediaType, content }) {
      const sha256 = await saveAttachment(paths.attachments, content).catch(refuse);
      const detail = { name, mediaType, bytes: content.length, sha256 };
      journal.record({ kind: 'incident.attachment', severity: 'info', summary: `Attached ${name}`, incident, detail });
    },
    close: () => (closing ??= close()),
  };

  async function close(): Promise<void> {
    // The records come first: a job in the middle of a long check may be slow to stop.
    const others = Promise.all([jobs.close(), readers.list.stop(), readers.count.stop()]);
    try {
      await journal.close();
    } finally {
      await others;
      await transfers.close();
    }
  }
}

function refuse(error: unknown): never {
  throw asRefusal(error);
}
