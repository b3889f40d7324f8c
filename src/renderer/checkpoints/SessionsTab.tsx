import { History } from 'lucide-react';
import { useCallback, useState, type ReactNode } from 'react';
import type { SessionSummary } from '../../shared/checkpoints.ts';
import { countOf } from '../../shared/plain-text.ts';
import type { AgentView } from '../../shared/recovery.ts';
import { bridge } from '../bridge.ts';
import { asked } from '../recovery/agents.ts';
import { useQuery } from '../state/actions.ts';
import { formatTime } from '../ui/format.ts';
import { Empty, Scroller } from '../ui/layout.tsx';
import { Failure } from '../ui/Notice.tsx';
import { Pager } from '../ui/Pager.tsx';
import { Line } from '../ui/Text.tsx';
import { SessionView } from './SessionView.tsx';

export function SessionsTab({ agent }: { agent: AgentView }): ReactNode {
  const [session, setSession] = useState<SessionSummary | null>(null);
  if (session) return <SessionView key={session.id} agent={agent} session={session} onOpen={setSession} />;
  // The list is asked for again when the agent comes back, or this console is enrolled.
  return <SessionList key={`${agent.enrolledKeys} ${String(agent.reachable)}`} peer={agent.peer} onOpen={setSession} />;
}

function SessionList({ peer, onOpen }: { peer: string; onOpen: (session: SessionSummary) => void }): ReactNode {
  const [cursors, setCursors] = useState<number[]>([]);
  const offset = cursors.at(-1) ?? 0;
  const { value, error } = useQuery(
    useCallback(() => asked(bridge.listSessions({ peer, args: { offset } })), [peer, offset]),
  );
  const { sessions = [], total = 0, elsewhere = 0 } = value ?? {};
  const end = offset + sessions.length;
  return (
    <div className="versions">
      <Scroller title="Sessions">
        <ul className="pick-list">
          {sessions.map((session) => (
            <li key={session.id}>
              <button type="button" onClick={() => onOpen(session)}>
                <Line>{session.title || session.id}</Line>
                <Line className="sub">
                  {[
                    session.updatedAt !== null && formatTime(session.updatedAt),
                    countOf(session.events, 'event'),
                    session.id,
                  ]
                    .filter(Boolean)
                    .join(' · ')}
                </Line>
              </button>
            </li>
          ))}
        </ul>
        <Pager cursors={cursors} next={end < total ? end : null} words={['Newer', 'Older']} onChange={setCursors} />
      </Scroller>
      <Scroller title="About sessions" className="stack padded">
        <Failure error={error} />
        {value && (
          <Empty icon={History} title={total === 0 ? 'No session has checkpoints here' : 'Choose a session'}>
            {total === 0 ? (
              <p>
                Have the agent run <code>allstop checkpoint --session S --tool NAME PATH…</code> before each edit.
                Sessions of the coding agent zero appear without that.
              </p>
            ) : (
              <p>Return its workspace to just before any one tool call.</p>
            )}
            {elsewhere > 0 && (
              <p>Not listed: {countOf(elsewhere, 'session')} with a workspace outside this agent’s home.</p>
            )}
          </Empty>
        )}
      </Scroller>
    </div>
  );
}
