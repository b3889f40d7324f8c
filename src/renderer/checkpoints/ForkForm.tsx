import { useState, type ReactNode } from 'react';
import type { SessionSummary } from '../../shared/checkpoints.ts';
import type { AgentView } from '../../shared/recovery.ts';
import { bridge } from '../bridge.ts';
import { asked } from '../recovery/agents.ts';
import { ReasonForm } from '../recovery/ReasonForm.tsx';
import { useAction } from '../state/actions.ts';
import { Field } from '../ui/forms.tsx';
import { Outcome } from '../ui/Notice.tsx';

interface Props {
  agent: AgentView;
  session: string;
  /** The last event to copy; all of them if undefined. */
  sequence: number | undefined;
  onForked: (fork: SessionSummary) => void;
}

export function ForkForm({ agent: { peer, doubt }, session, sequence, onForked }: Props): ReactNode {
  const [name, setName] = useState(`${session.slice(0, 120)}-fork`);
  const forking = useAction<SessionSummary>();
  function fork(reason: string): void {
    forking.run(async () => {
      const reply = await asked(bridge.forkSession({ peer, args: { session, name: name.trim(), sequence, reason } }));
      if (reply.ok) onForked(reply.value);
      return reply;
    });
  }
  return (
    <>
      <p>
        The new session gets a copy of {sequence === undefined ? 'every event' : `the events up to #${sequence}`}, with
        their checkpoints. It shares this workspace, and no file there changes.
      </p>
      <Field
        label="Id of the new session"
        value={name}
        maxLength={128}
        onChange={(event) => setName(event.target.value)}
      />
      {doubt === null && <Outcome reply={forking.reply} />}
      <ReasonForm
        label={forking.pending ? 'Forking…' : 'Fork'}
        disabled={forking.pending || doubt?.finding === null}
        onSubmit={fork}
      />
    </>
  );
}
