import { useState, type ReactNode } from 'react';
import type { PeerRow } from '../../shared/fleet.ts';
import { plainText } from '../../shared/plain-text.ts';
import { targetText, type HoldSummary, type HoldTarget } from '../../shared/roster.ts';
import { bridge } from '../bridge.ts';
import { useAction } from '../state/actions.ts';
import { useIsLiveStore } from '../state/hooks.ts';
import { ActionForm } from '../ui/ActionForm.tsx';
import { formatTime } from '../ui/format.ts';
import { Field, textOf } from '../ui/forms.tsx';
import { Notice, Outcome } from '../ui/Notice.tsx';
import { Status } from '../ui/Status.tsx';
import { Text } from '../ui/Text.tsx';
import { HOLD_STATE, holdOf, isUrgent } from './hold-looks.ts';

const ENFORCEMENT = {
  agent: 'Its agent enforces this hold, and starts nothing until it is released.',
  console:
    'The console enforces this hold. The peer is not locked: it can start, and is then stopped again, but only while a console runs.',
};

export function HoldForm({ target }: { target: HoldTarget }): ReactNode {
  const [open, setOpen] = useState(false);
  const name = target.kind === 'peer' ? 'this peer' : plainText(targetText(target));
  if (!open) {
    return (
      <div className="row">
        <button type="button" className="button" onClick={() => setOpen(true)}>
          Hold {name}…
        </button>
      </div>
    );
  }
  return (
    <ActionForm
      act={(values) => bridge.placeHold({ target, reason: textOf(values, 'reason') })}
      submit={`Hold ${name}`}
      primary
      onDone={() => setOpen(false)}
      onCancel={() => setOpen(false)}
    >
      <Field
        label="Reason for the hold"
        name="reason"
        hint="It is stopped now, and kept stopped until it is released."
        required
        maxLength={500}
        autoFocus
      />
    </ActionForm>
  );
}

export function HoldLine({ hold }: { hold: HoldSummary }): ReactNode {
  const [asking, setAsking] = useState(false);
  const { pending, reply, run } = useAction();
  const live = useIsLiveStore();
  const name = plainText(targetText(hold));
  return (
    <div className="stack tight">
      <p>
        <strong>
          <Text>{hold.reason}</Text>
        </strong>
        <br />
        <span className="muted">
          <Text>{`${hold.owner}${hold.ownerProven ? '' : ' (unproven)'} held ${targetText(hold)} at ${formatTime(hold.at)}`}</Text>
        </span>
      </p>
      {hold.released && (
        <Notice tone="medium">{`${hold.released.stillHeldBy.join(', ')} has not taken the release. Enrol your key there.`}</Notice>
      )}
      {live && (
        <div className="row">
          <button type="button" className="button" onClick={() => setAsking(!asking)}>
            {asking ? 'Keep the hold' : `Release ${name}…`}
          </button>
          {asking && (
            <button
              type="button"
              className="button primary"
              disabled={pending}
              onClick={() => run(() => bridge.releaseHold({ id: hold.id }))}
            >
              Release {name}
            </button>
          )}
        </div>
      )}
      <Outcome reply={reply} />
    </div>
  );
}

export function PeerHolds({ row }: { row: PeerRow }): ReactNode {
  const hold = holdOf(row);
  if (!hold) return null;
  return (
    <div className="inset stack tight" role="group" aria-label="Hold">
      <Status look={HOLD_STATE[hold.state]} />
      <p>
        <Text>{hold.detail}</Text>
      </p>
      {isUrgent(hold) && <Notice tone="high">Keep clear of it, and use the hardware stop.</Notice>}
      {hold.state !== 'releasing' && <p className="muted">{ENFORCEMENT[hold.enforcedBy]}</p>}
      {hold.holds.map((one) => (
        <HoldLine key={one.id} hold={one} />
      ))}
    </div>
  );
}
