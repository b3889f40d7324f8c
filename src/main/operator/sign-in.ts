/** Who is at this workstation. With no named operators it is whoever runs the console, and every gate is open. */
import { join } from 'node:path';
import { z } from 'zod';
import type { Signer } from '../../mesh/signing.ts';
import { Refusal } from '../../shared/refusal.ts';
import { UNATTRIBUTED } from '../../shared/shift.ts';
import type { Recorder } from '../audit/recorder.ts';
import { openSealed, unwrap } from '../keys/passphrase-box.ts';
import { GuessLimit } from './guess-limit.ts';
import { NamedOperators, sharedSecretsSchema, type Member, type SharedSecrets } from './named-operators.ts';
import { signerOfPem } from './stored-keys.ts';

const COUNTERSIGNED_MS = 120_000;

const ownKeysSchema = z.object({ signing: z.string(), sealing: z.string() });
export type OwnKeys = z.infer<typeof ownKeysSchema>;

/** An operator whose passphrase has been checked. */
export interface Unlocked {
  name: string;
  signer: Signer;
  keys: OwnKeys;
}

export class SignIn {
  readonly named: NamedOperators;
  readonly #accountName: string;
  readonly #history: () => Recorder;
  readonly #guesses: GuessLimit;
  #unlocked: Unlocked | null = null;
  #opened: { from: Member['shared']; secrets: SharedSecrets | null } | null = null;
  /** On the wall clock, so that time asleep counts as idle. */
  #activeAt = 0;
  #countersigned: { name: string; until: number } | null = null;

  constructor(dir: string, accountName: string, history: () => Recorder) {
    this.named = new NamedOperators(dir);
    this.#guesses = new GuessLimit(join(dir, 'sign-in-failures.json'));
    this.#accountName = accountName;
    this.#history = history;
  }

  /** Null once they have been idle for too long or removed, even before `refresh` has recorded that. */
  get current(): Unlocked | null {
    return this.#whyOver() === null ? this.#unlocked : null;
  }

  /** The name for a record. It touches neither disk nor key, so a stop can use it. */
  get operator(): string {
    return this.named.inUse ? (this.current?.name ?? UNATTRIBUTED) : this.#accountName;
  }

  /** Null while nobody is signed in, or if their copy has been damaged. */
  get shared(): SharedSecrets | null {
    const { current } = this;
    const from = current && this.named.find(current.name)?.shared;
    if (!from) return null;
    if (this.#opened?.from !== from) {
      const text = openSealed(from, current.keys.sealing);
      this.#opened = { from, secrets: text === null ? null : sharedSecretsSchema.parse(JSON.parse(text)) };
    }
    return this.#opened.secrets;
  }

  /** Why `what` cannot be done now, or null if it can. */
  objection(what: string): string | null {
    return this.named.problem ?? (this.named.inUse && !this.current ? `Sign in to ${what}.` : null);
  }

  /**
   * The gate: returns the operator's name, or throws a `Refusal` that asks them to sign in to do `what`. What a screen
   * asks by itself, on a timer, must not count as a sign that they are still there.
   */
  require(what: string, { counts = true } = {}): string {
    this.refresh();
    const objection = this.objection(what);
    if (objection !== null) throw new Refusal(objection);
    if (counts) this.stayActive();
    return this.operator;
  }

  /** For a change by which one person could get round the two-operator rule. Returns words for its record. */
  requireCountersigned(what: string): string {
    this.require(what);
    if (!this.named.crew?.policy.twoOperators) return '';
    const second = this.countersignedBy;
    if (second === null) throw new Refusal(`A second operator must countersign before you ${what}.`);
    this.#countersigned = null;
    return `, countersigned by ${second}`;
  }

  get countersignedBy(): string | null {
    const given = this.#countersigned;
    return given && Date.now() < given.until && this.named.find(given.name) ? given.name : null;
  }

  /** Good for one change. */
  async countersign(name: string, passphrase: string): Promise<void> {
    const second = await this.unlockSecond(name, passphrase);
    this.#countersigned = { name: second.name, until: Date.now() + COUNTERSIGNED_MS };
  }

  /** Checks another operator's passphrase without signing them in. */
  async unlockSecond(name: string, passphrase: string): Promise<Unlocked> {
    const first = this.require('ask a second operator');
    if (this.named.find(name)?.name === first) throw new Refusal('The second operator must be somebody else.');
    const second = await this.unlock(name, passphrase);
    if (this.operator !== first) throw new Refusal(`${first} is no longer signed in.`);
    return second;
  }

  async unlock(name: string, passphrase: string): Promise<Unlocked> {
    this.refresh();
    const member = this.named.find(name);
    if (!member) throw new Refusal(this.named.problem ?? `This workstation has no operator named "${name}".`);
    await this.#guesses.spend(member.publicKey);
    const text = await unwrap(member.keys, passphrase);
    if (text === null) {
      const summary = `A wrong passphrase was given for ${member.name}`;
      this.#history().record({ kind: 'operator.refused', severity: 'warning', summary, actor: this.operator });
      throw new Refusal(`That is not the passphrase of ${member.name}.`);
    }
    await this.#guesses.forgive(member.publicKey);
    const keys = ownKeysSchema.parse(JSON.parse(text));
    return { name: member.name, keys, signer: signerOfPem(keys.signing) };
  }

  async signIn(name: string, passphrase: string): Promise<void> {
    this.admit(await this.unlock(name, passphrase));
  }

  admit(unlocked: Unlocked): void {
    this.signOut(`${unlocked.name} signed in`);
    this.#unlocked = unlocked;
    this.#activeAt = Date.now();
    const { name: actor } = unlocked;
    this.#history().record({ kind: 'operator.signed-in', severity: 'info', summary: `${actor} signed in`, actor });
  }

  signOut(why = ''): void {
    const actor = this.#unlocked?.name;
    this.#unlocked = this.#opened = this.#countersigned = null;
    if (actor === undefined) return;
    const summary = why ? `${actor} was signed out: ${why}` : `${actor} signed out`;
    this.#history().record({ kind: 'operator.signed-out', severity: 'info', summary, actor });
  }

  stayActive(): void {
    if (this.current) this.#activeAt = Date.now();
  }

  /** Takes up other processes' changes, and drops the keys of an operator whose time is over. */
  refresh(): void {
    this.named.refresh();
    const why = this.#whyOver();
    if (why !== null) this.signOut(why);
  }

  #whyOver(): string | null {
    if (!this.#unlocked) return null;
    const { crew } = this.named;
    const { name, signer } = this.#unlocked;
    if (!crew || this.named.find(name)?.publicKey !== signer.publicKey) return 'no longer an operator here';
    const { idleMinutes } = crew.policy;
    return Math.abs(Date.now() - this.#activeAt) > idleMinutes * 60_000 ? `idle for ${idleMinutes} min` : null;
  }
}
