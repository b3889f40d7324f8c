import { Cable, Database, FilterX, ShieldAlert, ShieldOff, ShieldQuestion, Unplug } from 'lucide-react';
import type { ReactNode } from 'react';
import type { HistoryStatus } from '../../shared/history.ts';
import { plainText } from '../../shared/plain-text.ts';
import type { Exposure } from '../../shared/site.ts';
import type { LinkStatus } from '../../shared/view.ts';
import { useSummary, useView } from '../state/hooks.ts';
import { goTo } from '../state/navigation.ts';
import { formatNumber } from '../ui/format.ts';
import { danger, LIVENESS, waiting } from '../ui/looks.ts';
import { Status, type Look } from '../ui/Status.tsx';

const LINK: Record<LinkStatus['state'], Look> = {
  up: { icon: Cable, word: 'Link up', tone: 'normal' },
  connecting: { ...waiting('Connecting'), tone: 'medium' },
  down: { icon: Unplug, word: 'Link down', tone: 'high' },
};

const EXPOSURE: Record<Exposure['kind'], Look> = {
  unencrypted: { icon: ShieldOff, word: 'Unencrypted', tone: 'medium' },
  'permissive-acl': { icon: ShieldAlert, word: 'Permissive ACL', tone: 'medium' },
  'no-acl': { icon: ShieldQuestion, word: 'No ACL given', tone: 'low' },
};

const HISTORY: Record<HistoryStatus['state'], Look> = {
  writing: { icon: Database, word: 'History recording', tone: 'normal' },
  opening: waiting('History opening'),
  failing: danger('History not being written'),
};

/** Can I trust this picture? The readiness screen has the detail behind each part. */
export function StatusBar(): ReactNode {
  const summary = useSummary();
  const lost = useView((store) => store.contact === 'lost');
  if (!summary) {
    return (
      <div className="status-bar" role="group" aria-label="Console status">
        <Status look={lost ? danger('No contact with the console') : waiting('Waiting for the console')} />
      </div>
    );
  }

  const { link, peers, history, exposure, viaGateway } = summary;
  const counts = { live: peers.live, stale: peers.stale, lost: peers.lost };
  const unknown = peers.total - peers.live - peers.stale - peers.lost;
  const dropped = Object.values(summary.dropped).reduce((sum, count) => sum + count, 0);
  return (
    <div
      className={exposure || viaGateway ? 'status-bar crowded' : 'status-bar'}
      role="group"
      aria-label="Console status"
    >
      <button type="button" title={plainText(link.detail)} onClick={goTo('readiness')}>
        <Status look={LINK[link.state]} />
        {viaGateway && <span className="muted">via gateway</span>}
      </button>
      {exposure && (
        <button type="button" title={exposure.detail} onClick={goTo('settings')}>
          <Status look={EXPOSURE[exposure.kind]} />
        </button>
      )}
      <button type="button" onClick={goTo('fleet')}>
        {Object.entries(unknown > 0 && peers.live === 0 ? { unknown } : counts).map(([liveness, count]) => {
          const { icon, tone } = LIVENESS[liveness as keyof typeof LIVENESS];
          const word = `${formatNumber(count)} ${liveness}`;
          return <Status key={liveness} look={{ icon, word, tone: count > 0 ? tone : 'quiet' }} />;
        })}
      </button>
      <button type="button" title={plainText(history.detail)} onClick={goTo('history')}>
        <Status look={HISTORY[history.state]} />
      </button>
      <button
        type="button"
        title="Messages dropped as malformed, oversized or misaddressed"
        onClick={goTo('readiness')}
      >
        <Status
          look={{ icon: FilterX, word: `${formatNumber(dropped)} dropped`, tone: dropped ? 'strong' : 'quiet' }}
        />
      </button>
    </div>
  );
}
