import { isObject } from '../../../mesh/python-json.ts';
import type { HistoryFacets, RecordDetail } from '../../../shared/history-views.ts';
import type { HistoryArguments, HistoryRecord } from '../../../shared/history.ts';
import { jsonOrUndefined } from '../../../shared/json.ts';
import { Refusal } from '../../../shared/refusal.ts';
import { MAC } from '../store/chain.ts';
import type { Connection } from '../store/database.ts';
import { AT } from '../store/schema.ts';
import { distinct, rangeOf, select, type Route, type Selection } from './selection.ts';

/** How many candidates are tested one by one: at first for each record that a page holds, and then in all. */
const [CANDIDATES_A_ROW, MOST_CANDIDATES] = [6, 20_000];

export const LIST_COLUMNS = `seq, ${AT} AS at, records.kind, records.severity, records.peer, records.actor,
  records.incident, records.summary`;

export type Row = HistoryRecord & { detail: string | null };
export const ROWS = `SELECT ${LIST_COLUMNS}, detail FROM records`;

/** An incident's records of a few kinds, in the order of writing. A large stop's thousands of others are not read. */
export function filedUnder(connection: Connection, incident: string | null, kinds: string[]): Row[] {
  return connection.all(
    `${ROWS} INDEXED BY by_kind WHERE kind IN (${kinds.map((kind) => `'${kind}'`).join()}) AND incident = @incident
    AND position >= (SELECT min(position) FROM records WHERE incident = @incident)
    AND position <= (SELECT max(position) FROM records WHERE incident = @incident) ORDER BY +seq`,
    { incident },
  );
}

export const textOf = (value: unknown): string | null => (typeof value === 'string' ? value : null);

export function positionOf(connection: Connection, seq: number): bigint {
  const row = connection.first<{ digits: string }>(
    'SELECT CAST(position AS TEXT) AS digits FROM records WHERE seq = ?',
    seq,
  );
  if (!row) throw new Refusal(`There is no record ${seq}.`);
  return BigInt(row.digits);
}

export function search(connection: Connection, query: HistoryArguments<'searchHistory'>): HistoryRecord[] {
  const selection = select(connection, query, query.afterSeq);
  const [low, high] = rangeOf(query);
  const cursor = query.beforeSeq === undefined ? high : positionOf(connection, query.beforeSeq);
  let end = cursor < high ? cursor : high;
  const page = ({ sql, values, position }: Selection, from: bigint, to: bigint): HistoryRecord[] =>
    connection.all(`SELECT ${LIST_COLUMNS} ${sql} ORDER BY ${position} DESC LIMIT ${query.limit}`, ...values, from, to);
  const { routes = [] } = selection;
  const [likeliest] = routes;
  if (!likeliest) return page(selection, low, end);

  // Most pages are filled from the newest candidates, far sooner than the full-text index intersects common words.
  const found: HistoryRecord[] = [];
  for (const count of [CANDIDATES_A_ROW * query.limit, MOST_CANDIDATES]) {
    const [oldest] = connection.all<{ digits: string }>(
      `SELECT CAST(position AS TEXT) AS digits ${likeliest.candidates.sql} ORDER BY position DESC LIMIT 1 OFFSET ${count}`,
      ...[...likeliest.candidates.values, low, end],
    );
    const reached = oldest ? BigInt(oldest.digits) : low;
    const route = count === MOST_CANDIDATES ? narrowest(connection, routes, [reached, end]) : undefined;
    found.push(...page((route ?? likeliest).matches(), reached, end));
    if (!oldest || found.length >= query.limit) return found.slice(0, query.limit);
    end = reached;
  }
  return [...found, ...page(selection, low, end)].slice(0, query.limit);
}

/** The route with the fewest candidates in this range. Counting them costs a small part of testing them. */
function narrowest(connection: Connection, routes: Route[], range: bigint[]): Route | undefined {
  const counts = routes.map(
    ({ candidates: { sql, values } }) =>
      connection.number(`SELECT count(*) FROM (SELECT 1 ${sql} LIMIT ${MOST_CANDIDATES})`, ...values, ...range) ?? 0,
  );
  return routes[counts.indexOf(Math.min(...counts))];
}

export const DETAIL_COLUMNS = `${LIST_COLUMNS}, records.detail, raw, wire_id AS wireId, claimed_at AS claimedAt, origin,
  key_id AS keyId, ${MAC} AS mac`;

export type StoredRecord = Omit<RecordDetail, 'detail' | 'rawBase64' | 'source'> & {
  detail: string | null;
  raw: Buffer | null;
  origin: string | null;
};

/** Text that is not a JSON object, as after tampering, is shown as it is. */
export function parseDetail(text: string | null): Record<string, unknown> {
  const value = jsonOrUndefined(text ?? '{}');
  return isObject(value) ? value : { unreadable: text };
}

/** It begins like a robot's row, because the time of neither says when it was written here. */
export const MERGED_ORIGIN = 'row:merged:';
const SOURCES = [
  [MERGED_ORIGIN, 'merged'],
  ['row:', 'imported'],
  ['spool:', 'spooled'],
] as const;

export function toRecordDetail({ detail, raw, origin, ...record }: StoredRecord): RecordDetail {
  return {
    ...record,
    detail: detail === null ? null : parseDetail(detail),
    rawBase64: raw?.toString('base64') ?? null,
    source: SOURCES.find(([prefix]) => origin?.startsWith(prefix))?.[1] ?? 'recorded',
  };
}

export function record(connection: Connection, { seq }: { seq: number }): RecordDetail {
  const stored = connection.first<StoredRecord>(`SELECT ${DETAIL_COLUMNS} FROM records WHERE seq = ?`, seq);
  if (!stored) throw new Refusal(`There is no record ${seq}.`);
  return toRecordDetail(stored);
}

export function facets(connection: Connection): HistoryFacets {
  return {
    kinds: distinct(connection, 'kind'),
    peers: distinct(connection, 'peer'),
    actors: distinct(connection, 'actor'),
    ...extent(connection),
  };
}

export function extent(connection: Connection): Pick<HistoryFacets, 'firstAt' | 'lastAt'> {
  return {
    firstAt: connection.number(`SELECT ${AT} FROM records ORDER BY position LIMIT 1`),
    lastAt: connection.number(`SELECT ${AT} FROM records ORDER BY position DESC LIMIT 1`),
  };
}
