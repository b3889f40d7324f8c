/** What the shift's cards have in common. */
import type { ReactNode } from 'react';
import type { Reply } from '../../shared/contract.ts';
import type { ShiftView } from '../../shared/shift.ts';
import { bridge } from '../bridge.ts';
import { SavingForm } from '../settings/ResumeCredential.tsx';
import { useAction } from '../state/actions.ts';
import { useSummary } from '../state/hooks.ts';
import { Field, textOf } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Outcome } from '../ui/Notice.tsx';

export function useShift(): ShiftView | undefined {
  return useSummary()?.shift;
}

export function nothing(): void {
  // The next update from the console shows what changed.
}

export function Passphrase(props: { label: string; name?: string; hint?: string; minLength?: number }): ReactNode {
  return <Field name="passphrase" type="password" required maxLength={1024} {...props} />;
}

export function ActionButton({
  call,
  children,
}: {
  call: () => Promise<Reply<unknown>>;
  children: ReactNode;
}): ReactNode {
  const { run, reply, pending } = useAction<unknown>();
  return (
    <div className="stack">
      <div className="row">
        <button
          type="button"
          className="button"
          disabled={pending}
          onClick={() => {
            run(call);
          }}
        >
          {children}
        </button>
      </div>
      <Outcome reply={reply} />
    </div>
  );
}

interface IdentityProps {
  /** Whose name and passphrase, as in "Second operator". */
  who: string;
  submit: string;
  send: (identity: { name: string; passphrase: string }) => Promise<Reply<null>>;
}

export function IdentityForm({ who, submit, send }: IdentityProps): ReactNode {
  return (
    <SavingForm
      save={(values) => send({ name: textOf(values, 'name'), passphrase: textOf(values, 'passphrase') })}
      onSaved={nothing}
      submit={submit}
    >
      <Field label={who} name="name" required maxLength={80} />
      <Passphrase label={`${who}’s passphrase`} />
    </SavingForm>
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
