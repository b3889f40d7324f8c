/** How the screen, the command line and the report all speak of an incident. */
import { RECENT_MS } from './history-capture.ts';
import type { Incident, IncidentKind, Merge, Review } from './history-views.ts';
import { countOf } from './plain-text.ts';

export const INCIDENT_KIND: Record<IncidentKind, string> = {
  stop: 'Stop',
  drill: 'Drill',
  'drill-turned-real': 'Drill, then a real stop',
  'near-miss': 'Near miss',
};

/** Starts the summary of a record that changes an incident which has been signed off. */
export const AFTER_SIGN_OFF = 'After sign-off: ';

export const isDrill = (kind: IncidentKind): boolean => kind === 'drill' || kind === 'drill-turned-real';

function length(ms: number): string {
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min${seconds % 60 ? ` ${seconds % 60} s` : ''}`;
}

/** What a near miss holds of the fleet's state. `wanting` says that the reader should take note. Null for a stop. */
export function describeKept({ marking, openedAt }: Incident): { text: string; wanting: boolean } | null {
  if (!marking) return null;
  const { kept } = marking;
  const depth = length(RECENT_MS);
  if (!kept)
    return { text: `None of the fleet's state was kept: no console recorded any in the last ${depth}.`, wanting: true };
  const missed = openedAt < kept.from || openedAt > kept.to;
  const text = [
    `Kept ${length(kept.ms)} of the fleet's state.`,
    kept.shortened && `The buffer's size cap shortened it from ${depth}.`,
    missed && 'The marked moment lies outside it.',
  ];
  return { text: text.filter(Boolean).join(' '), wanting: kept.shortened || missed };
}

/** Empty if nobody has begun one. */
export function reviewState({ cause, actions, signOff }: Review): string {
  const open = actions.filter(({ state }) => state === 'open').length;
  const begun = cause !== null || actions.length > 0 ? 'Not signed off' : '';
  const state = signOff ? (signOff.changes.length > 0 ? 'Changed after sign-off' : 'Signed off') : begun;
  return open > 0 ? `${state}, ${countOf(open, 'action')} open` : state;
}

export function describeClock(clockAheadMs: number | null): string {
  const caveat = 'Its entries keep its own times, and the clocks may differ';
  if (clockAheadMs === null) return `${caveat}.`;
  const size = Math.abs(clockAheadMs);
  const offset = `${size < 2000 ? `${size} ms` : length(size)} ${clockAheadMs < 0 ? 'earlier' : 'later'}`;
  return `${caveat}: it timed the same stop ${offset} than this console did.`;
}

export function describeMerge({
  console,
  doubts,
  clockAheadMs,
}: Pick<Merge, 'console' | 'doubts' | 'clockAheadMs'>): string {
  const standing = doubts.length > 0 ? `UNVERIFIED. ${doubts.join(' ')}` : 'signature verified.';
  return `From ${console}: ${standing} ${describeClock(clockAheadMs)}`;
}
