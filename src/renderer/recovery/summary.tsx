/** What the fleet screen shows of a peer's agent. */
import { Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { PeerRow } from '../../shared/fleet.ts';
import type { AgentView, PathNotes } from '../../shared/recovery.ts';
import { Facts } from '../ui/layout.tsx';
import { Status } from '../ui/Status.tsx';
import { Age, Line, Text } from '../ui/Text.tsx';
import { openAgent, troubleOf, useAgent } from './agents.ts';

export function Coverage({ agent }: { agent: AgentView }): ReactNode {
  const trouble = troubleOf(agent);
  if (trouble) return <Status look={trouble} />;
  const { lastVersionAt, notCovered } = agent;
  return (
    <span className="line">
      Version {lastVersionAt === null ? 'pending' : <Age since={lastVersionAt} />}
      {notCovered.count > 0 && ` · ${notCovered.count} not covered`}
    </span>
  );
}

/** A peer's task, over the age of its last version if it has an agent. */
export function TaskCell({ row }: { row: PeerRow }): ReactNode {
  const agent = useAgent(row.id);
  return (
    <>
      <Line>{row.task}</Line>
      {agent && (
        <span className="sub line">
          <Coverage agent={agent} />
        </span>
      )}
    </>
  );
}

export function PathList({ notes }: { notes: PathNotes }): ReactNode {
  const more = notes.count - notes.first.length;
  return (
    <ul>
      {notes.first.map(({ path, why }, index) => (
        <li key={index}>
          <code>
            <Text>{path}</Text>
          </code>{' '}
          – <Text>{why}</Text>
        </li>
      ))}
      {more > 0 && <li>and {more} more</li>}
    </ul>
  );
}

export function AgentSummary({ peer }: { peer: string }): ReactNode {
  const agent = useAgent(peer);
  if (!agent) return null;
  const facts = [
    agent.run && { label: 'Run', value: agent.run.detail || 'Not started.' },
    agent.versioningOff !== null && { label: 'Why', value: agent.versioningOff },
    agent.notCovered.count > 0 && { label: 'Not covered', value: <PathList notes={agent.notCovered} /> },
  ].filter((fact) => fact !== null && fact !== false);
  return (
    <div className="inset stack tight">
      <div className="row spread">
        <Coverage agent={agent} />
        <button type="button" className="button" onClick={openAgent(peer)}>
          <Undo2 />
          Open recovery
        </button>
      </div>
      {facts.length > 0 && <Facts facts={facts} />}
    </div>
  );
}
