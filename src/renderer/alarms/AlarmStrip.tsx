import { Bell, VolumeX } from 'lucide-react';
import type { ReactNode } from 'react';
import { bridge } from '../bridge.ts';
import { perform } from '../state/failures.ts';
import { useView } from '../state/hooks.ts';
import { currentScreen } from '../state/navigation.ts';
import { formatNumber } from '../ui/format.ts';
import { Status } from '../ui/Status.tsx';
import { Line } from '../ui/Text.tsx';
import { needsAcknowledging, openAlarm } from './alarm-state.ts';
import { Marker } from './Marker.tsx';
import { useAlarmSound } from './sound.ts';

/** Is anything wrong? The worst unacknowledged alarm and the counts, on every screen. */
export function AlarmStrip(): ReactNode {
  const { alarms, sounding, flood } = useView((store) => store.board);
  const inContact = useView((store) => store.contact === 'live');
  const soundBlocked = useAlarmSound(sounding && inContact);
  const unacknowledged = alarms.filter(needsAcknowledging);
  const worst = inContact ? unacknowledged[0] : undefined;
  const shelved = alarms.filter((alarm) => alarm.shelved).length;
  const counts = Object.entries({
    unacknowledged: unacknowledged.length,
    acknowledged: alarms.length - unacknowledged.length - shelved,
    shelved,
  }).flatMap(([state, count]) => (count > 0 ? `${formatNumber(count)} ${state}` : []));
  const calm = alarms.length > 0 ? 'No new alarms' : 'No alarms';

  return (
    <div className={`alarm-strip tone-${worst?.priority ?? 'quiet'}`} role="group" aria-label="Alarm summary">
      <button
        type="button"
        aria-live="polite"
        onClick={() => {
          if (worst) openAlarm.set(worst.id);
          currentScreen.set('alarms');
        }}
      >
        {worst ? (
          <>
            <Marker alarm={worst} />
            <Line className="worst">{worst.title}</Line>
          </>
        ) : (
          <Status look={{ icon: Bell, word: inContact ? calm : 'Alarms unknown', tone: 'quiet' }} />
        )}
        {inContact && <span className="push alarm-counts">{[...(flood ? ['Flood'] : []), ...counts].join(' · ')}</span>}
      </button>
      {sounding && inContact && (
        <button
          type="button"
          className="button small"
          title="Stops the sound. It acknowledges nothing."
          onClick={perform('Not silenced', () => bridge.silenceAlarms())}
        >
          <VolumeX />
          Silence{soundBlocked && ' (sound blocked)'}
        </button>
      )}
    </div>
  );
}
