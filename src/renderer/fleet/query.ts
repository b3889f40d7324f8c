import type { Liveness, PeerRow, StopState } from '../../shared/fleet.ts';
import { compareText } from '../../shared/plain-text.ts';

const LIVENESS_WORST_FIRST: Liveness[] = ['lost', 'unknown', 'stale', 'live'];
const STOP_WORST_FIRST: (StopState | undefined)[] = [
  'still-moving',
  'still-running',
  'refused',
  'no-answer',
  'not-sent',
  'requested',
  'acknowledged',
  'stopped',
  undefined,
];

const SORT_VALUES = {
  type: (row) => row.type,
  host: (row) => row.host,
  task: (row) => row.task,
  health: (row) => (row.warnings.length > 0 ? -row.warnings.length : (row.batteryPct ?? Number.MAX_VALUE)),
  heard: (row) => LIVENESS_WORST_FIRST.indexOf(row.liveness),
  activity: (row) => row.activity,
  lockout: (row) => row.lockout,
  motion: (row) => row.motion,
  stop: (row) => (row.stop?.useHardwareStop ? -1 : STOP_WORST_FIRST.indexOf(row.stop?.state)),
} satisfies Record<string, (row: PeerRow) => string | number>;

export type Column = 'peer' | keyof typeof SORT_VALUES;

export interface FleetQuery {
  text: string;
  exceptionsOnly: boolean;
  sortBy: Column;
  descending: boolean;
}

/** A peer that needs a look: not heard, warning, held, out of service, or short of what a stop or resume asked of it. */
export function isException({ liveness, warnings, stop, resume, lockout, hold, entry }: PeerRow): boolean {
  if (hold || (entry && entry.service !== 'in-service')) return true;
  if (liveness !== 'live' || warnings.length > 0) return true;
  if (stop) return stop.useHardwareStop || stop.state !== 'stopped' || (stop.scope === 'fleet' && lockout !== 'locked');
  return lockout === 'locked' || (resume !== null && resume.state !== 'released');
}

function searchedText({ id, type, host, task, entry }: PeerRow): string {
  return [id, type, host, task, entry?.label, entry?.location, entry?.groups.join(' ')].join(' ').toLowerCase();
}

let ranks = new Map<string, number>();

/** Rows change many times a second and ids seldom do, and comparing text is slow, so each id's place is remembered. */
export function inNameOrder(rows: readonly PeerRow[]): PeerRow[] {
  if (rows.some(({ id }) => !ranks.has(id))) {
    const present = new Set(rows.map(({ id }) => id));
    // Starting from the last order leaves the sort little to do.
    const ids = [...new Set([...ranks.keys(), ...present])].filter((id) => present.has(id)).sort(compareText);
    ranks = new Map(ids.map((id, rank) => [id, rank]));
  }
  const places = new Array<PeerRow | undefined>(ranks.size);
  for (const row of rows) places[ranks.get(row.id) ?? 0] = row;
  return places.filter((row) => row !== undefined);
}

/** The ids to show, in order. Every word of the search must occur somewhere in a row. */
export function selectPeers(
  rows: readonly PeerRow[],
  { text, exceptionsOnly, sortBy, descending }: FleetQuery,
): string[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const shown = inNameOrder(rows).filter(
    (row) => (!exceptionsOnly || isException(row)) && words.every((word) => searchedText(row).includes(word)),
  );
  if (sortBy === 'peer') return (descending ? shown.reverse() : shown).map(({ id }) => id);
  return shown
    .map((row) => ({ id: row.id, value: SORT_VALUES[sortBy](row) }))
    .sort((a, b) => {
      const order = typeof a.value === 'number' ? a.value - Number(b.value) : compareText(a.value, String(b.value));
      return descending ? -order : order;
    })
    .map(({ id }) => id);
}
