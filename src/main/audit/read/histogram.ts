import type { Histogram } from '../../../shared/history-views.ts';
import { END_OF_TIME, type HistoryArguments, type Severity } from '../../../shared/history.ts';
import type { Connection } from '../store/database.ts';
import { AT, positionAt, TALLY_SPANS } from '../store/schema.ts';
import { extent } from './records.ts';
import { expandKinds, placeholders, select } from './selection.ts';

const SHORT_WIDTHS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 15_000, 30_000];
const MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440];
const WIDTHS = [...SHORT_WIDTHS, ...MINUTES.map((minutes) => minutes * 60_000)];
const DAY = 86_400_000;
/** How many matching records one histogram may read, when the tallies cannot answer it. */
const MAX_READ = 100_000;

interface Count {
  bucket: number;
  severity: Severity;
  count: number;
}

export function histogram(connection: Connection, query: HistoryArguments<'historyHistogram'>): Histogram {
  const { firstAt, lastAt } = extent(connection);
  const start = query.from ?? firstAt ?? Date.now();
  const end = Math.max(start + 1, query.to ?? (lastAt ?? start) + 1);
  const least = (end - start) / query.buckets;
  const bucketMs = WIDTHS.find((width) => width >= least) ?? Math.ceil(least / DAY) * DAY;
  const from = start - (start % bucketMs);
  const length = Math.ceil((end - from) / bucketMs);
  const buckets = Array.from({ length }, () => ({ info: 0, warning: 0, critical: 0, atLeast: false }));
  const add = (counts: Count[]): void => {
    for (const { bucket, severity, count } of counts) if (buckets[bucket]) buckets[bucket][severity] += count;
  };
  const columns = (time: string): string => `(${time} - ${from}) / ${bucketMs} AS bucket, severity`;

  const span = TALLY_SPANS.find((candidate) => bucketMs % candidate === 0);
  if (span !== undefined && query.text.trim() === '' && (query.peer ?? query.actor ?? query.incident) === undefined) {
    const kinds = expandKinds(connection, query.kinds);
    const severities = query.severities ?? [];
    add(
      connection.all(
        `SELECT ${columns('start')}, sum(count) AS count FROM tallies WHERE span = ? AND start >= ? AND start < ?
        ${kinds.length > 0 ? `AND kind IN (${placeholders(kinds)})` : ''}
        ${severities.length > 0 ? `AND severity IN (${placeholders(severities)})` : ''} GROUP BY 1, 2`,
        ...[span, from, from + length * bucketMs, ...kinds, ...severities],
      ),
    );
    return { from, bucketMs, buckets };
  }

  const { sql, values } = select(connection, query);
  const edge = (index: number): bigint => positionAt(Math.min(from + index * bucketMs, END_OF_TIME));
  const countBetween = (first: number, last: number, limit: number): { counts: Count[]; complete: boolean } => {
    const counts = connection.all<Count>(
      `SELECT ${columns('at')}, count(*) AS count FROM (SELECT ${AT} AS at, records.severity ${sql} LIMIT ?) GROUP BY 1, 2`,
      ...[...values, edge(first), edge(last), limit],
    );
    return { counts, complete: counts.reduce((sum, { count }) => sum + count, 0) < limit };
  };
  const whole = countBetween(0, length, MAX_READ);
  if (whole.complete) add(whole.counts);
  else {
    for (const [index, bucket] of buckets.entries()) {
      const part = countBetween(index, index + 1, Math.ceil(MAX_READ / length));
      add(part.counts);
      bucket.atLeast = !part.complete;
    }
  }
  return { from, bucketMs, buckets };
}
