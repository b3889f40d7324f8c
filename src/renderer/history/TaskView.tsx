import { ShieldCheck, ShieldQuestionMark, ShieldX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { JobResults, Verdict } from '../../shared/history-jobs.ts';
import { useSignal } from '../state/signal.ts';
import { Failure, Notice } from '../ui/Notice.tsx';
import { Line, Text } from '../ui/Text.tsx';
import type { Task } from './task.ts';

const VERDICTS = {
  intact: { Icon: ShieldCheck, tone: 'strong' },
  unverifiable: { Icon: ShieldQuestionMark, tone: 'medium' },
  broken: { Icon: ShieldX, tone: 'high' },
};

export function VerdictLine({ verdict, headline }: { verdict: Verdict; headline: string }): ReactNode {
  const { Icon, tone } = VERDICTS[verdict];
  return (
    <div className={`notice verdict tone-${tone}`} role="status">
      <Icon />
      <Text>{headline}</Text>
    </div>
  );
}

interface Props<Kind extends keyof JobResults> {
  task: Task<Kind>;
  /** The words on the button that starts it. */
  action: string;
  /** Null while something that it needs is missing. */
  onStart: (() => void) | null;
  children: (result: JobResults[Kind]) => ReactNode;
}

/** A task's button, then its progress with the way to cancel, then how it ended. */
export function TaskView<Kind extends keyof JobResults>({ task, action, onStart, children }: Props<Kind>): ReactNode {
  const state = useSignal(task.state);
  const progress = state.name === 'running' ? state.progress : null;
  return (
    <>
      <div className="task">
        <button type="button" className="button primary" disabled={!onStart} onClick={onStart ?? undefined}>
          {action}
        </button>
        {progress && (
          <>
            <div>
              <Line className="sub">{progress.phase}</Line>
              <progress
                aria-label={action}
                value={progress.total ? progress.done : undefined}
                max={progress.total ?? undefined}
              />
            </div>
            <button type="button" className="button" onClick={task.cancel}>
              Cancel
            </button>
          </>
        )}
      </div>
      {state.name === 'cancelled' && <Notice>Cancelled.</Notice>}
      {state.name === 'failed' && <Failure error={state.error} />}
      {state.name === 'done' && children(state.result)}
    </>
  );
}
