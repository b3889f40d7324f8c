import type { HistoryArguments, HistoryRecord } from '../../../shared/history.ts';
import { Refusal } from '../../../shared/refusal.ts';
import type { Connection } from '../store/database.ts';
import { AT } from '../store/schema.ts';
import { rangeOf, select } from './selection.ts';

export const LIST_COLUMNS = `seq, ${AT} AS at, records.kind, records.severity, records.peer, records.actor,
  records.incident, records.summary`;

export function positionOf(connection: Connection, seq: number): bigint {
  const row = connection.first<{ digits: string }>(
    'SELECT CAST(position AS TEXT) AS digits FROM records WHERE seq = ?',
    seq,
  );
  if (!row) throw new Refusal(`There is no record ${seq}.`);
  return BigInt(row.digits);
}

export function search(connection: Connection, query: HistoryArguments<'searchHistory'>): HistoryRecord[] {
  const { sql, values, position } = select(connection, query, query.afterSeq);
  const [low, high] = rangeOf(query);
  const cursor = query.beforeSeq === undefined ? high : positionOf(connection, query.beforeSeq);
  return connection.all(
    `SELECT ${LIST_COLUMNS} ${sql} ORDER BY ${position} DESC LIMIT ${query.limit}`,
    ...values,
    low,
    cursor < high ? cursor : high,
  );
}
