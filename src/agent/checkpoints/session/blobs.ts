import { hash } from 'node:crypto';
import { Flusher } from '../disk/flusher.ts';
import { uniqueSuffix, type Folder } from '../disk/folder.ts';
import { MAX_FILE_BYTES } from '../limits.ts';
import { orNull } from '../refusal.ts';
import { FILES } from './format.ts';
import type { Session } from './session.ts';

export function sha256(content: Buffer | string): string {
  return hash('sha256', content);
}

export const BLOB_NAME = /^[0-9a-f]{64}$/;

/** Gives the content that has a hash, or null if it is missing or altered. */
export type ContentSource = (hash: string) => Buffer | null;

export function readBlob(folder: Folder, name: string): Buffer | null {
  const found = orNull(() => folder.read(name, MAX_FILE_BYTES));
  return found?.kind === 'file' && sha256(found.content) === name ? found.content : null;
}

/** A session's file contents, each named by its SHA-256. */
export class Blobs {
  readonly #session: Session;
  #folder: Folder | null;

  private constructor(session: Session) {
    this.#session = session;
    this.#folder = orNull(() => session.folder.descend(FILES.blobs), 'ENOENT');
  }

  static use<Result>(session: Session, work: (blobs: Blobs) => Result): Result {
    const blobs = new Blobs(session);
    try {
      return work(blobs);
    } finally {
      blobs.#folder?.close();
    }
  }

  readonly read: ContentSource = (name) => this.#folder && readBlob(this.#folder, name);

  /** False if no hard link can be made, as from one disk to another. */
  linkInto(folder: Folder, name: string): boolean {
    return orNull(() => this.#folder?.link(name, folder)) !== null;
  }

  /** Includes the temporary files that a crash left. */
  names(): string[] {
    return (this.#folder?.list() ?? []).filter((entry) => !entry.isDirectory()).map((entry) => entry.name);
  }

  remove(name: string): void {
    this.#folder?.remove(name);
  }

  /** Under the lock. Passes over any that `source` lacks. */
  copy(names: Iterable<string>, source: ContentSource): void {
    this.write((put) => {
      for (const name of names) {
        const content = source(name);
        if (content) put(content);
      }
    });
  }

  /** Under the lock. What `work` puts is durable when this returns, and no blob has its name before it is whole. */
  write<Result>(work: (put: (content: Buffer) => string) => Result): Result {
    const suffix = `.tmp-${uniqueSuffix()}`;
    const staged = new Set<string>();
    try {
      const result = Flusher.run((flusher) =>
        work((content) => {
          const name = sha256(content);
          // zero does not sync its blobs, so one that is there may have been spoilt by a power cut.
          if (staged.has(name) || this.read(name)) return name;
          const folder = (this.#folder ??= this.#session.folder.descend(FILES.blobs, 0o700));
          folder.create(name + suffix, content, (fd) => flusher.add(folder, fd));
          staged.add(name);
          return name;
        }),
      );
      for (const name of staged) this.#folder?.rename(name + suffix, name);
      if (staged.size > 0) this.#folder?.sync();
      return result;
    } catch (error) {
      for (const name of staged) this.remove(name + suffix);
      throw error;
    }
  }
}
