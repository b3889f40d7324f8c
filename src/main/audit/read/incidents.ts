import { z } from 'zod';
import { CAPTURE_MARGIN_MS } from '../../../shared/history-capture.ts';
import type { Attachment, Incident, IncidentDetail, IncidentKind, Lane } from '../../../shared/history-views.ts';
import { END_OF_TIME, type HistoryArguments, type HistoryRecord } from '../../../shared/history.ts';
import { compareText } from '../../../shared/plain-text.ts';
import { Refusal } from '../../../shared/refusal.ts';
import type { Connection } from '../store/database.ts';
import { positionAt } from '../store/schema.ts';
import { gaps } from './gaps.ts';
import { filedUnder, LIST_COLUMNS, parseDetail, positionOf, ROWS, textOf, type Row } from './records.ts';
import { mergesOf, REVIEW_KINDS, reviewOf } from './review.ts';
import { lookBackOf, rangeOf, select } from './selection.ts';

const MAX_LISTED = 500;
const MAX_LANE_EVENTS = 40;
const LANE_KINDS = new Set([
  'stop.reply',
  'stop.peer',
  'stop.locked',
  'resume.peer',
  'safety.event',
  'peer.lost',
  'peer.returned',
  'peer.restarted',
]);
const ALERT_KINDS = new Set(['safety.rejected', 'link.down', 'console.fault', 'console.paused', 'incident.uncaptured']);
const OPENING = "kind IN ('stop.pressed', 'stop.heard', 'incident.marked')";

function openerOf(connection: Connection, incident: string | null): Row | undefined {
  const rows = `${ROWS} INDEXED BY by_incident WHERE incident = ?`;
  return (
    connection.first(`${rows} AND ${OPENING} ORDER BY position`, incident) ??
    connection.first(`${rows} ORDER BY position`, incident)
  );
}

/** A real stop must never pass for a drill, so any sign of one takes the label back. */
export function kindOf(connection: Connection, incident: string | null): IncidentKind {
  const kinds = ['incident.marked', 'stop.pressed', 'stop.heard', 'drill.started', 'drill.interrupted'];
  const rows = filedUnder(connection, incident, kinds).map(({ kind, detail }) => ({ kind, said: parseDetail(detail) }));
  if (rows.some(({ kind }) => kind === 'incident.marked')) return 'near-miss';
  const drill = rows.find(({ kind, said }) => kind === 'drill.started' || said.drill === true);
  if (!drill) return 'stop';
  const real = rows.some(({ kind, said }) => kind === 'drill.interrupted' || said.stopId !== drill.said.stopId);
  return real ? 'drill-turned-real' : 'drill';
}

const markSchema = z.object({
  happenedAt: z.number(),
  title: z.string(),
  kept: z.object({ from: z.number(), to: z.number(), ms: z.number(), shortened: z.boolean() }).nullable(),
});

function summarise(connection: Connection, opener: Row): Incident {
  const latest = (kind: string): Row | undefined =>
    filedUnder(connection, opener.incident, [kind])
      .sort((a, b) => a.at - b.at)
      .at(-1);
  const [outcome, release, resume] = ['stop.outcome', 'stop.released', 'resume.requested'].map(latest);
  const mark = opener.kind === 'incident.marked' ? markSchema.safeParse(parseDetail(opener.detail)).data : undefined;
  return {
    id: opener.incident ?? '',
    kind: kindOf(connection, opener.incident),
    marking: mark ? { markedAt: opener.at, kept: mark.kept } : null,
    review: reviewOf(connection, opener.incident),
    firstSeq: opener.seq,
    openedAt: mark?.happenedAt ?? opener.at,
    openedBy: opener.actor,
    title: mark?.title ?? opener.summary,
    outcome: textOf(parseDetail(outcome?.detail ?? null).outcome),
    headline: outcome?.summary ?? null,
    releasedAt: release?.at ?? null,
    resumedBy: resume?.actor ?? release?.actor ?? null,
    resumeReason: textOf(parseDetail(resume?.detail ?? null).reason),
  };
}

export function listIncidents(connection: Connection, query: HistoryArguments<'listIncidents'>): Incident[] {
  const incidents: Incident[] = [];
  let { beforeSeq } = query;
  while (incidents.length < query.limit) {
    const stops = connection.all<Row>(
      `${ROWS} INDEXED BY by_kind WHERE ${OPENING} AND +incident IS NOT NULL AND position < ?
      ORDER BY position DESC LIMIT ${query.limit}`,
      beforeSeq === undefined ? positionAt(END_OF_TIME) : positionOf(connection, beforeSeq),
    );
    if (stops.length === 0) break;
    for (const stop of stops) {
      if (openerOf(connection, stop.incident)?.seq === stop.seq) incidents.push(summarise(connection, stop));
      beforeSeq = stop.seq;
    }
  }
  return incidents.slice(0, query.limit);
}

export function findIncident(connection: Connection, { incident }: { incident: string }): Incident {
  const opener = openerOf(connection, incident);
  if (!opener) throw new Refusal(`There is no incident ${incident}.`);
  return summarise(connection, opener);
}

export function toAttachment(seq: number, { name, mediaType, bytes, sha256 }: Record<string, unknown>): Attachment {
  return { seq, name: String(name), mediaType: String(mediaType), bytes: Number(bytes), sha256: String(sha256) };
}

/** Oldest first. With no incident, all of them. */
export function attachments(connection: Connection, { incident }: { incident?: string }): Attachment[] {
  const rows =
    incident === undefined
      ? connection.all<Row>(`${ROWS} INDEXED BY by_kind WHERE kind = 'incident.attachment' ORDER BY position`)
      : filedUnder(connection, incident, ['incident.attachment']);
  return rows.map(({ seq, detail }) => toAttachment(seq, parseDetail(detail)));
}

export function incidentDetail(connection: Connection, query: { incident: string }): IncidentDetail {
  const incident = findIncident(connection, query);
  const lanes = new Map<string, Lane>();
  const lists: Pick<IncidentDetail, ListName> = { milestones: [], alerts: [], notes: [], merged: [] };
  const lookBack = lookBackOf(connection, incident.id);
  let records = 0;
  const { sql, values } = select(connection, { text: '', incident: incident.id });
  const rows = connection.statement(`SELECT ${LIST_COLUMNS}, detail ${sql} ORDER BY position`);
  for (const { detail, ...record } of rows.iterate(...values, ...rangeOf({})) as Iterable<Row>) {
    records++;
    if (!lookBack && record.peer !== null && LANE_KINDS.has(record.kind)) {
      const lane = lanes.get(record.peer) ?? emptyLane(record.peer);
      lanes.set(record.peer, lane);
      extend(lane, record, parseDetail(detail), record.at - incident.openedAt);
    }
    const list = listFor(record, lookBack !== null);
    if (list && lists[list].push(record) > MAX_LISTED) lists[list].shift();
  }
  const settled = (lane: Lane): number => Number(lane.state === 'stopped');
  return {
    ...incident,
    ...lists,
    records,
    lanes: [...lanes.values()].sort((a, b) => settled(a) - settled(b) || compareText(a.peer, b.peer)),
    attachments: attachments(connection, query),
    merges: mergesOf(connection, incident.id),
    gaps: gaps(
      connection,
      lookBack ?? {
        from: incident.openedAt - CAPTURE_MARGIN_MS,
        to: (incident.releasedAt ?? Infinity) + CAPTURE_MARGIN_MS,
      },
    ),
  };
}

type ListName = 'milestones' | 'alerts' | 'notes' | 'merged';

function listFor({ kind, severity }: Pick<HistoryRecord, 'kind' | 'severity'>, nearMiss: boolean): ListName | null {
  if (kind === 'incident.note') return 'notes';
  if (kind.startsWith('merged.')) {
    const theirs = kind.slice('merged.'.length);
    // Its peers' answers have no lanes here, so one that went wrong is listed.
    const telling = severity !== 'info' || REVIEW_KINDS.includes(theirs) || listFor({ kind: theirs, severity }, true);
    return telling ? 'merged' : null;
  }
  if (kind.startsWith('alarm.') || ALERT_KINDS.has(kind)) return 'alerts';
  if (/^(stop|resume|drill)\./.test(kind)) return LANE_KINDS.has(kind) ? null : 'milestones';
  if (kind === 'peer.joined') return null;
  // With no lanes to show them, a peer's comings and goings belong in the story.
  return nearMiss && /^(incident\.marked|(peer|hold|recovery|safety)\.)/.test(kind) ? 'milestones' : null;
}

function emptyLane(peer: string): Lane {
  return { peer, state: null, stoppedMs: null, lockedMs: null, resumeState: null, events: [], omitted: 0 };
}

function extend(
  lane: Lane,
  { seq, at, kind, summary }: HistoryRecord,
  detail: Record<string, unknown>,
  sinceOpeningMs: number,
): void {
  const state = kind.endsWith('.peer') ? textOf(detail.state) : null;
  const ms = typeof detail.ms === 'number' ? detail.ms : null;
  // A record's own `ms` counts from the latest press, so a peer that took three presses would look quick.
  const elapsedMs = Math.max(ms ?? 0, sinceOpeningMs);
  if (kind === 'stop.peer') {
    // A peer that moves again after stopping must not keep the time at which it stopped.
    lane.stoppedMs = state === 'stopped' ? (lane.stoppedMs ?? elapsedMs) : null;
    lane.state = state;
  }
  if (kind === 'stop.locked') lane.lockedMs ??= elapsedMs;
  if (kind === 'peer.restarted') lane.lockedMs = null;
  if (kind === 'resume.peer') lane.resumeState = state;
  if (lane.events.push({ seq, at, kind, state, ms, summary }) > MAX_LANE_EVENTS) {
    lane.events.splice(leastTelling(lane.events), 1);
    lane.omitted++;
  }
}

/** A state is drawn until the next one kept, so leaving out the wrong event would draw a moving peer as stopped. */
function leastTelling(events: Lane['events']): number {
  const middle = MAX_LANE_EVENTS / 2;
  const later = events.slice(middle, -1);
  const stateless = later.findIndex(({ kind }) => kind !== 'stop.peer');
  if (stateless >= 0) return middle + stateless;
  if (events.at(-1)?.kind !== 'stop.peer') return events.length - 1;
  const stopped = later.findIndex(({ state }) => state === 'stopped');
  return middle + (stopped >= 0 ? stopped : 1);
}
