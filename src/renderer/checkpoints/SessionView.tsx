import { ArrowLeft, GitFork, History } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { SessionSummary } from '../../shared/checkpoints.ts';
import type { AgentView } from '../../shared/recovery.ts';
import { mayBeRunning } from '../recovery/agents.ts';
import { Empty, Scroller } from '../ui/layout.tsx';
import { Line, Text } from '../ui/Text.tsx';
import { ForkForm } from './ForkForm.tsx';
import { RewindOutcome, type Done } from './RewindOutcome.tsx';
import { RewindPreview } from './RewindPreview.tsx';
import { TimelineList, type Chosen } from './TimelineList.tsx';

interface Props {
  agent: AgentView;
  session: SessionSummary;
  /** Null goes back to the list. */
  onOpen: (session: SessionSummary | null) => void;
}

type Shown = { chosen: Chosen | null; forking?: boolean; done?: Done };

export function SessionView({ agent, session, onOpen }: Props): ReactNode {
  const [{ chosen, forking = false, done }, show] = useState<Shown>({ chosen: null });
  const [changesMade, setChangesMade] = useState(0);
  // Both sides are asked for again whenever the session may have changed.
  const news = [changesMade, mayBeRunning(agent), agent.reachable, agent.doubt?.finding?.text].join();
  const forkAt = chosen && 'sequence' in chosen.to ? chosen.to.sequence : undefined;
  function onDone(latest: Done): void {
    show({ chosen: null, done: latest });
    setChangesMade((count) => count + 1);
  }
  const place = { agent, session: session.id };
  const choose = (next: Chosen): void => show({ chosen: next });

  return (
    <div className="versions">
      <Scroller title="Timeline">
        <div className="session-heading">
          <button type="button" className="button plain" aria-label="All sessions" onClick={() => onOpen(null)}>
            <ArrowLeft />
          </button>
          <h2>
            <Line>{session.title || session.id}</Line>
          </h2>
        </div>
        <TimelineList key={news} peer={agent.peer} session={session.id} chosen={chosen} onChoose={choose} />
      </Scroller>
      <Scroller title="Rewind" className="stack padded">
        <div className="row spread">
          <h2>
            <Text>{forking ? `Fork ${session.id}` : (chosen?.heading ?? `Session ${session.id}`)}</Text>
          </h2>
          <button type="button" className="button" onClick={() => show({ chosen, forking: !forking })}>
            {!forking && <GitFork />}
            {forking ? 'Cancel' : forkAt === undefined ? 'Fork this session…' : 'Fork from here…'}
          </button>
        </div>
        <p className="muted">
          Workspace{' '}
          <code>
            <Text>{session.workspace}</Text>
          </code>
          {session.forkedFrom !== null && <Text>{` · forked from ${session.forkedFrom}`}</Text>}
        </p>
        {done && <RewindOutcome key={done.result.id} {...place} done={done} onDone={onDone} onChoose={choose} />}
        {forking ? (
          <ForkForm {...place} sequence={forkAt} onForked={onOpen} />
        ) : chosen ? (
          <RewindPreview key={`${chosen.heading} ${news}`} {...place} to={chosen.to} onDone={onDone} />
        ) : (
          !done && (
            <Empty icon={History} title="Choose a checkpoint">
              <p>You will see what would be restored, deleted and left before anything changes.</p>
            </Empty>
          )
        )}
      </Scroller>
    </div>
  );
}
