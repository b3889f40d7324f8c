import type { ReactNode } from 'react';
import { bridge } from '../bridge.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { Choice, Field, textOf } from '../ui/forms.tsx';

/** What is seldom needed, folded away. */
export function Upkeep({ onSetAside }: { onSetAside: () => void }): ReactNode {
  return (
    <>
      <details>
        <summary>Rotate the chain key</summary>
        <ActionForm act={() => bridge.rotateHistoryKey()} submit="Rotate the key" done="A new key signs from here.">
          <p>New records get a new key. The old one is kept to verify old records, and the public key stays.</p>
        </ActionForm>
      </details>
      <details>
        <summary>Set a damaged history aside</summary>
        <ActionForm
          act={(values) => bridge.setHistoryAside({ reason: textOf(values, 'reason') })}
          submit="Set the history aside"
          done="A new history has begun."
          onDone={onSetAside}
        >
          <Field label="Why it is set aside" name="reason" required maxLength={2000} />
          <Choice type="checkbox" required>
            Start an empty history with a new public key. The old one is kept in the data folder, but not shown here.
          </Choice>
        </ActionForm>
      </details>
    </>
  );
}
