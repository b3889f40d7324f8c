import type { ReactNode } from 'react';
import type { Reply } from '../../shared/contract.ts';
import { useAction } from '../state/actions.ts';
import { Form } from './forms.tsx';
import { Outcome } from './Notice.tsx';

interface Props<Value> {
  act: (values: FormData) => Promise<Reply<Value>>;
  /** A last field, on one line with the button. */
  field?: ReactNode;
  /** What the button says. */
  submit: ReactNode;
  primary?: boolean;
  /** What is shown on success. */
  done?: string | ((value: Value) => ReactNode);
  onDone?: () => void;
  onCancel?: () => void;
  children?: ReactNode;
}

/** It empties itself once the console has taken it, so that no secret stays in the page. With no fields it is a button. */
export function ActionForm<Value>({
  act,
  field,
  submit,
  primary,
  done,
  onDone,
  onCancel,
  children,
}: Props<Value>): ReactNode {
  const { run, reply, pending } = useAction<Value>();
  return (
    <Form
      onSubmit={(values, form) => {
        run(
          () => act(values),
          () => {
            form.reset();
            onDone?.();
          },
        );
      }}
    >
      {children}
      <div className={field ? 'field-and-button' : 'row'}>
        {field}
        <button type="submit" className={primary ? 'button primary' : 'button'} disabled={pending}>
          {submit}
        </button>
        {onCancel && (
          <button type="button" className="button" onClick={onCancel}>
            Cancel
          </button>
        )}
      </div>
      {typeof done === 'function' && reply?.ok ? (
        done(reply.value)
      ) : (
        <Outcome reply={reply} done={typeof done === 'string' ? done : undefined} />
      )}
    </Form>
  );
}
