import { LockOpen } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { HeldStop } from '../../shared/safety.ts';
import { bridge } from '../bridge.ts';
import { useShift } from '../shift/parts.tsx';
import { useAction } from '../state/actions.ts';
import { Holder } from '../stop/Holder.tsx';
import { Choice, Field, Form } from '../ui/forms.tsx';
import { Card, Facts } from '../ui/layout.tsx';
import { Notice, Outcome } from '../ui/Notice.tsx';

export function ResumeForm({ held, blocked }: { held: HeldStop[]; blocked: string | null }): ReactNode {
  const shift = useShift();
  const request = shift?.request?.purpose === 'resume' ? shift.request : null;
  const mustAsk = shift?.named?.twoOperators === true && request === null;
  const [typed, setReason] = useState('');
  // An approval is for the reason that was given.
  const reason = request?.reason ?? typed;
  // The tick is for the stops on screen when it was given: a further stop takes it away.
  const stops = held.map((stop) => stop.id).join();
  const [checkedFor, setCheckedFor] = useState<string | null>(null);
  const checked = checkedFor === stops;
  const resuming = useAction<unknown>();
  const holders = held.map((stop) => (
    <p key={stop.id}>
      <Holder stop={stop} />
    </p>
  ));

  return (
    <Card title="Lift the lockout">
      <Form
        onSubmit={() => {
          const shown = held.map((stop) => stop.id);
          if (!mustAsk) setCheckedFor(null);
          resuming.run(() =>
            mustAsk ? bridge.requestApproval({ purpose: 'resume', reason, shown }) : bridge.resume({ reason, shown }),
          );
        }}
      >
        <Facts facts={[{ label: 'Stopped by', value: held.length > 0 ? holders : 'No stop that this console saw' }]} />
        <Notice>
          <strong>Resume starts no work.</strong> It lets peers take commands again, so one that is given work, by a
          person or a program, may move at once.
        </Notice>
        <Field
          label="Reason"
          hint="Kept in the history with your name."
          required
          readOnly={request !== null}
          maxLength={2000}
          value={reason}
          onChange={(event) => {
            setReason(event.target.value);
          }}
        />
        <Choice
          type="checkbox"
          checked={checked}
          onChange={() => {
            setCheckedFor(checked ? null : stops);
          }}
        >
          The cause of the stop is dealt with, and people are clear of these peers.
        </Choice>
        {blocked !== null && <Notice tone="medium">{blocked}</Notice>}
        {mustAsk && shift.requestEnded !== null && <Notice>{shift.requestEnded}</Notice>}
        <Outcome reply={resuming.reply} />
        <div className="row">
          <button
            type="submit"
            className="button primary round"
            disabled={
              !checked || reason.trim() === '' || blocked !== null || resuming.pending || request?.approvedBy === null
            }
          >
            <LockOpen />
            {mustAsk ? 'Ask a second operator' : resuming.pending ? 'Waiting for the peers…' : 'Resume the fleet'}
          </button>
        </div>
      </Form>
    </Card>
  );
}
