/** Whose requests an agent takes. */
import { join } from 'node:path';
import { z } from 'zod';
import { parsePublicKey, publicKeyText } from '../mesh/signing.ts';
import { Refusal } from '../shared/refusal.ts';
import { StateFile } from './state-files.ts';

const listSchema = z.record(z.string(), z.enum(['owner', 'admin', 'revoked']));
export type AccessList = z.infer<typeof listSchema>;
export type Role = AccessList[string];

export function operatorKey(text: string): string {
  const key = parsePublicKey(text);
  if (!key) throw new Refusal('That is not an operator key. "allstop key" prints one on the workstation.');
  return publicKeyText(key);
}

export class Access {
  readonly #file: StateFile<AccessList>;
  readonly #given: AccessList;

  /** `given` is from the command line. The saved list overrules it, so that any key can be revoked. */
  constructor(stateDir: string, given: AccessList = {}) {
    this.#file = new StateFile(join(stateDir, 'operators.json'), listSchema, 1024 * 1024);
    this.#given = given;
  }

  /** Read each time, so that a change takes effect at once. A damaged list may hold a revocation, so it admits nobody. */
  list(): AccessList {
    const saved = this.#file.read();
    return saved === 'unusable' ? {} : { ...this.#given, ...(saved !== 'missing' && saved) };
  }

  admitted(): string[] {
    return Object.entries(this.list()).flatMap(([key, role]) => (role === 'revoked' ? [] : [key]));
  }

  set(key: string, role: Role): void {
    const saved = this.#file.read();
    if (saved === 'unusable') throw new Refusal(`${this.#file.path} is damaged. Delete it and enrol the keys again.`);
    this.#file.write({ ...(saved !== 'missing' && saved), [operatorKey(key)]: role });
  }
}
