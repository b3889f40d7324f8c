/** Whose requests an agent takes. */
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { parsePublicKey, publicKeyText } from '../mesh/signing.ts';
import { meshRevocationSchema, type EnrolledKey, type KeyRevoked, type MeshRevocation } from '../shared/agent-keys.ts';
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

/**
 * Only the peer writes the list. A revocation from the mesh is a file beside it, at most one for each enrolled key, so
 * whatever a stolen key does can be taken back on the peer.
 */
export class Access {
  readonly #file: StateFile<AccessList>;
  readonly #revocations: string;
  readonly #given: AccessList;

  /** `given` is from the command line. The saved list overrules it, so that any key can be revoked. */
  constructor(stateDir: string, given: AccessList = {}) {
    this.#file = new StateFile(join(stateDir, 'operators.json'), listSchema, 1024 * 1024);
    this.#revocations = join(stateDir, 'revoked');
    this.#given = given;
  }

  /** Read each time, so that a change takes effect at once. A damaged list may hold a revocation, so it admits nobody. */
  keys(): EnrolledKey[] {
    const saved = this.#file.read();
    if (saved === 'unusable') return [];
    const roles = { ...this.#given, ...(saved !== 'missing' && saved) };
    const revoked = existsSync(this.#revocations) ? readdirSync(this.#revocations).filter(parsePublicKey) : [];
    return [...new Set([...Object.keys(roles), ...revoked])].map((key) => {
      const found = revoked.includes(key) ? this.#revocationOf(key).read() : 'missing';
      const role = (found === 'missing' && roles[key]) || 'revoked';
      return { key, role, revocation: typeof found === 'object' ? found : null };
    });
  }

  list(): AccessList {
    return Object.fromEntries(this.keys().map(({ key, role }) => [key, role]));
  }

  admitted(): string[] {
    return this.keys().flatMap(({ key, role }) => (role === 'revoked' ? [] : [key]));
  }

  /** For the peer's own command line, which overrules the mesh. */
  set(text: string, role: Role): void {
    const key = operatorKey(text);
    const saved = this.#file.read();
    if (saved === 'unusable') throw new Refusal(`${this.#file.path} is damaged. Delete it and enrol the keys again.`);
    this.#file.write({ ...(saved !== 'missing' && saved), [key]: role });
    this.#revocationOf(key).remove();
  }

  revokeFromMesh(text: string, revocation: MeshRevocation): KeyRevoked {
    const key = operatorKey(text);
    const role = this.list()[key];
    const status = role === undefined ? 'not-enrolled' : role === 'revoked' ? 'already-revoked' : 'revoked';
    if (status === 'revoked') this.#revocationOf(key).write(revocation);
    return { status, admitted: this.admitted().length };
  }

  #revocationOf(key: string): StateFile<MeshRevocation> {
    return new StateFile(join(this.#revocations, key), meshRevocationSchema);
  }
}
