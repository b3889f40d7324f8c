/** Changes to the named operators, their shared secrets and their policy. Each is recorded before it is made. */
import { Refusal } from '../../shared/refusal.ts';
import { UNATTRIBUTED, type ShiftPolicy } from '../../shared/shift.ts';
import { newSealingPair, wrap } from '../keys/passphrase-box.ts';
import type { Workstation } from '../workstation.ts';
import { isSameName, sealShared, type Crew, type Member, type SharedSecrets } from './named-operators.ts';
import type { OwnKeys, SignIn } from './sign-in.ts';
import { newSigningPem, signerOfPem, STORED, storedShared } from './stored-keys.ts';

export const NOT_IN_DEMO = 'The demo has its own keys, and no named operators. Connect to your fleet first.';
const MAX_OPERATORS = 200;
const FIRST_POLICY: ShiftPolicy = { idleMinutes: 15, twoOperators: false };

type Desk = Pick<Workstation, 'signIn' | 'keys' | 'history' | 'operators'>;

/** The first takes over the workstation's key, so that peers, agents and consoles that trust it go on doing so. */
export async function addOperator(desk: Desk, name: string, passphrase: string): Promise<string> {
  const { signIn, keys, operators } = desk;
  signIn.require('add an operator');
  if (isSameName(name, UNATTRIBUTED)) throw new Refusal(`"${UNATTRIBUTED}" is what the history calls nobody.`);
  // Two keys under one name would let one person be both operators of a resume.
  if (signIn.named.find(name) ?? operators.current.find((other) => isSameName(other.name, name)))
    throw new Refusal(`There is already an operator named ${name}.`);
  if (signIn.named.members.length >= MAX_OPERATORS)
    throw new Refusal(`A workstation can have ${MAX_OPERATORS} named operators.`);

  const isFirst = !signIn.named.inUse;
  const sealing = newSealingPair();
  const signing = isFirst ? await keys.getOrCreate(STORED.signing, newSigningPem) : newSigningPem();
  const own: OwnKeys = { signing, sealing: sealing.privateKey };
  const signer = signerOfPem(signing);
  const { publicKey } = signer;
  const wrapped = await wrap(JSON.stringify(own), passphrase);
  await signIn.named.change(async (crew) => {
    if (isFirst !== (crew === null) || signIn.named.find(name))
      throw new Refusal('The operators were changed meanwhile. Try again.');
    const countersigned = signIn.requireCountersigned('add an operator');
    const secrets = isFirst ? await storedShared(keys) : requireShared(signIn);
    const shared = sealShared(secrets, sealing.publicKey);
    const member = { name, publicKey, addedAt: Date.now(), keys: wrapped, sealingKey: sealing.publicKey, shared };
    await record(desk, `Added the operator ${name}${countersigned}`, { name, publicKey });
    return { policy: FIRST_POLICY, ...crew, ...factsOf(secrets), members: [...(crew?.members ?? []), member] };
  });
  if (isFirst) {
    signIn.admit({ name, signer, keys: own });
    await removeUnwrappedCopies(desk);
  }
  return publicKey;
}

/** Also run at each sign-in, in case a crash came between wrapping the secrets and removing them. */
export async function removeUnwrappedCopies({ signIn, keys }: Pick<Desk, 'signIn' | 'keys'>): Promise<void> {
  const wrapped = { signing: signIn.current?.keys.signing, ...signIn.shared };
  for (const which of ['signing', 'code', 'resumeKey'] as const) {
    // Anything else there has no wrapped copy, and would be lost.
    if (wrapped[which] && (await keys.get(STORED[which])) === wrapped[which]) await keys.delete(STORED[which]);
  }
}

/** With the last operator gone, their key and the shared secrets return to the key store. */
export function removeOperator(desk: Desk, name: string): Promise<void> {
  const { signIn, keys } = desk;
  return edit(signIn, 'remove an operator', async (crew) => {
    const leaving = signIn.named.find(name);
    if (!leaving) throw new Refusal(`This workstation has no operator named "${name}".`);
    const members = crew.members.filter((member) => member !== leaving);
    if (crew.policy.twoOperators && members.length < 2)
      throw new Refusal('The two-operator rule needs two operators. Add another, or turn the rule off, first.');
    const detail = { name: leaving.name, publicKey: leaving.publicKey };
    if (members.length > 0) {
      await record(desk, `Removed the operator ${leaving.name}`, detail);
      return { ...crew, members };
    }
    const secrets = { signing: signIn.current?.keys.signing, ...requireShared(signIn) };
    await record(desk, `Removed ${leaving.name}, the last named operator; no passphrase is needed any more`, detail);
    for (const which of ['signing', 'code', 'resumeKey'] as const) {
      const secret = secrets[which];
      await (secret ? keys.set(STORED[which], secret) : keys.delete(STORED[which]));
    }
    return null;
  });
}

/** Asks for the old one again, since whoever finds a console signed in must not be able to keep the key. */
export async function changePassphrase(desk: Desk, old: string, passphrase: string): Promise<void> {
  const { signIn } = desk;
  const { name, keys, signer } = await signIn.unlock(signIn.require('change your passphrase'), old);
  const wrapped = await wrap(JSON.stringify(keys), passphrase);
  await edit(signIn, 'change your passphrase', async (crew) => {
    await record(desk, `Changed the passphrase of ${name}`, { name });
    const rewrapped = (member: Member): Member =>
      member.publicKey === signer.publicKey ? { ...member, keys: wrapped } : member;
    return { ...crew, members: crew.members.map(rewrapped) };
  });
}

export function setPolicy(desk: Desk, changes: Partial<ShiftPolicy>): Promise<void> {
  return edit(desk.signIn, 'change the policy', async (crew) => {
    const { idleMinutes = crew.policy.idleMinutes, twoOperators = crew.policy.twoOperators } = changes;
    if (twoOperators && crew.members.length < 2) throw new Refusal('Add a second operator first.');
    const countersigned = twoOperators ? '' : desk.signIn.requireCountersigned('turn off the two-operator rule');
    const rule = `a resume needs ${twoOperators ? 'two operators' : 'one operator'}`;
    const policy = { idleMinutes, twoOperators };
    await record(desk, `Set the policy: ${rule}; sign out after ${idleMinutes} min idle${countersigned}`, policy);
    return { ...crew, policy };
  });
}

export function setShared(signIn: SignIn, changes: Partial<SharedSecrets>): Promise<void> {
  return edit(signIn, 'change a key', (crew) => {
    // A damaged copy can be put right only by setting the secrets again.
    const secrets = { code: null, resumeKey: null, ...signIn.shared, ...changes };
    const members = crew.members.map((member) => ({ ...member, shared: sealShared(secrets, member.sealingKey) }));
    return Promise.resolve({ ...crew, ...factsOf(secrets), members });
  });
}

function edit(signIn: SignIn, what: string, change: (crew: Crew) => Promise<Crew | null>): Promise<void> {
  return signIn.named.change((crew) => {
    if (!crew) throw new Refusal('This workstation has no named operators.');
    signIn.require(what);
    return change(crew);
  });
}

function requireShared(signIn: SignIn): SharedSecrets {
  if (!signIn.shared) throw new Refusal('Your copy of the override code and resume key is damaged. Set them again.');
  return signIn.shared;
}

function factsOf({ code, resumeKey }: SharedSecrets): Pick<Crew, 'hasCode' | 'resumePublicKey'> {
  return { hasCode: code !== null, resumePublicKey: resumeKey === null ? null : signerOfPem(resumeKey).publicKey };
}

function record({ history, signIn }: Desk, summary: string, detail: Record<string, unknown>): Promise<void> {
  const actor = signIn.operator;
  return history.recordDurably({ kind: 'operator.changed', severity: 'warning', summary, actor, detail });
}
