import { rm } from 'node:fs/promises';
import type { z } from 'zod';
import { Refusal } from '../shared/refusal.ts';
import { modifiedAt, readJsonFile, writeJsonFile } from './json-file.ts';
import { withLock } from './keys/lock.ts';

/** A JSON file that the console and commands read and change side by side. */
export class SharedFile<Value> {
  /** As it was last read; null if there was no file. */
  value: Value | null = null;
  /** Why the file cannot be read now. Meanwhile nothing is written over it. */
  problem: string | null = null;
  readonly #path: string;
  readonly #schema: z.ZodType<Value>;
  readonly #explain: (problem: string) => string;
  #modifiedAt = 0;

  constructor(path: string, schema: z.ZodType<Value>, explain = (problem: string): string => problem) {
    this.#path = path;
    this.#schema = schema;
    this.#explain = explain;
  }

  refresh(): void {
    if (modifiedAt(this.#path) !== this.#modifiedAt) this.#read();
  }

  /** `edit` starts from what is on disk, and no other process changes it meanwhile. Null removes the file. */
  change(edit: (value: Value | null) => Promise<Value | null>): Promise<void> {
    return withLock(`${this.#path}.lock`, async (requireHeld) => {
      this.#read();
      if (this.problem) throw new Refusal(this.problem);
      const value = await edit(this.value);
      requireHeld();
      await (value === null ? rm(this.#path, { force: true }) : writeJsonFile(this.#path, value));
      this.#read();
    });
  }

  #read(): void {
    this.#modifiedAt = modifiedAt(this.#path);
    try {
      this.value = readJsonFile(this.#path, this.#schema);
      this.problem = null;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.problem = this.#explain(error.message);
    }
  }
}
