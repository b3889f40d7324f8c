/** Turns a filter into SQL that an index answers in time order. */
import { RECENT_MS } from '../../../shared/history-capture.ts';
import { END_OF_TIME, type HistoryFilter } from '../../../shared/history.ts';
import { Refusal } from '../../../shared/refusal.ts';
import type { Connection } from '../store/database.ts';
import { AT, positionAt } from '../store/schema.ts';
import { formerNames } from './former-names.ts';
import { hasWord, isLarge, phrase, termFor } from './words.ts';

const MAX_DISTINCT = 5000;

export interface Selection {
  /** `FROM … WHERE …`. Its last two parameters are the lowest position and the one past the highest. */
  sql: string;
  values: unknown[];
  /** What to order by. */
  position: string;
  /** For several facets and no text: a route through each one's ordinary index, the likeliest to be rare first. */
  routes?: Route[];
}

export interface Route {
  /** All that its index offers. */
  candidates: Selection;
  /** Those that pass the whole filter. */
  matches: () => Selection;
}

type Facet = [column: string, allowed: string[]];

export function rangeOf({ from = 0, to = END_OF_TIME }: Pick<HistoryFilter, 'from' | 'to'>): [bigint, bigint] {
  return [positionAt(from), positionAt(to)];
}

/** Hops through the column's index, so the cost follows the number of values and not of records. */
export function distinct(connection: Connection, column: 'kind' | 'peer' | 'actor', startingAt = ''): string[] {
  return connection
    .all<{ value: string }>(
      `WITH RECURSIVE hop (value) AS (
        SELECT min(${column}) FROM records WHERE ${column} >= ?
        UNION ALL SELECT (SELECT min(${column}) FROM records WHERE ${column} > value) FROM hop WHERE value IS NOT NULL
        LIMIT ${MAX_DISTINCT}
      ) SELECT value FROM hop WHERE value IS NOT NULL`,
      startingAt,
    )
    .map(({ value }) => value);
}

export function expandKinds(connection: Connection, wanted: string[] = []): string[] {
  const members = wanted.flatMap((family) =>
    distinct(connection, 'kind', `${family}.`).filter((kind) => kind.startsWith(`${family}.`)),
  );
  return [...new Set([...wanted, ...members])];
}

export const placeholders = (values: unknown[]): string => values.map(() => '?').join(', ');
const listOf = (value: string | undefined): string[] => (value === undefined ? [] : [value]);

/**
 * Nothing was filed under a near miss while it happened, so it takes in the records from 15 minutes before it up to its
 * marking. Null for any other incident.
 */
export function lookBackOf(connection: Connection, incident: string): { from: number; to: number } | null {
  const found = connection.first<{ from: number; to: number }>(
    `SELECT max(0, CAST(detail ->> 'happenedAt' AS INTEGER) - ${RECENT_MS}) AS "from", ${AT} + 1 AS "to"
    FROM records INDEXED BY by_kind WHERE kind = 'incident.marked' AND incident = ? AND json_valid(detail)`,
    incident,
  );
  return found ?? null;
}

/** With `afterSeq`, the few newest records are read directly, whatever the filter. */
export function select(connection: Connection, filter: HistoryFilter, afterSeq?: number): Selection {
  const former = filter.peer === undefined ? [] : formerNames(connection, filter.peer);
  const lookBack = filter.incident === undefined ? null : lookBackOf(connection, filter.incident);
  const [kind, severity] = [expandKinds(connection, filter.kinds), filter.severities ?? []];
  // Likeliest to be rare first: that one's index is used.
  const facets = Object.entries({
    incident: lookBack ? [] : listOf(filter.incident),
    actor: listOf(filter.actor),
    peer: [...listOf(filter.peer), ...former.map(({ name }) => name)],
    ...(severity.includes('info') ? { kind, severity } : { severity, kind }),
  }).filter(([, allowed]) => allowed.length > 0);
  const conditions: string[] = [];
  const values: unknown[] = [];
  if (lookBack) {
    conditions.push(
      `position IN (SELECT position FROM records WHERE incident = ? UNION ALL SELECT position FROM records
      WHERE position >= ? AND position < ? AND kind NOT GLOB 'incident.*' AND kind NOT GLOB 'merged.*')`,
    );
    values.push(filter.incident, ...rangeOf(lookBack));
  }
  if (former.length > 0) {
    conditions.push(
      `(records.peer = ?${' OR (records.peer = ? AND position >= ? AND position < ?)'.repeat(former.length)})`,
    );
    values.push(filter.peer, ...former.flatMap(({ name, from, to }) => [name, positionAt(from), positionAt(to + 1)]));
  }

  const words = filter.text.split(/\s+/).filter((word) => word !== '');
  const terms = words.filter(hasWord).map((word) => termFor(connection, word));
  if (terms.includes(null)) return within('records', ['FALSE'], []);
  for (const marks of words.filter((word) => !hasWord(word))) {
    // The index holds no punctuation, so a search for nothing else reads every record.
    if (terms.length === 0 && filter.incident === undefined && isLarge(connection)) {
      throw new Refusal('This history is too large to search for punctuation alone. Add a word or a number.');
    }
    conditions.push('(instr(records.summary, ?) OR instr(records.detail, ?))');
    values.push(marks, marks);
  }
  if (afterSeq !== undefined) {
    conditions.push('seq > ?');
    values.push(afterSeq);
  }

  const [rarest] = facets;
  const intersects = facets.length > 1 && filter.incident === undefined && afterSeq === undefined;
  const rest = { conditions: [...conditions], values: [...values] };
  const routes = intersects && terms.length === 0 ? facets.map((facet) => routeBy(facet, facets, rest)) : undefined;
  conditions.unshift(...facets.map((facet) => isAllowed('records', facet)));
  values.unshift(...facets.flatMap(([, allowed]) => allowed));
  // The full-text index can intersect several conditions, where an ordinary one would test record after record.
  if (terms.length > 0 || intersects) {
    for (const [column, allowed] of facets) {
      if (allowed.every((value) => /[a-z\d]/i.test(value)))
        terms.push(`${column}: (${allowed.map(phrase).join(' OR ')})`);
    }
  }
  const index = afterSeq === undefined ? rarest?.[0] : 'seq';
  let source = `records ${index === undefined ? '' : `INDEXED BY by_${index}`}`;
  let position = 'position';
  if (terms.length > 0) {
    source = 'search CROSS JOIN records ON position = search.rowid';
    position = 'search.rowid';
    conditions.push('search MATCH ?');
    values.push(terms.join(' AND '));
    if (afterSeq !== undefined) {
      conditions.push(
        'search.rowid >= (SELECT coalesce(min(+position), 1 << 62 | 1 << 61) FROM records WHERE seq > ?)',
      );
      values.push(afterSeq);
    }
  }
  return { ...within(source, conditions, values, position), routes };
}

const isAllowed = (table: string, [column, allowed]: Facet): string =>
  `${table}.${column} IN (${placeholders(allowed)})`;

/** Another facet with one value is tested in its own index, which is far quicker than fetching each candidate. */
function routeBy(leading: Facet, facets: Facet[], rest: { conditions: string[]; values: unknown[] }): Route {
  const source = `records INDEXED BY by_${leading[0]}`;
  const others = facets.filter((facet) => facet !== leading);
  const test = (facet: Facet): string =>
    facet[1].length > 1
      ? isAllowed('records', facet)
      : `(SELECT 1 FROM records AS other INDEXED BY by_${facet[0]}
        WHERE ${isAllowed('other', facet)} AND other.position = records.position)`;
  return {
    candidates: within(source, [isAllowed('records', leading)], leading[1]),
    matches: () =>
      within(
        source,
        [isAllowed('records', leading), ...others.map(test), ...rest.conditions],
        [...[leading, ...others].flatMap(([, allowed]) => allowed), ...rest.values],
      ),
  };
}

function within(source: string, conditions: string[], values: unknown[], position = 'position'): Selection {
  const all = [...conditions, `${position} >= ?`, `${position} < ?`];
  return { sql: `FROM ${source} WHERE ${all.join(' AND ')}`, values: [...values], position };
}
