/** The roster as a spreadsheet. */
import { CsvError, parse } from 'csv-parse/sync';
import { stringify } from 'csv-stringify/sync';
import { Refusal } from '../../shared/refusal.ts';
import {
  groupsIn,
  rosterChangeSchema,
  type RosterChange,
  type RosterEntry,
  type Service,
} from '../../shared/roster.ts';

const COLUMNS = ['id', 'label', 'location', 'groups', 'service'] as const;
type Column = (typeof COLUMNS)[number];
const HEADINGS: Record<Column, string[]> = {
  id: ['id', 'peer', 'peerid', 'robotid'],
  label: ['label'],
  location: ['location'],
  groups: ['groups', 'group'],
  service: ['service', 'status'],
};
const SERVICES = new Map<string, Service>([
  ['', 'in-service'],
  ['inservice', 'in-service'],
  ['outofservice', 'out-of-service'],
  ['retired', 'retired'],
]);
/** A cell that a spreadsheet would run gets an apostrophe. So does one that only looks escaped, or it would lose its own. */
const FORMULA = /^'*[=+\-@＝＋－＠]/;
const TITLE_LINES = 20;

const squeezed = (text: string): string => text.toLowerCase().replace(/[\s_"-]/g, '');
const columnOf = (heading: string): Column | undefined =>
  COLUMNS.find((name) => HEADINGS[name].includes(squeezed(heading)));
const escaped = (cell: string): string => (FORMULA.test(cell) ? `'${cell}` : cell);
const unescaped = (cell: string): string => (cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell);

export function rosterToCsv(entries: RosterEntry[]): string {
  const rows = entries.map((entry) =>
    COLUMNS.map((column) => escaped(column === 'groups' ? entry.groups.join(', ') : entry[column])),
  );
  // Excel takes a file for UTF-8 only when it starts with a byte-order mark.
  return stringify([[...COLUMNS], ...rows], { bom: true, record_delimiter: 'windows', quoted_string: true });
}

/** Throws a `Refusal` that names the first bad line. */
export function rosterFromCsv(bytes: Uint8Array): { changes: RosterChange[]; ignoredColumns: string[] } {
  const text = new TextDecoder().decode(bytes);
  const lines = text.split(/\r\n|\n|\r/);
  // eslint-disable-next-line no-control-regex -- NUL is how UTF-16 and workbooks show
  const garbled = lines.findIndex((line) => /[\u0000\ufffd]/.test(line));
  if (garbled >= 0) throw refusal(garbled + 1, 'This is not UTF-8 text. Save the file as "CSV UTF-8".');
  const headerAt = lines
    .slice(0, TITLE_LINES)
    .findIndex((line) => line.split(/[,;\t|]/).some((cell) => columnOf(cell) === 'id'));
  if (headerAt < 0) throw refusal(1, `No column is headed "id". The headings are ${COLUMNS.join(', ')}.`);

  const [header, ...rows] = rowsOf(lines, headerAt);
  const headings = header?.cells ?? [];
  const columns = headings.map(columnOf);
  const twice = columns.find((column, index) => column && columns.indexOf(column) < index);
  if (twice) throw refusal(headerAt + 1, `Two columns give the ${twice}.`);
  const firstLines = new Map<string, number>();
  const changes = rows.map(({ cells, line }) => {
    if (cells.some((cell, index) => cell !== '' && index >= headings.length)) {
      throw refusal(line, 'It has more cells than there are headings. Put quotes round a cell that holds a comma.');
    }
    const change = changeOf(cells, columns, line);
    const first = firstLines.get(change.id);
    if (first !== undefined) throw refusal(line, `${change.id} is also on line ${first}.`);
    firstLines.set(change.id, line);
    return change;
  });
  return { changes, ignoredColumns: headings.filter((heading, index) => heading !== '' && !columns[index]) };
}

function rowsOf(lines: string[], headerAt: number): { cells: string[]; line: number }[] {
  const rows: { cells: string[]; line: number }[] = [];
  let nextLine = headerAt + 1;
  try {
    parse(lines.slice(headerAt).join('\n'), {
      delimiter: /[,;\t|]/.exec(lines[headerAt]?.replace(/"[^"]*"/g, '') ?? '')?.[0] ?? ',',
      relax_column_count: true,
      relax_quotes: true,
      trim: true,
      on_record: (cells: string[], { lines: read }) => {
        if (cells.some((cell) => cell.trim() !== ''))
          rows.push({ cells: cells.map((cell) => cell.trim()), line: nextLine });
        nextLine = headerAt + read + 1;
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw refusal(nextLine, 'A quotation mark is not closed, or is followed by more text.');
  }
  return rows;
}

function changeOf(cells: string[], columns: (Column | undefined)[], line: number): RosterChange {
  const fields: Record<string, unknown> = {};
  for (const [index, column] of columns.entries()) {
    const cell = unescaped(cells[index] ?? '');
    if (column === 'service') {
      fields.service = SERVICES.get(squeezed(cell));
      if (!fields.service)
        throw refusal(line, `"${cell.slice(0, 60)}" is not "in service", "out of service" or "retired".`);
    } else if (column) fields[column] = column === 'groups' ? groupsIn(cell) : cell;
  }
  const { data, error } = rosterChangeSchema.safeParse(fields);
  if (data) return data;
  const [issue] = error.issues;
  throw refusal(line, `"${String(fields[String(issue?.path[0])]).slice(0, 60)}": ${issue?.message ?? ''}`);
}

function refusal(line: number, why: string): Refusal {
  return new Refusal(`Line ${line}: ${why} Nothing was imported.`);
}
