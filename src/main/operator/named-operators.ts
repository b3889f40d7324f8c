/** The file of this workstation's named operators: their wrapped keys, and the site's rules for them. */
import { join } from 'node:path';
import { z } from 'zod';
import { MAX_IDLE_MINUTES } from '../../shared/shift.ts';
import { boxSchema, sealedSchema, sealFor } from '../keys/passphrase-box.ts';
import { SharedFile } from '../shared-file.ts';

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
  readonly #file: SharedFile<Crew>;

  constructor(dir: string) {
    this.#file = new SharedFile(join(dir, 'named-operators.json'), crewSchema, (why) => `Nobody can sign in: ${why}`);
    this.refresh();
  }

  get crew(): Crew | null {
    return this.problem === null ? this.#file.value : null;
  }

  get problem(): string | null {
    return this.#file.problem;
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
    this.#file.refresh();
  }

  /** Null leaves the workstation with no named operators. */
  change(edit: (crew: Crew | null) => Promise<Crew | null>): Promise<void> {
    return this.#file.change(edit);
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
