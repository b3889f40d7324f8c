import { Hand, LockOpen } from 'lucide-react';
import type { ReactNode } from 'react';
import type { StopStatus } from '../../shared/safety.ts';
import { isVerified } from '../../shared/stop-verdict.ts';
import { drillWords } from '../shift/drill-words.ts';
import { useSummary, useView } from '../state/hooks.ts';
import { goTo } from '../state/navigation.ts';
import { useSignal } from '../state/signal.ts';
import { formatDuration, formatNumber } from '../ui/format.ts';
import { Scroller } from '../ui/layout.tsx';
import { Text } from '../ui/Text.tsx';
import { bannerFor } from './banner.ts';
import { Holder } from './Holder.tsx';
import { latestPress } from './press.ts';

function Progress({ stop }: { stop: StopStatus }): ReactNode {
  const counts = { Acknowledged: stop.acknowledged, Stopped: stop.stopped, Locked: stop.locked };
  return (
    <dl className="stop-progress">
      {Object.entries(counts).map(([label, count]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>
            <b>{formatNumber(count)}</b> of {formatNumber(stop.total)}
            <progress aria-hidden value={count} max={stop.total} />
          </dd>
        </div>
      ))}
      {isVerified(stop) && stop.confirmedMs !== null && (
        <div>
          <dt>All locked in</dt>
          <dd>
            <b>{formatDuration(stop.confirmedMs)}</b>
          </dd>
        </div>
      )}
    </dl>
  );
}

function dismiss(): void {
  latestPress.set(null);
}

/** Always there and always the same height, so that a stop moves nothing under the pointer. */
export function StopBanner(): ReactNode {
  const summary = useSummary();
  const contact = useView((store) => store.contact);
  const press = useSignal(latestPress);
  const { look, headline, advice, useHardwareStop, stop, dismissible } = bannerFor(contact, summary, press);
  const held = stop?.held ?? [];
  const newest = held.at(-1);
  const drill = drillWords(summary?.shift?.drill, held.length > 0);
  const resumable = summary !== null && ((summary.stop?.held.length ?? 0) > 0 || summary.peers.locked > 0);

  return (
    <section className={`stop-banner tone-${useHardwareStop ? 'high' : look.tone}`} aria-label="Stop status">
      {useHardwareStop ? (
        <strong className="hardware-stop" role="alert">
          <Hand />
          Use the hardware stop
        </strong>
      ) : (
        <look.icon className="stop-symbol" />
      )}
      <Scroller title="What is known of the stop" className="stop-words">
        <p className="stop-outcome">
          <b>{look.word}</b>
          {drill !== null && (
            <b role="status">
              <Text>{drill}</Text>
            </b>
          )}
          {newest && (
            <span>
              Held by <Holder stop={newest} />
              {held.length > 1 && (
                <>
                  {' and '}
                  <button type="button" className="link" onClick={goTo('resume')}>
                    {formatNumber(held.length - 1)} earlier
                  </button>
                </>
              )}
            </span>
          )}
        </p>
        <p className="stop-headline" role="status">
          <Text>{headline}</Text>
        </p>
        <p className="stop-advice">
          <Text>{advice}</Text>
        </p>
      </Scroller>
      {stop && stop.total > 0 && <Progress stop={stop} />}
      {dismissible && (
        <button type="button" className="button" onClick={dismiss}>
          Dismiss
        </button>
      )}
      {resumable && !dismissible && (
        <button type="button" className="button round" onClick={goTo('resume')}>
          <LockOpen />
          Resume…
        </button>
      )}
    </section>
  );
}
