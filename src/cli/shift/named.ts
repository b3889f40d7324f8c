/** The commands that set up named operators. */
import * as crew from '../../main/operator/crew-changes.ts';
import { namedOperatorsView } from '../../main/shift/shift.ts';
import type { Workstation } from '../../main/workstation.ts';
import { Refusal } from '../../shared/refusal.ts';
import { shiftActions } from '../../shared/shift.ts';
import type { CommonOptions } from '../context.ts';
import { withWorkstation } from '../fleet/join.ts';
import { table, UsageError, type Outcome } from '../output.ts';
import { parse } from '../parse.ts';
import { confirmPassphrase, readSecret } from '../prompt.ts';
import { chosenOperator, countersign, passphraseOf, signIn } from './sign-in.ts';

const NONE = 'This workstation has no named operators. "allstop shift add NAME" sets up the first.';

/** Makes a change, then shows how things stand. */
function after(options: CommonOptions, change: (workstation: Workstation) => Promise<string[]>): Promise<Outcome> {
  if (options.demo) throw new UsageError(crew.NOT_IN_DEMO);
  return withWorkstation(options, async (workstation) => {
    const said = await change(workstation);
    if (workstation.signIn.named.problem) throw new Refusal(workstation.signIn.named.problem);
    const view = namedOperatorsView(workstation);
    if (!view) return { value: null, lines: [...said, NONE] };
    const { members, twoOperators, idleMinutes, exposedBy } = view;
    const lines = [
      ...table(
        ['OPERATOR', 'KEY'],
        members.map(({ name, publicKey }) => [name, publicKey]),
      ),
      `A resume needs ${twoOperators ? 'two operators' : 'one operator'}. The console signs out after ${idleMinutes} min idle.`,
      ...exposedBy.map((variable) => `${variable} is set, and no passphrase protects what it gives.`),
      ...said,
    ];
    return { value: { members, twoOperators, idleMinutes, exposedBy }, lines };
  });
}

async function newPassphrase(name: string): Promise<string> {
  const passphrase = parse(shiftActions.addOperator.shape.passphrase, await readSecret(`New passphrase for ${name}`));
  await confirmPassphrase(passphrase);
  return passphrase;
}

export function list(options: CommonOptions): Promise<Outcome> {
  return after(options, () => Promise.resolve([]));
}

export function add(options: CommonOptions, given: unknown, { second }: { second?: string }): Promise<Outcome> {
  const name = parse(shiftActions.addOperator.shape.name, given);
  return after(options, async (workstation) => {
    const isFirst = !workstation.signIn.named.inUse;
    await signIn(workstation);
    await countersign(workstation, second);
    await crew.addOperator(workstation, name, await newPassphrase(name));
    return [
      isFirst
        ? `${name} now holds this workstation's key. A forgotten passphrase cannot be recovered.`
        : `Enrol the key of ${name} on agents and other consoles, and on peers that check a resume's own signature.`,
    ];
  });
}

export function remove(options: CommonOptions, name: string): Promise<Outcome> {
  return after(options, async (workstation) => {
    await signIn(workstation);
    await crew.removeOperator(workstation, name);
    if (!workstation.signIn.named.inUse)
      return [`Removed ${name}. Their key is now this workstation's, with no passphrase.`];
    return [`Removed ${name} from this workstation only. Agents, peers and other consoles still list that key.`];
  });
}

export function passphrase(options: CommonOptions): Promise<Outcome> {
  return after(options, async (workstation) => {
    if (!workstation.signIn.named.inUse) throw new UsageError(NONE);
    const name = chosenOperator(workstation);
    const old = await passphraseOf(name);
    await workstation.signIn.signIn(name, old);
    await crew.changePassphrase(workstation, old, await newPassphrase(name));
    return [`Changed the passphrase of ${name}.`];
  });
}

export function policy(
  options: CommonOptions,
  { twoOperators, idle, second }: { twoOperators?: string; idle?: string; second?: string },
): Promise<Outcome> {
  if (twoOperators === undefined && idle === undefined) return list(options);
  const changes = parse(shiftActions.setShiftPolicy, {
    twoOperators: twoOperators === undefined ? undefined : twoOperators === 'on',
    idleMinutes: idle === undefined ? undefined : Number(idle),
  });
  return after(options, async (workstation) => {
    await signIn(workstation);
    if (changes.twoOperators === false) await countersign(workstation, second);
    await crew.setPolicy(workstation, changes);
    return [];
  });
}
