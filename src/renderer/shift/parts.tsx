/** What the shift's cards have in common. */
import type { ReactNode } from 'react';
import type { Reply } from '../../shared/contract.ts';
import type { ShiftView } from '../../shared/shift.ts';
import { bridge } from '../bridge.ts';
import { useSummary } from '../state/hooks.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { Field, textOf } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';

export function useShift(): ShiftView | undefined {
  return useSummary()?.shift;
}

export function Passphrase(props: { label: string; name?: string; hint?: string; minLength?: number }): ReactNode {
  return <Field name="passphrase" type="password" required maxLength={1024} {...props} />;
}

interface IdentityProps {
  /** Whose name and passphrase, as in "Second operator". */
  who: string;
  submit: string;
  send: (identity: { name: string; passphrase: string }) => Promise<Reply<null>>;
}

export function IdentityForm({ who, submit, send }: IdentityProps): ReactNode {
  return (
    <ActionForm
      act={(values) => send({ name: textOf(values, 'name'), passphrase: textOf(values, 'passphrase') })}
      submit={submit}
    >
      <Field label={who} name="name" required maxLength={80} />
      <Passphrase label={`${who}’s passphrase`} />
    </ActionForm>
  );
}

/** Shown wherever an action is waiting for it, and only while nobody is signed in. */
export function SignInCard(): ReactNode {
  if (useShift()?.named?.signedIn !== null) return null;
  return (
    <Card title="Sign in">
      <p className="muted">A stop never needs this. Until someone signs in, it is recorded as unattributed.</p>
      <IdentityForm who="Operator" submit="Sign in" send={(identity) => bridge.signIn(identity)} />
    </Card>
  );
}
