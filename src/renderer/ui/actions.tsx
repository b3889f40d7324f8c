import type { ReactNode } from 'react';
import type { Reply } from '../../shared/contract.ts';
import { useAction } from '../state/actions.ts';
import { Form } from '../ui/forms.tsx';
import { Outcome } from '../ui/Notice.tsx';

interface Props<Value> {
  act: (values: FormData) => Promise<Reply<Value>>;
  submit: string;
  result?: (value: Value) => ReactNode;
  onDone?: () => void;
  children?: ReactNode;
}

/** A form whose action has something to report. It is cleared once that has worked, passphrases and all. */
export function ActionForm<Value>({ act, submit, result, onDone, children }: Props<Value>): ReactNode {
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
      <div className="row">
        <button type="submit" className="button" disabled={pending}>
          {submit}
        </button>
      </div>
      {reply?.ok ? result?.(reply.value) : <Outcome reply={reply} />}
    </Form>
  );
}
