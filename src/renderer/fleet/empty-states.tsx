import { CircleCheck, Hourglass, Plug, Radar, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { OpenDemoButton, SettingsProblems } from '../settings/setup.tsx';
import { useSummary, useView } from '../state/hooks.ts';
import { goTo } from '../state/navigation.ts';
import { Empty, Scroller, Toolbar } from '../ui/layout.tsx';
import { Text } from '../ui/Text.tsx';

export function NoFleet(): ReactNode {
  const firstRun = useView((store) => store.summary?.firstRun);
  return (
    <div className="screen">
      <Toolbar title="Fleet" />
      <Scroller title="No fleet">
        <Empty icon={Plug} title={firstRun ? 'Connect your fleet, or try the demo' : 'No fleet is connected'}>
          {firstRun ? (
            <p>Until a fleet is connected, a stop reaches nothing. The demo’s peers are simulated.</p>
          ) : (
            <>
              <p>The console has no usable settings, so a stop would reach nothing.</p>
              <SettingsProblems />
            </>
          )}
          <div className="row">
            <button type="button" className="button primary" onClick={goTo('settings')}>
              Connect to my fleet
            </button>
            <OpenDemoButton />
          </div>
        </Empty>
      </Scroller>
    </div>
  );
}

export function NoPeers(): ReactNode {
  const link = useSummary()?.link;
  if (!link) return <Empty icon={Hourglass} title="No word from the console" />;
  return (
    <Empty icon={Radar} title={link.state === 'up' ? 'No peer has been heard yet' : 'The fleet has not been reached'}>
      <p>
        <Text>
          {link.detail || `Peers in the namespace "${link.namespace}" appear here as they announce themselves.`}
        </Text>
      </p>
      <button type="button" className="button" onClick={goTo('settings')}>
        Check the settings
      </button>
    </Empty>
  );
}

export function NoMatch({ searching, onShowAll }: { searching: boolean; onShowAll: () => void }): ReactNode {
  return (
    <Empty icon={searching ? SearchX : CircleCheck} title={searching ? 'No peer matches' : 'No exceptions'}>
      <p>
        {searching
          ? 'The search looks at name, type, host, task and roster entry.'
          : 'Every peer is live, with nothing to report.'}
      </p>
      <button type="button" className="button" onClick={onShowAll}>
        Show all peers
      </button>
    </Empty>
  );
}
