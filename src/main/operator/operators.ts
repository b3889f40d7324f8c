/** The other operators whose signatures this console believes. */
import { z } from 'zod';
import { parsePublicKey, publicKeyText } from '../../mesh/signing.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { Operator } from '../../shared/safety.ts';
import type { Recorder } from '../audit/recorder.ts';
import { modifiedAt, readJsonFile, writeJsonFile } from '../json-file.ts';
import { isSameName } from './named-operators.ts';
import type { SignIn } from './sign-in.ts';

const operatorsSchema = z.array(
  z.object({ name: z.string(), publicKey: z.string(), enrolledAt: z.number(), revokedAt: z.number().nullable() }),
);

export class Operators {
  list: Operator[] = [];
  /** While the file cannot be read, nobody is believed and nobody can be enrolled over it. */
  problem: string | null = null;
  readonly #path: string;
  readonly #history: Recorder;
  readonly #signIn: SignIn;
  #readVersion = 0;
  #changing: Promise<unknown> = Promise.resolve();

  constructor(path: string, history: Recorder, signIn: SignIn) {
    this.#path = path;
    this.#history = history;
    this.#signIn = signIn;
    this.refresh();
  }

  refresh(): void {
    const version = modifiedAt(this.#path);
    if (version === this.#readVersion) return;
    this.#readVersion = version;
    try {
      this.list = readJsonFile(this.#path, operatorsSchema) ?? [];
      this.problem = null;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.list = [];
      this.problem = error.message;
    }
  }

  get current(): Operator[] {
    return this.list.filter(({ revokedAt }) => revokedAt === null);
  }

  enrol(name: string, typedKey: string): Promise<void> {
    return this.#inTurn(() => this.#enrol(name.trim(), canonicalKey(typedKey)));
  }

  revoke(nameOrKey: string): Promise<void> {
    return this.#inTurn(() => this.#revoke(nameOrKey));
  }

  /** Each change starts from the list that the last one left, or an enrolment could write over a revocation. */
  #inTurn(change: () => Promise<void>): Promise<void> {
    const done = this.#changing.then(() => {
      this.refresh();
      return change();
    });
    this.#changing = done.catch(() => undefined);
    return done;
  }

  async #enrol(name: string, publicKey: string): Promise<void> {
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
    await this.#change(`Enrolled ${name}${countersigned}`, publicKey, [
      ...others,
      { name, publicKey, enrolledAt: Date.now(), revokedAt: null },
    ]);
  }

  async #revoke(nameOrKey: string): Promise<void> {
    this.#signIn.require('revoke a key');
    const revoked = this.current.find(({ name, publicKey }) =>
      [name, publicKey, publicKey.slice(0, -1)].includes(nameOrKey),
    );
    if (!revoked) throw new Refusal('No enrolled operator has that name or key.');
    const list = this.list.map((operator) =>
      operator === revoked ? { ...operator, revokedAt: Date.now() } : operator,
    );
    await this.#change(`Revoked ${revoked.name}`, revoked.publicKey, list);
  }

  async #change(summary: string, publicKey: string, list: Operator[]): Promise<void> {
    if (this.problem) throw new Refusal(this.problem);
    await this.#history.recordDurably({
      kind: 'key.changed',
      severity: 'warning',
      summary,
      actor: this.#signIn.operator,
      detail: { publicKey },
    });
    await writeJsonFile(this.#path, list);
    this.list = list;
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
