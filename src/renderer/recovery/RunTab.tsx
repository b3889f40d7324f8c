import { Square } from 'lucide-react';
import { useCallback, type ReactNode } from 'react';
import { plainLines } from '../../shared/plain-text.ts';
import type { AgentView, RunStatus } from '../../shared/recovery.ts';
import { bridge } from '../bridge.ts';
import { NOT_A_LOCKOUT, stopPeer } from '../fleet/peer-actions.ts';
import { useAction, useQuery } from '../state/actions.ts';
import { formatTime } from '../ui/format.ts';
import { Facts, Scroller } from '../ui/layout.tsx';
import { Failure, Notice, Outcome } from '../ui/Notice.tsx';
import { Text } from '../ui/Text.tsx';
import { asked, mayBeRunning } from './agents.ts';
import { ReasonForm } from './ReasonForm.tsx';

const POLL_MS = 2000;

function OwnedRun({ agent, run }: { agent: AgentView; run: RunStatus }): ReactNode {
  const { peer, locked } = agent;
  const running = mayBeRunning(agent);
  const { value, error } = useQuery(
    useCallback(() => asked(bridge.runOutput({ peer, args: {} })), [peer]),
    running && agent.reachable ? POLL_MS : undefined,
  );
  const starting = useAction<unknown>();
  return (
    <div className="run padded">
      <Facts
        facts={[
          { label: 'State', value: run.detail || 'Not started.' },
          { label: 'Since', value: run.since === null ? '–' : formatTime(run.since) },
          { label: 'Command', value: <code>{value ? <Text>{value.command}</Text> : '–'}</code> },
        ]}
      />
      {running ? (
        <div className="peer-actions">
          <button type="button" className="button" onClick={stopPeer(peer)}>
            <Square />
            Stop this peer
          </button>
          <small>{NOT_A_LOCKOUT}</small>
        </div>
      ) : (
        <>
          {locked && <Notice>It is locked out, and starts nothing until the fleet is resumed.</Notice>}
          {agent.doubt === null && <Outcome reply={starting.reply} />}
          <ReasonForm
            label={<Text>{`Start ${peer}`}</Text>}
            disabled={locked || starting.pending || agent.doubt?.finding === null}
            onSubmit={(reason) => starting.run(() => asked(bridge.startRun({ peer, args: { reason } })))}
          />
        </>
      )}
      <Failure error={error} />
      <h2>Recent output</h2>
      <Scroller title="Recent output" className="output">
        <pre dir="ltr">{value && (plainLines(value.output) || 'Nothing yet.')}</pre>
      </Scroller>
    </div>
  );
}

export function RunTab({ agent }: { agent: AgentView }): ReactNode {
  if (agent.run) return <OwnedRun agent={agent} run={agent.run} />;
  return <p className="padded muted">This agent stands beside a peer that runs itself, so it has no run of its own.</p>;
}
