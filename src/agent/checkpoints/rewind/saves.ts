/**
 * What rewinds overwrote or cut, in the agent's own folder. A save is `pending` while its rewind is under way, and is
 * then renamed to its number. It holds these files, written in this order:
 *
 *     content        the log and the overwritten files, end to end
 *     <sha256>       each pruned blob, as a hard link; from another disk it goes in `content`
 *     journal.json   what is to change, and where each hash lies in `content`; written before any change
 *     summary.json   written when the files have changed, just before the log does
 */
import fs, { constants } from 'node:fs';
import { join } from 'node:path';
import type { RewindResult, SavedRewind } from '../../../shared/checkpoints.ts';
import { Folder, readAt } from '../disk/folder.ts';
import { closing } from '../disk/libc.ts';
import { CheckpointRefusal, orNull } from '../refusal.ts';
import { BLOB_NAME, readBlob, sha256, type Blobs, type ContentSource } from '../session/blobs.ts';
import { parseObject, sessionIdsIn } from '../session/format.ts';
import type { Change, Keep } from './plan.ts';

export const PENDING = 'pending';
const WRITE_BYTES = 1024 * 1024;

/** Stands for a log, and for any that has only grown since. */
export interface LogMark {
  hash: string;
  bytes: number;
}

export function markOf(log: Buffer): LogMark {
  return { hash: sha256(log), bytes: log.length };
}

export function grewFrom(log: Buffer, { hash, bytes }: LogMark): boolean {
  return log.length >= bytes && sha256(log.subarray(0, bytes)) === hash;
}

type Places = Record<string, [offset: number, length: number]>;

export interface Journal {
  /** The id of the request, by which its outcome can be found later. */
  request?: string | undefined;
  workspace: string;
  temporaryPrefix: string;
  logBefore: LogMark;
  changes: Change[];
  /** Blobs that the session no longer needs afterwards. */
  pruned: string[];
  places: Places;
}

export interface Summary extends Omit<SavedRewind, 'id' | 'state'> {
  logAfter: LogMark;
  /** Paths in the journal that were not changed after all. */
  failed: string[];
  /** The answer, for a request whose reply was lost. */
  answer?: { request: string; result: Omit<RewindResult, 'id'> };
}

export function unsettledSessions(savesDir: string): string[] {
  return sessionIdsIn(savesDir).filter((id) => new Saves(savesDir, id).hasPending);
}

export class Saves {
  readonly #dir: string;

  constructor(savesDir: string, session: string) {
    this.#dir = join(savesDir, session);
  }

  get hasPending(): boolean {
    return fs.existsSync(join(this.#dir, PENDING));
  }

  /** Newest first. */
  ids(): number[] {
    const names = orNull(() => fs.readdirSync(this.#dir), 'ENOENT') ?? [];
    return names
      .filter((name) => /^\d+$/.test(name))
      .map(Number)
      .sort((a, b) => b - a);
  }

  journal(id: number | typeof PENDING): Journal | null {
    return this.#readJson(id, 'journal.json') as Journal | null;
  }

  summary(id: number | typeof PENDING): Summary | null {
    return this.#readJson(id, 'summary.json') as Summary | null;
  }

  withContent<Result>(id: number | typeof PENDING, { places }: Journal, work: (read: ContentSource) => Result): Result {
    return Folder.open(join(this.#dir, String(id))).use((folder) =>
      closing(folder.open('content', constants.O_RDONLY), (fd) =>
        work((hash) => {
          if (!places[hash]) return readBlob(folder, hash);
          const content = readAt(fd, ...places[hash]);
          return sha256(content) === hash ? content : null;
        }),
      ),
    );
  }

  /** Starts the pending save with whatever `work` keeps and the blobs that it will prune, and makes it durable. */
  begin(blobs: Blobs, work: (keep: Keep) => Omit<Journal, 'places'>): Journal {
    fs.mkdirSync(this.#dir, { recursive: true, mode: 0o700 });
    Folder.open(join(this.#dir, '..')).use((parent) => parent.sync());
    const pending = Folder.open(this.#dir).use((folder) => folder.ensureChild(PENDING, 0o700));
    return pending.use(() =>
      closing(pending.open('content', constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL, 0o600), (fd) => {
        const places: Places = {};
        const waiting: Buffer[] = [];
        let [size, written] = [0, 0];
        const write = (): void => {
          fs.writeFileSync(fd, Buffer.concat(waiting.splice(0)));
          written = size;
        };
        const keep: Keep = (hash, content) => {
          if (hash in places) return;
          places[hash] = [size, content.length];
          size += content.length;
          waiting.push(content);
          if (size - written >= WRITE_BYTES) write();
        };
        const journal = { ...work(keep), places };
        for (const name of journal.pruned.filter((blob) => BLOB_NAME.test(blob))) {
          // A link spares the copy now and the freeing of the blob's space afterwards, which costs more.
          const content = blobs.linkInto(pending, name) ? null : blobs.read(name);
          if (content) keep(name, content);
        }
        write();
        fs.fsyncSync(fd);
        pending.replace('journal.json', JSON.stringify(journal));
        return journal;
      }),
    );
  }

  summarise(summary: Summary): void {
    Folder.open(join(this.#dir, PENDING)).use((pending) => pending.replace('summary.json', JSON.stringify(summary)));
  }

  /** Gives the pending save its number. */
  keep(): number {
    const id = (this.ids()[0] ?? 0) + 1;
    Folder.open(this.#dir).use((folder) => {
      folder.rename(PENDING, String(id));
      folder.sync();
    });
    return id;
  }

  discard(): void {
    Folder.open(this.#dir).use((folder) => {
      // Without its journal, whatever is left of the rest means nothing.
      folder.child(PENDING).use((pending) => pending.remove('journal.json'));
      folder.removeFolder(PENDING, true);
    });
  }

  /** The latest saves, newest first, with whether each can be undone while the log is as given. */
  list(log: Buffer, limit: number): SavedRewind[] {
    const undone = new Set<number>();
    return this.ids()
      .slice(0, limit)
      .flatMap((id) => {
        const summary = this.summary(id);
        if (!summary) return [];
        const { kind, at, target, files, logAfter } = summary;
        if (kind === 'undo' && !undone.has(id)) undone.add(target);
        const state = undone.has(id) ? 'undone' : grewFrom(log, logAfter) ? 'undoable' : 'superseded';
        return { id, kind, at, target, files, state };
      });
  }

  #readJson(id: number | typeof PENDING, name: string): object | null {
    const path = join(this.#dir, String(id), name);
    const text = orNull(() => fs.readFileSync(path, 'utf8'), 'ENOENT');
    const value = text === null ? null : parseObject(text);
    if (text !== null && !value) throw new CheckpointRefusal('corrupt', `${path} is damaged. Nothing was changed.`);
    return value;
  }
}
