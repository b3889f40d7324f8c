import { Bell, CheckCheck } from 'lucide-react';
import { useEffect, useMemo, type ReactNode } from 'react';
import type { Alarm } from '../../shared/alarms.ts';
import { countOf } from '../../shared/plain-text.ts';
import { useView } from '../state/hooks.ts';
import { useSignal } from '../state/signal.ts';
import { formatTime } from '../ui/format.ts';
import { Empty, Toolbar } from '../ui/layout.tsx';
import { warning } from '../ui/looks.ts';
import { Status } from '../ui/Status.tsx';
import { useSteadyOrder } from '../ui/steady-order.ts';
import { Line } from '../ui/Text.tsx';
import { acknowledge, needsAcknowledging, openAlarm, stateOf, titleOf } from './alarm-state.ts';
import { AlarmDetail } from './AlarmDetail.tsx';
import { Marker } from './Marker.tsx';

function AlarmRow({ alarm, open }: { alarm: Alarm; open: boolean }): ReactNode {
  const [first, last] = [formatTime(alarm.firstAt), formatTime(alarm.lastAt)];
  return (
    <button
      type="button"
      className={`alarm-row tone-${needsAcknowledging(alarm) ? alarm.priority : 'quiet'}`}
      aria-current={open}
      onClick={() => {
        openAlarm.set(alarm.id);
      }}
    >
      <Marker alarm={alarm} />
      <Line className="alarm-title">{titleOf(alarm)}</Line>
      <span className="sub">{alarm.count > 1 && countOf(alarm.count, 'time')}</span>
      <Line className="muted">{alarm.latest}</Line>
      <span className="sub line">
        {stateOf(alarm)}
        {alarm.shelved && ` until ${formatTime(alarm.shelved.until)}`} ·{' '}
        {first === last ? first : `first ${first} · last ${last}`}
      </span>
    </button>
  );
}

function Board({ alarms }: { alarms: Alarm[] }): ReactNode {
  const byId = useMemo(() => new Map(alarms.map((alarm) => [alarm.id, alarm])), [alarms]);
  const { ids, pointerProps } = useSteadyOrder(useMemo(() => [...byId.keys()], [byId]));
  const openId = useSignal(openAlarm);
  const open = byId.get(openId ?? '');

  // Only on arriving: later, swapping in another alarm would put its Acknowledge button under the pointer.
  useEffect(() => {
    if (openId === null) openAlarm.set(alarms[0]?.id ?? null);
  }, [openId, alarms]);
  useEffect(
    () => () => {
      openAlarm.set(null);
    },
    [],
  );

  return (
    <div className="alarm-board">
      <ul className="scroller" aria-label="Alarms" {...pointerProps}>
        {ids.map((id) => {
          const alarm = byId.get(id);
          return (
            <li key={id}>
              {alarm ? <AlarmRow alarm={alarm} open={id === openId} /> : <p className="muted padded">Closed</p>}
            </li>
          );
        })}
      </ul>

      {open ? (
        <AlarmDetail key={open.id} alarm={open} />
      ) : (
        <Empty icon={CheckCheck} title="That alarm is closed">
          <p>It is kept in the history. Choose another from the list.</p>
        </Empty>
      )}
    </div>
  );
}

export function AlarmsScreen(): ReactNode {
  const { alarms, flood } = useView((store) => store.board);
  const inContact = useView((store) => store.contact === 'live');
  const unacknowledged = alarms.filter(needsAcknowledging);
  return (
    <div className="screen">
      <Toolbar title="Alarms">
        {!inContact && <Status look={warning('Not live: the console is not being heard')} />}
        {inContact && flood && <Status look={warning('Alarm flood: over 10 in 10 minutes. Work from the top.')} />}
        <button
          type="button"
          className="button push"
          title="Acknowledging means seen, not fixed."
          disabled={unacknowledged.length === 0}
          onClick={acknowledge(unacknowledged)}
        >
          <CheckCheck />
          Acknowledge all
        </button>
      </Toolbar>
      {alarms.length > 0 ? (
        <Board alarms={alarms} />
      ) : (
        <Empty icon={Bell} title={inContact ? 'No alarms' : 'Alarms unknown'}>
          <p>
            Anything that needs you to act is listed here, one row for each condition. Past alarms are in the history.
          </p>
        </Empty>
      )}
    </div>
  );
}
