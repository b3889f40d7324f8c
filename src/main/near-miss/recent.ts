/**
 * The last 15 minutes of the fleet's state, as a ring of packed pieces in the data folder. On disk it costs the console
 * no memory, outlives a crash, and is within reach of the command line.
 */
import { mkdir, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { RECENT_MS } from '../../shared/history-capture.ts';
import { modifiedAt } from '../json-file.ts';
import { ifPresent, namesIn, readIfPresent, writePrivateFile } from '../keys/files.ts';

export const MAX_RECENT_BYTES = 32 * 1024 * 1024;
/** A piece outlasts the 15 minutes by this much, so that it does not go while it is being copied to an incident. */
const SLACK_MS = 60_000;
const REQUEST = 'write-now';

export interface RecentPiece {
  name: string;
  from: number;
  to: number;
  /** A piece that the size cap dropped stays as an empty file, to tell of that. */
  bytes: number;
}

export class RecentFleet {
  readonly #folder: string;
  readonly #maxBytes: number;

  constructor(dir: string, maxBytes = MAX_RECENT_BYTES) {
    this.#folder = join(dir, 'recent-fleet');
    this.#maxBytes = maxBytes;
  }

  /** Changes whenever some process has asked for the piece in hand. */
  get request(): number {
    return modifiedAt(join(this.#folder, REQUEST));
  }

  async askForLatest(): Promise<void> {
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await writeFile(join(this.#folder, REQUEST), '');
  }

  async add({ from, to }: Pick<RecentPiece, 'from' | 'to'>, content: Buffer): Promise<void> {
    // Room is made first, so that a full disk is not kept full by old pieces.
    let bytes = content.length;
    for (const piece of (await this.list()).reverse()) {
      const path = join(this.#folder, piece.name);
      // One from the future was written before the clock was put back, and would pass for a time that it never saw.
      if (piece.to < to - RECENT_MS - SLACK_MS || piece.from > to + SLACK_MS) await rm(path, { force: true });
      else if ((bytes += piece.bytes) > this.#maxBytes && piece.bytes > 0) await writePrivateFile(path, '');
    }
    await writePrivateFile(join(this.#folder, `${from}-${to}.json.gz`), content);
  }

  /** Oldest first. */
  async list(): Promise<RecentPiece[]> {
    const pieces: RecentPiece[] = [];
    for (const name of await namesIn(this.#folder)) {
      const [, from, to] = /^(\d+)-(\d+)\.json\.gz$/.exec(name) ?? [];
      const found = to === undefined ? null : await ifPresent(stat(join(this.#folder, name)));
      if (found) pieces.push({ name, from: Number(from), to: Number(to), bytes: found.size });
    }
    return pieces.sort((a, b) => a.from - b.from || b.to - a.to);
  }

  /** Null if it has been dropped since it was listed. */
  async read({ name }: RecentPiece): Promise<Buffer | null> {
    const content = await readIfPresent(join(this.#folder, name));
    return content?.length ? content : null;
  }
}
