import type { ReactNode } from 'react';
import type { HeldStop } from '../../shared/safety.ts';
import { formatTime } from '../ui/format.ts';
import { Age, Text } from '../ui/Text.tsx';

/** Who holds a stop, since when, and how recently they were heard. */
export function Holder({ stop }: { stop: HeldStop }): ReactNode {
  const heard = stop.issuerHeardAt === null ? 'never heard' : <>heard {<Age since={stop.issuerHeardAt} />}</>;
  return (
    <span>
      <Text>{stop.operator ?? stop.issuer}</Text> at {formatTime(stop.at)} ({stop.local ? 'this workstation' : heard})
    </span>
  );
}
