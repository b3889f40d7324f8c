/** The agent's own record: one JSON object a line, in two files of bounded size. */
import { appendFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { TokenBucket } from '../mesh/rate-limit.ts';
import { messageOf } from '../shared/refusal.ts';

const MAX_FILE_BYTES = 32 * 1024 * 1024;

export type Fields = Record<string, unknown>;

export class Logbook {
  /** Why the last entry could not be written, or null. */
  problem: string | null = null;
  readonly #path: string;
  readonly #samples = new TokenBucket(100, 1);
  #leftOut = 0;

  constructor(stateDir: string) {
    this.#path = join(stateDir, 'log.jsonl');
  }

  /** Never throws, since nothing may stand before a stop. Returns whether it was written. */
  note(event: string, fields: Fields = {}, { flush = false } = {}): boolean {
    try {
      const size = statSync(this.#path, { throwIfNoEntry: false })?.size ?? 0;
      if (size > MAX_FILE_BYTES) renameSync(this.#path, `${this.#path}.1`);
      const line = JSON.stringify({ at: new Date().toISOString(), event, ...fields });
      appendFileSync(this.#path, `${line}\n`, { mode: 0o600, flush });
      this.problem = null;
    } catch (error) {
      this.problem = `Its record cannot be written: ${messageOf(error)}`;
    }
    return this.problem === null;
  }

  /** For what a stranger can repeat at will. The next entry kept says how many were left out. */
  sample(event: string, fields: Fields): void {
    if (this.#samples.take()) this.#leftOut += 1;
    else if (this.note(event, { ...fields, ...(this.#leftOut > 0 && { leftOut: this.#leftOut }) })) this.#leftOut = 0;
  }
}
