/** The small files in an agent's private folder. */
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import type { z } from 'zod';
import { jsonOrUndefined } from '../shared/json.ts';
import { Refusal } from '../shared/refusal.ts';
import { errorCode } from '../shared/error-code.ts';

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;

export function makePrivateFolder(path: string): void {
  fs.mkdirSync(path, { recursive: true, mode: 0o700 });
  if (!fs.lstatSync(path).isDirectory()) throw new Refusal(`${path} must be a real folder, not a link.`);
  fs.chmodSync(path, 0o700);
}

/** Follows no link and never blocks. `unusable` is anything but a readable regular file of at most `maxBytes`. */
export function readRegularFile(path: string, maxBytes: number): Buffer | 'missing' | 'unusable' {
  let file: number | undefined;
  try {
    file = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    const stat = fs.fstatSync(file);
    return stat.isFile() && stat.size <= maxBytes ? fs.readFileSync(file) : 'unusable';
  } catch (error) {
    if (errorCode(error) === '') throw error;
    return errorCode(error) === 'ENOENT' ? 'missing' : 'unusable';
  } finally {
    if (file !== undefined) fs.closeSync(file);
  }
}

export class StateFile<Value extends object> {
  readonly path: string;
  readonly #schema: z.ZodType<Value>;
  readonly #maxBytes: number;

  constructor(path: string, schema: z.ZodType<Value>, maxBytes = 4096) {
    this.path = path;
    this.#schema = schema;
    this.#maxBytes = maxBytes;
  }

  read(): Value | 'missing' | 'unusable' {
    const bytes = readRegularFile(this.path, this.#maxBytes);
    if (typeof bytes === 'string') return bytes;
    return this.#schema.safeParse(jsonOrUndefined(bytes.toString())).data ?? 'unusable';
  }

  /** Whole or not at all, and on disk before it returns. A link in the file's place is replaced, not followed. */
  write(value: Value): void {
    const folder = dirname(this.path);
    makePrivateFolder(folder);
    const draft = `${this.path}.${randomUUID()}.tmp`;
    try {
      fs.writeFileSync(draft, JSON.stringify(value), { mode: 0o600, flag: 'wx', flush: true });
      fs.renameSync(draft, this.path);
    } finally {
      fs.rmSync(draft, { force: true });
    }
    const handle = fs.openSync(folder, O_RDONLY);
    try {
      fs.fsyncSync(handle);
    } finally {
      fs.closeSync(handle);
    }
  }

  remove(): void {
    fs.rmSync(this.path, { force: true });
  }
}
