import { Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { resultText, type RewindResult } from '../../shared/checkpoints.ts';
import type { AgentView } from '../../shared/recovery.ts';
import { bridge } from '../bridge.ts';
import { asked } from '../recovery/agents.ts';
import { PathList } from '../recovery/summary.tsx';
import { useAction } from '../state/actions.ts';
import { Notice, Outcome } from '../ui/Notice.tsx';
import { undoOf, type Chosen } from './TimelineList.tsx';

export interface Done {
  result: RewindResult;
  wasUndo: boolean;
  /** The operator said that the session's writer had ended. */
  writerStopped: boolean;
}

interface Props {
  agent: AgentView;
  session: string;
  done: Done;
  onDone: (done: Done) => void;
  onChoose: (chosen: Chosen) => void;
}

export function RewindOutcome({ agent: { peer, doubt }, session, done, onDone, onChoose }: Props): ReactNode {
  const { result, wasUndo, writerStopped } = done;
  const undoing = useAction<unknown>();

  /** One press is enough, unless something has happened since that the operator should see first. */
  function undo(): void {
    undoing.run(async () => {
      const to = { undo: result.id };
      const preview = await asked(bridge.previewRewind({ peer, args: { session, to, limit: 1 } }));
      if (!preview.ok) return preview;
      const { token, eventsCut, counts, writer } = preview.value;
      if (
        eventsCut > 0 ||
        counts.leave > 0 ||
        writer.state === 'running' ||
        (writer.state === 'unknown' && !writerStopped)
      ) {
        onChoose(undoOf(result.id));
        return preview;
      }
      const reason = `Undo of rewind ${result.id}`;
      const reply = await asked(bridge.rewind({ peer, args: { session, to, token, writerStopped, reason } }));
      if (reply.ok) onDone({ result: reply.value, wasUndo: true, writerStopped });
      return reply;
    });
  }

  const partial = result.outcome === 'partial';
  return (
    <>
      <Notice tone={partial ? 'medium' : 'normal'}>
        <strong>{partial ? `Partial ${wasUndo ? 'undo' : 'rewind'}.` : wasUndo ? 'Undone.' : 'Rewound.'}</strong>{' '}
        {resultText(result)}.{partial && <PathList notes={{ first: result.left, count: result.leftCount }} />}
      </Notice>
      {!wasUndo && (
        <div className="row">
          <button type="button" className="button" disabled={undoing.pending || doubt?.finding === null} onClick={undo}>
            <Undo2 />
            Undo this rewind
          </button>
          <span className="muted">What it overwrote and cut is saved on the peer.</span>
        </div>
      )}
      {doubt === null && <Outcome reply={undoing.reply} />}
    </>
  );
}
