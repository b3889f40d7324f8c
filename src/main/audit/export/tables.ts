import { stringify } from 'csv-stringify/sync';
import type { RecordDetail } from '../../../shared/history-views.ts';
import { isoTime } from '../../../shared/history-filter.ts';
import type { ExportSource } from './source.ts';

const CSV_COLUMNS =
  'seq time kind severity peer actor incident summary detail claimedTime wireId rawBase64 source keyId mac drill';

export const withTime = (record: RecordDetail): RecordDetail & { time: string } => ({
  time: isoTime(record.at),
  ...record,
});

export function* jsonLines({ pages }: ExportSource): Generator<string> {
  for (const page of pages) yield page.map((record) => `${JSON.stringify(withTime(record))}\n`).join('');
}

export function* csv({ pages }: ExportSource): Generator<string> {
  const columns = CSV_COLUMNS.split(' ');
  // Excel takes a file for UTF-8 only when it starts with a byte-order mark.
  yield stringify([columns], { bom: true, record_delimiter: 'windows' });
  for (const page of pages) {
    const rows = page.map((record) => ({ ...withTime(record), claimedTime: isoTime(record.claimedAt) }));
    yield stringify(rows, { columns, record_delimiter: 'windows', quoted_string: true, escape_formulas: true });
  }
}
