/** A command is a process of its own, so it signs in for itself, and is signed out when it ends. */
import { removeUnwrappedCopies } from '../../main/operator/crew-changes.ts';
import type { Workstation } from '../../main/workstation.ts';
import { Refusal } from '../../shared/refusal.ts';
import { UsageError } from '../output.ts';
import { readSecret } from '../prompt.ts';

/** Does nothing where there are no named operators. `--yes` never stands in for the passphrase. */
export async function signIn(workstation: Workstation): Promise<void> {
  const { named, current } = workstation.signIn;
  if (!named.inUse || current) return;
  const name = chosenOperator(workstation);
  await workstation.signIn.signIn(name, await passphraseOf(name));
  await removeUnwrappedCopies(workstation);
}

/** Where the two-operator rule is on, has the operator named by `--second` agree to the change that follows. */
export async function countersign({ signIn: gate }: Workstation, second: string | undefined): Promise<void> {
  if (!gate.named.crew?.policy.twoOperators) return;
  if (second === undefined) throw new UsageError('This change needs a second operator. Name them with --second NAME.');
  await gate.countersign(second, await passphraseOf(second));
}

export function chosenOperator({ signIn: { named }, env }: Workstation): string {
  if (named.problem) throw new Refusal(named.problem);
  const names = named.members.map(({ name }) => name);
  const given = env.ALLSTOP_OPERATOR?.trim() ?? '';
  const member = given === '' && names.length === 1 ? named.members[0] : named.find(given);
  if (!member) throw new UsageError(`Say who you are with --as NAME. The operators here are: ${names.join(', ')}.`);
  return member.name;
}

/** An empty one is refused here, so that a script that gives none does not use up the operator's guesses. */
export async function passphraseOf(name: string): Promise<string> {
  const passphrase = await readSecret(`Passphrase of ${name}`);
  if (passphrase === '') throw new Refusal(`This needs the passphrase of ${name}, typed or on standard input.`);
  return passphrase;
}
