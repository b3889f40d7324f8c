import { useState, type ReactNode } from 'react';
import type { Reply } from '../../shared/contract.ts';
import type { IncidentDetail, Remark, Review, ReviewAction } from '../../shared/history-views.ts';
import { bridge } from '../bridge.ts';
import { SignInCard } from '../shift/parts.tsx';
import { useAction, type Call } from '../state/actions.ts';
import { formatTime } from '../ui/format.ts';
import { Choice, Field, Form, textOf } from '../ui/forms.tsx';
import { Card } from '../ui/layout.tsx';
import { Notice, Outcome } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';

const byline = ({ by, at }: Pick<Remark, 'by' | 'at'>): string => `${by ?? 'Unknown'}, ${formatTime(at)}`;

interface WordsProps {
  label: string;
  submit: string;
  /** The words to change. Escape leaves them as they were. */
  initial?: string;
  onCancel?: () => void;
  pending: boolean;
  onSave: (text: string, onSaved: () => void) => void;
}

function Words({ label, submit, initial, onCancel, pending, onSave }: WordsProps): ReactNode {
  return (
    <Form onSubmit={(values, form) => onSave(textOf(values, 'text'), () => (onCancel ? onCancel() : form.reset()))}>
      <div className="field-and-button">
        <Field
          label={label}
          name="text"
          required
          maxLength={1500}
          spellCheck
          defaultValue={initial}
          autoFocus={initial !== undefined}
          onKeyDown={(event) => event.key === 'Escape' && onCancel?.()}
        />
        <button type="submit" className="button" disabled={pending}>
          {submit}
        </button>
      </div>
    </Form>
  );
}

function Said({ name, remark }: { name: string; remark: Remark }): ReactNode {
  return (
    <span>
      <b>{name}:</b> <Text>{remark.text}</Text>
      <small className="block">
        <Text>{byline(remark)}</Text>
      </small>
    </span>
  );
}

function Small({ does, to, onClick }: { does: string; to: string; onClick: () => void }): ReactNode {
  return (
    <button type="button" className="button small" onClick={onClick}>
      {does} <span className="unseen">{to}</span>
    </button>
  );
}

function Standing({ signOff }: Pick<Review, 'signOff'>): ReactNode {
  if (!signOff) return null;
  const signed = <Text>{`Signed off by ${byline(signOff)}.`}</Text>;
  if (signOff.changes.length === 0) return <Notice>{signed}</Notice>;
  return (
    <Notice tone="medium">
      <b>Changed after sign-off.</b> {signed}
      {signOff.changes.map(({ seq, summary, actor, at }) => (
        <small key={seq} className="block">
          <Text>{`${summary} (${byline({ by: actor, at })})`}</Text>
        </small>
      ))}
    </Notice>
  );
}

export function ReviewCard({ incident, onChanged }: { incident: IncidentDetail; onChanged: () => void }): ReactNode {
  const { cause, actions, signOff, revision } = incident.review;
  const { run, reply, pending } = useAction();
  const [editing, setEditing] = useState<'cause' | number | null>(null);
  const which = { incident: incident.id };
  const save = (call: Call<null>, onSaved?: () => void): void =>
    run(call, () => {
      onSaved?.();
      onChanged();
    });
  const words = (send: (text: string) => Promise<Reply<null>>): Pick<WordsProps, 'pending' | 'onSave'> => ({
    pending,
    onSave: (text, onSaved) => save(() => send(text), onSaved),
  });
  const change = (initial: string): Partial<WordsProps> => ({ initial, onCancel: () => setEditing(null) });
  const setCause = words((text) => bridge.setIncidentCause({ ...which, text }));

  function actionLine(action: ReviewAction): ReactNode {
    const { number, text, state } = action;
    const name = `action ${number}`;
    const set = (next: ReviewAction['state']): void =>
      save(() => bridge.changeIncidentAction({ ...which, number, state: next }));
    if (editing === number) {
      const reword = words((typed) => bridge.changeIncidentAction({ ...which, number, text: typed }));
      return <Words key={number} label={`Action ${number}`} submit="Save" {...reword} {...change(text)} />;
    }
    return (
      <div key={number} className="review-line" data-state={state}>
        <Choice type="checkbox" checked={state === 'done'} onChange={() => set(state === 'done' ? 'open' : 'done')}>
          <Said remark={action} name={`Action ${number}${state === 'dropped' ? ', dropped' : ''}`} />
        </Choice>
        <Small does="Edit" to={name} onClick={() => setEditing(number)} />
        {state === 'dropped' ? (
          <Small does="Reopen" to={name} onClick={() => set('open')} />
        ) : (
          <Small does="Drop" to={name} onClick={() => set('dropped')} />
        )}
      </div>
    );
  }

  return (
    <Card title="Review">
      <Standing signOff={signOff} />
      {!cause && <Words label="Cause" submit="Save the cause" {...setCause} />}
      {cause && editing === 'cause' && (
        <Words label="Cause" submit="Save the cause" {...setCause} {...change(cause.text)} />
      )}
      {cause && editing !== 'cause' && (
        <div className="review-line inset">
          <Said remark={cause} name="Cause" />
          <Small does="Edit" to="the cause" onClick={() => setEditing('cause')} />
        </div>
      )}
      {actions.map(actionLine)}
      <Words
        label="New action"
        submit="Add the action"
        {...words((text) => bridge.addIncidentAction({ ...which, text }))}
      />
      <Outcome reply={reply} />
      {reply?.ok === false && <SignInCard />}
      {signOff?.changes.length !== 0 && (
        <div className="row">
          <button
            type="button"
            className="button"
            disabled={pending || !cause}
            onClick={() => save(() => bridge.signOffIncident({ ...which, revision }))}
          >
            {signOff ? 'Sign off again' : 'Sign off'}
          </button>
          <small>{cause ? 'It covers the incident as it stands now.' : 'It needs a cause first.'}</small>
        </div>
      )}
    </Card>
  );
}
