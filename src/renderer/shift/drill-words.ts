import type { DrillNotice } from '../../shared/shift.ts';
import { formatTime } from '../ui/format.ts';

/** What the stop banner says of a drill. A stop is called one only on an enrolled console's word, and while it is alone. */
export function drillWords(drill: DrillNotice | null | undefined, stopHeld: boolean): string | null {
  if (!drill) return null;
  if (stopHeld) return drill.holdsStop ? 'Drill' : null;
  if (drill.startsAt === null) return null;
  const when = `the fleet stops at ${formatTime(drill.startsAt)}`;
  return drill.verified ? `Drill by ${drill.by}: ${when}` : `A console that is not enrolled announces a drill: ${when}`;
}
