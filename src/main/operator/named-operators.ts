/** The file of this workstation's named operators: their wrapped keys, and the site's rules for them. */
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { Refusal } from '../../shared/refusal.ts';
import { MAX_IDLE_MINUTES } from '../../shared/shift.ts';
import { modifiedAt, readJsonFile, writeJsonFile } from '../json-file.ts';
import { withLock } from '../keys/lock.ts';
import { boxSchema, sealedSchema, sealFor } from '../keys/passphrase-box.ts';

/** What all the operators of a workstation share. The resume key is in PEM form. */
export const sharedSecretsSchema = z.object({ code: z.string().nullable(), resumeKey: z.string().nullable() });
export type SharedSecrets = z.infer<typeof sharedSecretsSchema>;

const memberSchema = z.object({
  name: z.string(),
  publicKey: z.string(),
  addedAt: z.number(),
  /** Their signing key and the private half of `sealingKey`, under their passphrase. */
  keys: boxSchema,
  sealingKey: z.base64(),
  /** Sealed for each operator apart, so that one who was removed cannot read a later code. */
  shared: sealedSchema,
});
export type Member = z.infer<typeof memberSchema>;

const crewSchema = z.object({
  policy: z.object({ idleMinutes: z.number().positive().max(MAX_IDLE_MINUTES), twoOperators: z.boolean() }),
  members: z.array(memberSchema).min(1),
  /** What must be known of the shared secrets while nobody is signed in. */
  hasCode: z.boolean(),
  resumePublicKey: z.string().nullable(),
});
export type Crew = z.infer<typeof crewSchema>;

export class NamedOperators {
  crew: Crew | null = null;
  problem: string | null = null;
  readonly #path: string;
  #readVersion = 0;

  constructor(dir: string) {
    this.#path = join(dir, 'named-operators.json');
    this.refresh();
  }

  /** A file that cannot be read still counts, or damaging it would open the gate. */
  get inUse(): boolean {
    return this.crew !== null || this.problem !== null;
  }

  get members(): Member[] {
    return this.crew?.members ?? [];
  }

  find(name: string): Member | undefined {
    return this.members.find((member) => isSameName(member.name, name));
  }

  refresh(): void {
    const version = modifiedAt(this.#path);
    if (version === this.#readVersion) return;
    this.#readVersion = version;
    try {
      this.crew = readJsonFile(this.#path, crewSchema);
      this.problem = null;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.crew = null;
      this.problem = `Nobody can sign in: ${error.message}`;
    }
  }

  /** `edit` starts from what is on disk, and no other process changes it meanwhile. Null removes the file. */
  change(edit: (crew: Crew | null) => Promise<Crew | null>): Promise<void> {
    return withLock(`${this.#path}.lock`, async (requireHeld) => {
      this.#reread();
      if (this.problem) throw new Refusal(this.problem);
      const crew = await edit(this.crew);
      requireHeld();
      await (crew ? writeJsonFile(this.#path, crew) : rm(this.#path, { force: true }));
      this.#reread();
    });
  }

  #reread(): void {
    this.#readVersion = -1;
    this.refresh();
  }
}

export function hasNamedOperators(dir: string): boolean {
  return new NamedOperators(dir).inUse;
}

export function sealShared(secrets: SharedSecrets, sealingKey: string): Member['shared'] {
  return sealFor(JSON.stringify(secrets), sealingKey);
}

export function isSameName(left: string, right: string): boolean {
  return left.trim().localeCompare(right.trim(), 'en', { sensitivity: 'accent' }) === 0;
}
