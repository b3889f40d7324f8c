/**
 * A file for each hold and each release, named by its digest and never rewritten, so that the console and a command
 * beside it cannot write over each other.
 */
import { existsSync, readdirSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { HoldLedger } from '../../mesh/holds/ledger.ts';
import { digestOf, holdEntrySchema } from '../../mesh/holds/wire.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import { modifiedAt, readJsonFile, Saver, writeJsonFile } from '../json-file.ts';

/** Two changes can share one timestamp, so a folder is read for this long after it last changed. */
const SETTLE_MS = 3000;
const REMEDY = 'Find the holds in the history, place again any that is not shown, and delete that file.';

export class HoldFiles {
  readonly saver = new Saver(() => this.#save());
  readonly #folder: string;
  readonly #ledger: HoldLedger;
  readonly #known = new Set<string>();
  #damage: string | null = null;
  #readVersion = -1;

  constructor(folder: string, ledger: HoldLedger) {
    this.#folder = folder;
    this.#ledger = ledger;
  }

  get problems(): string[] {
    const { problem } = this.saver;
    return [
      ...(this.#damage ? [`A hold may be missing: ${this.#damage}. ${REMEDY}`] : []),
      ...(problem ? [`A hold or release would not outlast a restart: ${problem}`] : []),
    ];
  }

  read(): void {
    const version = modifiedAt(this.#folder);
    if (version === this.#readVersion && !this.#damage && Date.now() - version > SETTLE_MS) return;
    this.#readVersion = version;
    this.#damage = null;
    for (const name of this.#list()) {
      if (this.#known.has(name) || !name.endsWith('.json')) continue;
      try {
        const entry = readJsonFile(join(this.#folder, name), holdEntrySchema);
        if (entry) this.#ledger.keep(entry);
        this.#known.add(name);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        this.#damage = error.message;
      }
    }
  }

  #list(): string[] {
    try {
      return existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    } catch (error) {
      this.#damage = messageOf(error);
      return [];
    }
  }

  /** What replaces a file is on disk before that file goes. */
  async #save(): Promise<void> {
    const wanted = new Map(this.#ledger.entries().map((entry) => [`${digestOf(entry)}.json`, entry]));
    const replaced = [...this.#known].filter((name) => !wanted.has(name));
    for (const [name, entry] of wanted) {
      if (this.#known.has(name)) continue;
      await writeJsonFile(join(this.#folder, name), entry);
      this.#known.add(name);
    }
    for (const name of replaced) {
      await rm(join(this.#folder, name), { force: true });
      this.#known.delete(name);
    }
  }
}
