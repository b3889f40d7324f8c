import { readFileSync, statSync } from 'node:fs';
import type { z } from 'zod';
import { errorCode } from '../shared/error-code.ts';
import { messageOf, Refusal } from '../shared/refusal.ts';
import { writePrivateFile } from './keys/files.ts';

/** Null if there is no such file. Anything else that keeps it from being read is a `Refusal` that names it. */
export function readJsonFile<Value>(path: string, schema: z.ZodType<Value>): Value | null {
  let content: unknown;
  try {
    content = JSON.parse(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    if (['ENOENT', 'ENOTDIR'].includes(errorCode(error))) return null;
    throw new Refusal(`${path} cannot be read: ${messageOf(error)}`);
  }
  const parsed = schema.safeParse(content);
  if (!parsed.success) throw new Refusal(`${path} is not valid: ${describeIssues(parsed.error)}`);
  return parsed.data;
}

export function describeIssues(error: z.ZodError): string {
  return error.issues
    .slice(0, 3)
    .map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message))
    .join('; ');
}

export async function writeJsonFile(path: string, value: unknown): Promise<void> {
  try {
    await writePrivateFile(path, `${JSON.stringify(value, null, 2)}\n`);
  } catch (error) {
    throw new Refusal(`${path} cannot be written: ${messageOf(error)}`);
  }
}

/** When a file or folder last changed, in Unix milliseconds; 0 if that cannot be known. */
export function modifiedAt(path: string): number {
  try {
    // Several absent files are looked for twice a second, and an exception costs more than the look.
    return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  } catch {
    return 0;
  }
}

/** Saves in the background, one write at a time, and keeps what failed for the next `flush`. */
export class Saver {
  /** Why the last write failed, until one succeeds. */
  problem: string | null = null;
  readonly #write: () => Promise<void>;
  #dirty = false;
  #writing: Promise<void> = Promise.resolve();

  constructor(write: () => Promise<void>) {
    this.#write = write;
  }

  touch(): void {
    this.#dirty = true;
  }

  flush(): Promise<void> {
    return (this.#writing = this.#writing.then(async () => {
      if (!this.#dirty) return;
      this.#dirty = false;
      try {
        await this.#write();
        this.problem = null;
      } catch (error) {
        this.#dirty = true;
        this.problem = messageOf(error);
      }
    }));
  }
}
