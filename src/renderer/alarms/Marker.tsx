import type { ReactNode } from 'react';
import type { Alarm } from '../../shared/alarms.ts';
import { PRIORITY } from '../ui/looks.ts';
import { Status } from '../ui/Status.tsx';
import { needsAcknowledging } from './alarm-state.ts';

/** An alarm's priority. Its shape is the only thing on any screen that flashes, and only until acknowledged. */
export function Marker({ alarm }: { alarm: Alarm }): ReactNode {
  const look = PRIORITY[alarm.priority];
  return (
    <span className="marker" data-flashing={needsAcknowledging(alarm)}>
      <Status look={alarm.shelved ? { ...look, tone: 'quiet' } : look} />
    </span>
  );
}
