import fs from 'node:fs';
import type { Folder } from './folder.ts';
import { libc } from './libc.ts';

/** A few files are synced one by one, since a sync of the whole disk also waits for what other programs wrote. */
const SYNCED_SINGLY = 8;

/** Makes many writes durable with one wait for each disk. */
export class Flusher {
  #added = 0;
  readonly #disks = new Map<number, Folder>();

  /** `fd` is a file in `folder`, or the folder itself. It is durable once `flush` has returned. */
  add(folder: Folder, fd = folder.fd): void {
    if (++this.#added <= SYNCED_SINGLY) fs.fsyncSync(fd);
    else if (!this.#disks.has(folder.stats.dev)) this.#disks.set(folder.stats.dev, folder.child('.'));
  }

  flush(): void {
    for (const folder of this.#disks.values()) libc().syncfs(folder.fd);
    this.#release();
  }

  static run<Result>(work: (flusher: Flusher) => Result): Result {
    const flusher = new Flusher();
    try {
      const result = work(flusher);
      flusher.flush();
      return result;
    } finally {
      flusher.#release();
    }
  }

  #release(): void {
    for (const folder of this.#disks.values()) folder.close();
    this.#disks.clear();
    this.#added = 0;
  }
}
