/** The other operators whose signatures this console believes. */
import { z } from 'zod';
import { parsePublicKey, publicKeyText } from '../../mesh/signing.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { Operator } from '../../shared/safety.ts';
import type { Recorder } from '../audit/recorder.ts';
import { SharedFile } from '../shared-file.ts';
import { isSameName } from './named-operators.ts';
import type { SignIn } from './sign-in.ts';

const operatorsSchema = z.array(
  z.object({ name: z.string(), publicKey: z.string(), enrolledAt: z.number(), revokedAt: z.number().nullable() }),
);

export class Operators {
  readonly #file: SharedFile<Operator[]>;
  readonly #history: Recorder;
  readonly #signIn: SignIn;

  constructor(path: string, history: Recorder, signIn: SignIn) {
    this.#file = new SharedFile(path, operatorsSchema);
    this.#history = history;
    this.#signIn = signIn;
    this.refresh();
  }

  refresh(): void {
    this.#file.refresh();
  }

  /** While the file cannot be read, nobody is believed and nobody can be enrolled over it. */
  get problem(): string | null {
    return this.#file.problem;
  }

  get list(): Operator[] {
    return this.problem === null ? (this.#file.value ?? []) : [];
  }

  get current(): Operator[] {
    return this.list.filter(({ revokedAt }) => revokedAt === null);
  }

  enrol(name: string, typedKey: string): Promise<void> {
    return this.#file.change(() => this.#enrol(name.trim(), canonicalKey(typedKey)));
  }

  revoke(nameOrKey: string): Promise<void> {
    return this.#file.change(() => this.#revoke(nameOrKey));
  }

  async #enrol(name: string, publicKey: string): Promise<Operator[]> {
    if (name === '') throw new Refusal('An operator needs a name.');
    // Two keys under one name would let one person corroborate their own stop.
    const clash = [...this.current, ...this.#signIn.named.members].find(
      (operator) => operator.publicKey === publicKey || isSameName(operator.name, name),
    );
    if (clash)
      throw new Refusal(
        `${clash.name} is already enrolled with that ${clash.publicKey === publicKey ? 'key' : 'name'}.`,
      );
    const countersigned = this.#signIn.requireCountersigned('enrol a key');
    const others = this.list.filter((operator) => operator.publicKey !== publicKey);
    await this.#record(`Enrolled ${name}${countersigned}`, publicKey);
    return [...others, { name, publicKey, enrolledAt: Date.now(), revokedAt: null }];
  }

  async #revoke(nameOrKey: string): Promise<Operator[]> {
    this.#signIn.require('revoke a key');
    const revoked = this.current.find(({ name, publicKey }) =>
      [name, publicKey, publicKey.slice(0, -1)].includes(nameOrKey),
    );
    if (!revoked) throw new Refusal('No enrolled operator has that name or key.');
    const list = this.list.map((operator) =>
      operator === revoked ? { ...operator, revokedAt: Date.now() } : operator,
    );
    await this.#record(`Revoked ${revoked.name}`, revoked.publicKey);
    return list;
  }

  #record(summary: string, publicKey: string): Promise<void> {
    const actor = this.#signIn.operator;
    return this.#history.recordDurably({
      kind: 'key.changed',
      severity: 'warning',
      summary,
      actor,
      detail: { publicKey },
    });
  }
}

/** People paste the key alone, or the whole line that sets it on a peer. */
function canonicalKey(typed: string): string {
  const key = parsePublicKey(
    typed
      .trim()
      .replace(/^(export\s+)?[A-Z_]+=(?=.)/, '')
      .replace(/["']/g, ''),
  );
  if (!key) throw new Refusal('That is not a public key. It is the 44 characters that "allstop key" prints.');
  return publicKeyText(key);
}
