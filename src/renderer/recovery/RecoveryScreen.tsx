import { Undo2 } from 'lucide-react';
import { memo, useState, type ComponentType, type ReactNode } from 'react';
import { Tab, TabList, TabPanel, Tabs } from 'react-aria-components';
import type { AgentView } from '../../shared/recovery.ts';
import { SessionsTab } from '../checkpoints/SessionsTab.tsx';
import { useView } from '../state/hooks.ts';
import { useSignal } from '../state/signal.ts';
import { SearchBox } from '../ui/forms.tsx';
import { Empty, Scroller, Toolbar } from '../ui/layout.tsx';
import { Status } from '../ui/Status.tsx';
import { Line } from '../ui/Text.tsx';
import { AccessTab } from './AccessTab.tsx';
import { AgentNotices, EnrolLine } from './AgentNotices.tsx';
import { openAgent, RUN_STATE, selectedAgent } from './agents.ts';
import { RunTab } from './RunTab.tsx';
import { Coverage } from './summary.tsx';
import { VersionsTab } from './VersionsTab.tsx';

const MAX_LISTED = 100;

const TABS: Record<string, ComponentType<{ agent: AgentView }>> = {
  Versions: VersionsTab,
  Sessions: SessionsTab,
  Run: RunTab,
  Access: AccessTab,
};

const AgentPanel = memo(function AgentPanel({ agent }: { agent: AgentView }): ReactNode {
  return (
    <Tabs className="agent-panel">
      <div className="toolbar">
        <h2>
          <Line>{agent.peer}</Line>
        </h2>
        {agent.run && agent.reachable && <Status look={RUN_STATE[agent.run.state]} />}
        <TabList aria-label="About this agent" className="tabs push">
          {Object.keys(TABS).map((name) => (
            <Tab key={name} id={name}>
              {name}
            </Tab>
          ))}
        </TabList>
      </div>
      <AgentNotices agent={agent} />
      {Object.entries(TABS).map(([name, Panel]) => (
        <TabPanel key={name} id={name} className="agent-tab">
          <Panel agent={agent} />
        </TabPanel>
      ))}
    </Tabs>
  );
});

export function RecoveryScreen(): ReactNode {
  const agents = useView((store) => store.agents);
  const inContact = useView((store) => store.contact === 'live');
  const selected = useSignal(selectedAgent);
  const [search, setSearch] = useState('');
  const matching = [...agents.values()].filter(({ peer }) => peer.toLowerCase().includes(search.trim().toLowerCase()));
  const shown = selected === null ? undefined : agents.get(selected);
  return (
    <div className="screen">
      <Toolbar title="Recovery">
        {agents.size > 0 && <SearchBox label="Find an agent" value={search} onChange={setSearch} />}
      </Toolbar>
      {!inContact ? (
        <Empty icon={Undo2} title="Waiting for the console" />
      ) : agents.size === 0 ? (
        <Empty icon={Undo2} title="No agent has been heard">
          <p>
            Run <code>allstop agent --id ID --home DIR</code> on a peer to keep versions of its state, and add{' '}
            <code>-- COMMAND</code> to make any program stoppable. Then enrol this console there:
          </p>
          <EnrolLine peer="ID" />
        </Empty>
      ) : (
        <div className="recovery">
          <Scroller title="Agents">
            <ul className="pick-list">
              {matching.slice(0, MAX_LISTED).map((agent) => (
                <li key={agent.peer}>
                  <button type="button" aria-current={agent === shown} onClick={openAgent(agent.peer)}>
                    <Line>{agent.peer}</Line>
                    <span className="sub line">
                      <Coverage agent={agent} />
                    </span>
                  </button>
                </li>
              ))}
            </ul>
            {matching.length > MAX_LISTED && <p className="padded muted">Search to find the rest.</p>}
          </Scroller>
          {shown ? (
            <AgentPanel key={shown.peer} agent={shown} />
          ) : (
            <Empty icon={Undo2} title="Choose an agent">
              <p>See what it has changed, put its state back, or start it again after a stop.</p>
            </Empty>
          )}
        </div>
      )}
    </div>
  );
}
