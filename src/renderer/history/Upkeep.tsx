import type { ReactNode } from 'react';
import { bridge } from '../bridge.ts';
import { useAction } from '../state/actions.ts';
import { Choice, Field, Form, textOf } from '../ui/forms.tsx';
import { Outcome } from '../ui/Notice.tsx';

/** What is seldom needed, folded away. */
export function Upkeep({ onSetAside }: { onSetAside: () => void }): ReactNode {
  const rotating = useAction<unknown>();
  const settingAside = useAction<unknown>();
  return (
    <>
      <details>
        <summary>Rotate the chain key</summary>
        <div className="stack">
          <p>New records get a new key. The old one is kept to verify old records, and the public key stays.</p>
          <div>
            <button type="button" className="button" onClick={() => rotating.run(() => bridge.rotateHistoryKey())}>
              Rotate the key
            </button>
          </div>
          <Outcome reply={rotating.reply} done="A new key signs from here." />
        </div>
      </details>
      <details>
        <summary>Set a damaged history aside</summary>
        <Form
          onSubmit={(values, form) =>
            settingAside.run(
              () => bridge.setHistoryAside({ reason: textOf(values, 'reason') }),
              () => {
                form.reset();
                onSetAside();
              },
            )
          }
        >
          <Field label="Why it is set aside" name="reason" required maxLength={2000} />
          <Choice type="checkbox" required>
            Start an empty history with a new public key. The old one is kept in the data folder, but not shown here.
          </Choice>
          <div>
            <button type="submit" className="button" disabled={settingAside.pending}>
              Set the history aside
            </button>
          </div>
          <Outcome reply={settingAside.reply} done="A new history has begun." />
        </Form>
      </details>
    </>
  );
}
