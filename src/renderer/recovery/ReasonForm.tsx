import type { ReactNode } from 'react';
import { Field, Form, textOf } from '../ui/forms.tsx';

interface Props {
  /** What the button says. It names the peer. */
  label: ReactNode;
  disabled: boolean;
  onSubmit: (reason: string) => void;
}

/** Every change to a peer takes a reason. */
export function ReasonForm({ label, disabled, onSubmit }: Props): ReactNode {
  return (
    <Form onSubmit={(values) => onSubmit(textOf(values, 'reason'))}>
      <div className="field-and-button">
        <Field
          label="Reason"
          name="reason"
          placeholder="Kept in the history with your name"
          required
          maxLength={2000}
        />
        <button type="submit" className="button primary" disabled={disabled}>
          {label}
        </button>
      </div>
    </Form>
  );
}
