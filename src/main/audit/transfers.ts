/** Files on their way from or to a screen, which knows them only by id. */
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { appendFile, mkdir, open, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Chunk } from '../../shared/history-jobs.ts';
import { CHUNK_BYTES, type HistoryArguments } from '../../shared/history.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { LogFile } from './import/import-logs.ts';
import { isRunning } from './write/pulse.ts';

const MAX_UPLOADS = 1000;
const MAX_UPLOADED_BYTES = 2 * 1024 ** 3;
const ABANDONED_MS = 600_000;

export function toChunk(piece: Buffer, offset: number, bytes: number): Chunk {
  const end = offset + piece.length;
  return { base64: piece.toString('base64'), next: end < bytes ? end : null, bytes };
}

export class Transfers {
  readonly #parent: string;
  readonly #folder: string;
  readonly #uploads = new Map<string, LogFile & { bytes: number; writing: boolean }>();
  #uploadedAt = 0;

  constructor(parent: string) {
    this.#parent = parent;
    this.#folder = join(parent, `${process.pid}-${randomUUID()}`);
  }

  /** Also clears away what consoles that were killed have left. */
  async pathFor(id: string): Promise<string> {
    if ((await mkdir(this.#folder, { recursive: true, mode: 0o700 })) !== undefined) {
      for (const name of await readdir(this.#parent)) {
        const [, pid] = /^(\d+)-/.exec(name) ?? [];
        if (pid !== undefined && !isRunning(Number(pid)))
          await rm(join(this.#parent, name), { recursive: true, force: true });
      }
    }
    return join(this.#folder, id);
  }

  async begin(name: string): Promise<string> {
    if (Date.now() - this.#uploadedAt > ABANDONED_MS) await this.discard([...this.#uploads.keys()]);
    if (this.#uploads.size >= MAX_UPLOADS) throw new Refusal('At most 1,000 files can be imported at once.');
    this.#uploadedAt = Date.now();
    const id = randomUUID();
    const path = await this.pathFor(id);
    await writeFile(path, '', { mode: 0o600 });
    this.#uploads.set(id, { path, name, bytes: 0, writing: false });
    return id;
  }

  async append({ upload: id, offset, base64 }: HistoryArguments<'uploadChunk'>): Promise<void> {
    const upload = this.#find(id);
    if (upload.writing || offset !== upload.bytes)
      throw new Refusal(`Send one piece at a time, from byte ${upload.bytes}.`);
    const piece = Buffer.from(base64, 'base64');
    this.#uploadedAt = Date.now();
    upload.writing = true;
    try {
      const held = [...this.#uploads.values()].reduce((sum, { bytes }) => sum + bytes, piece.length);
      if (held > MAX_UPLOADED_BYTES) throw new Refusal('At most 2 GiB can be uploaded at once.');
      await appendFile(upload.path, piece);
    } catch (error) {
      await this.discard([id]);
      throw error;
    }
    upload.bytes += piece.length;
    upload.writing = false;
  }

  /** Hands the files to `work`, and deletes them afterwards. */
  async consume<Result>(ids: string[], work: (files: LogFile[]) => Promise<Result>): Promise<Result> {
    const files = ids.map((id) => this.#find(id)).map(({ path, name }) => ({ path, name }));
    for (const id of ids) this.#uploads.delete(id);
    try {
      return await work(files);
    } finally {
      await this.discard(ids);
    }
  }

  /** `id` must be one that this console made up. */
  async read(id: string, offset: number): Promise<Chunk> {
    const file = await open(join(this.#folder, id));
    try {
      const { buffer, bytesRead } = await file.read(Buffer.alloc(CHUNK_BYTES), 0, CHUNK_BYTES, offset);
      return toChunk(buffer.subarray(0, bytesRead), offset, (await file.stat()).size);
    } finally {
      await file.close();
    }
  }

  async discard(ids: string[]): Promise<void> {
    for (const id of ids) {
      this.#uploads.delete(id);
      await rm(join(this.#folder, id), { force: true });
    }
  }

  async close(): Promise<void> {
    if (existsSync(this.#folder)) await rm(this.#folder, { recursive: true, force: true });
  }

  #find(id: string): LogFile & { bytes: number; writing: boolean } {
    const upload = this.#uploads.get(id);
    if (!upload) throw new Refusal('That upload has expired. Choose the file again.');
    return upload;
  }
}
