import { stringify } from 'csv-stringify/sync';
import type { RecordDetail } from '../../../shared/history-views.ts';
import { isoTime } from '../../../shared/history-filter.ts';
import { plainLines, plainText } from '../../../shared/plain-text.ts';
import type { ExportSource } from './source.ts';

const CSV_COLUMNS =
  'seq time kind severity peer actor incident summary detail claimedTime wireId rawBase64 source keyId mac drill';

export const withTime = (record: RecordDetail): RecordDetail & { time: string } => ({
  time: isoTime(record.at),
  ...record,
});

/** JSON leaves some characters that drive a terminal as they are, and their escapes mean the same. */
export const jsonLine = (value: unknown): string => `${plainText(JSON.stringify(value))}\n`;

export function* jsonLines({ pages }: ExportSource): Generator<string> {
  for (const page of pages) yield page.map((record) => jsonLine(withTime(record))).join('');
}

export function* csv({ pages }: ExportSource): Generator<string> {
  const columns = CSV_COLUMNS.split(' ');
  const cast = {
    string: (text: string): string => plainLines(text),
    object: (value: unknown): string => plainText(JSON.stringify(value)),
  };
  // Excel takes a file for UTF-8 only when it starts with a byte-order mark.
  yield stringify([columns], { bom: true, record_delimiter: 'windows' });
  for (const page of pages) {
    const rows = page.map((record) => ({ ...withTime(record), claimedTime: isoTime(record.claimedAt) }));
    yield stringify(rows, { columns, cast, record_delimiter: 'windows', quoted_string: true, escape_formulas: true });
  }
}
