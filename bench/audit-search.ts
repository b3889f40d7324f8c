import { deepStrictEqual } from 'node:assert';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import Sqlite from 'better-sqlite3';
import { historyPaths } from '../src/main/audit/paths.ts';
import { LIST_COLUMNS } from '../src/main/audit/read/records.ts';
import { indexAfter } from '../src/main/audit/store/chain.ts';
import { openForWriting } from '../src/main/audit/store/database.ts';
import { positionAt } from '../src/main/audit/store/schema.ts';
import { historyActions } from '../src/shared/history.ts';
import { fill, inScratchFolder, median, spelled, START, STOP, timed, withHistory } from './audit-workload.ts';
import type { Row } from './row.ts';

const SMALL = 100_000;
const LARGE = { quick: 200_000, full: 10_000_000 };
const RUNS = 100;
const PAGE = 100;
/** Answers a number with the page of that number, which is all that a trip to the reader's thread must cost. */
const ANSWER = `const { parentPort, workerData } = process.getBuiltinModule('worker_threads');
  parentPort.on('message', (index) => parentPort.postMessage(workerData[index]))`;

const byIndex = (condition: string): string => `records WHERE ${condition} ORDER BY position`;
const byText = (match: string): string =>
  `search CROSS JOIN records ON position = search.rowid WHERE search MATCH '${match}' ORDER BY search.rowid`;

/** Each filter, and the bare query that finds the same records. */
const QUERIES: [filter: object, bare: string][] = [
  [{}, byIndex('1')],
  [{ to: START + 7_200_000 }, byIndex(`position < ${positionAt(START + 7_200_000)}`)],
  [{ peer: 'arm-7' }, byIndex("peer = 'arm-7'")],
  [{ actor: 'day-shift' }, byIndex("actor = 'day-shift'")],
  [{ kinds: ['stop.locked'] }, byIndex("kind = 'stop.locked'")],
  [{ severities: ['warning'] }, byIndex("severity = 'warning'")],
  [{ incident: 'stop-3' }, byIndex("incident = 'stop-3'")],
  [{ peer: 'arm-7', kinds: ['stop.locked'] }, byIndex("peer = 'arm-7' AND +kind = 'stop.locked'")],
  [{ peer: 'arm-7', severities: ['warning'] }, byIndex("peer = 'arm-7' AND +severity = 'warning'")],
  [{ kinds: ['stop'], severities: ['warning'] }, byIndex("severity = 'warning' AND +kind GLOB 'stop.*'")],
  [{ text: 'idle' }, byText('idle')],
  [{ text: 'no answer' }, byText('no AND answer')],
  [{ text: 'arm-7' }, byText('"arm-7"')],
  // A word that is nowhere whole is also looked for as the start of one.
  [{ text: 'absent' }, byText('absent OR absent*')],
];

/**
 * Copies the first stops to later hours, which is quicker than recording them. Each is committed and indexed as the
 * writer would, so the indexes have their real shape. The copies' MACs are wrong, and a search reads none.
 */
function repeatStops(dir: string, count: number): void {
  const connection = openForWriting(historyPaths(dir).database);
  const { database } = connection;
  database.exec('PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY; PRAGMA cache_size = -200000');
  const copy = database.prepare(
    `INSERT INTO records (position, seq, incident, key_id, mac, kind, severity, peer, actor, summary, detail, raw)
    SELECT position + ?, seq + ?, ?, key_id, mac, kind, severity, peer, actor, summary, detail, raw
    FROM records WHERE seq BETWEEN ? AND ?`,
  );
  const addAfter = database.transaction((seq: number) => {
    const source = seq % SMALL;
    const later = positionAt(((seq - source) / STOP.records) * STOP.everyMs);
    copy.run(later, seq - source, `stop-${seq / STOP.records}`, source + 1, source + STOP.records);
    indexAfter(connection, seq);
  });
  for (let seq = SMALL; seq < count; seq += STOP.records) addAfter(seq);
  database.pragma('journal_mode = WAL');
  database.close();
}

async function warmTimes(work: () => unknown): Promise<number[]> {
  await timed(RUNS, work);
  return timed(RUNS, work);
}

/** `limits` gives each query's page size. */
function firstPages(dir: string, limits: number[] = []): Promise<{ rows: number; ms: number[] }[]> {
  return withHistory(dir, async ({ actions, tasks }) => {
    await tasks.seal();
    const pages = [];
    for (const [index, [filter]] of QUERIES.entries()) {
      const query = historyActions.searchHistory.parse({ ...filter, limit: limits[index] ?? PAGE });
      const { length: rows } = await actions.searchHistory(query);
      pages.push({ rows, ms: await warmTimes(() => actions.searchHistory(query)) });
    }
    return pages;
  });
}

async function barePages(dir: string): Promise<{ rows: number; ms: number[]; tripMs: number }[]> {
  const database = new Sqlite(historyPaths(dir).database, { readonly: true });
  const statements = QUERIES.map(([, bare]) =>
    database.prepare(`SELECT ${LIST_COLUMNS} FROM ${bare} DESC LIMIT ${PAGE}`),
  );
  const thread = new Worker(ANSWER, { eval: true, workerData: statements.map((statement) => statement.all()) });
  const pages = [];
  for (const [index, statement] of statements.entries()) {
    const trips = await warmTimes(() => (thread.postMessage(index), once(thread, 'message')));
    pages.push({ rows: statement.all().length, ms: await warmTimes(() => statement.all()), tripMs: median(trips) });
  }
  await thread.terminate();
  database.close();
  return pages;
}

/** The target is for any filter, so the row shows the one that comes off worst. */
function worstOf(count: number, rows: (Omit<Row, 'work' | 'met'> & { allowedMs: number })[]): Row {
  const shares = rows.map(({ oursMs, allowedMs }) => median(oursMs) / allowedMs);
  const worst = shares.indexOf(Math.max(...shares));
  const { allowedMs, ...row } = rows[worst]!;
  const work = `First page at ${spelled(count)} records, worst of ${rows.length}: ${JSON.stringify(QUERIES[worst]?.[0])}`;
  return { ...row, work, met: (ours) => ours.median <= allowedMs };
}

export function searchRows(scale: 'quick' | 'full'): Promise<Row[]> {
  return inScratchFolder((root) => rowsIn(root, LARGE[scale]));
}

async function rowsIn(root: string, count: number): Promise<Row[]> {
  const [small, large] = [join(root, 'small'), join(root, 'large')];
  await withHistory(small, (history) => fill(history, 0, SMALL));
  cpSync(small, large, { recursive: true });
  repeatStops(large, count);

  const [ours, bare, atSmall] = [await firstPages(large), await barePages(large), await firstPages(small)];
  deepStrictEqual(
    ours.map(({ rows }) => rows),
    bare.map(({ rows }) => rows),
  );
  // A rare filter does not fill a page of the small history, so the large one is asked for no more.
  const samePages = await firstPages(
    large,
    atSmall.map(({ rows }) => Math.max(1, rows)),
  );
  return [
    worstOf(
      count,
      bare.map(({ ms, tripMs }, index) => ({
        baseline: 'a bare indexed query',
        target: `within 2×, plus one round trip (${tripMs.toFixed(2)} ms)`,
        oursMs: ours[index]!.ms,
        baselineMs: ms,
        allowedMs: 2 * median(ms) + tripMs,
      })),
    ),
    worstOf(
      count,
      atSmall.map(({ ms }, index) => ({
        baseline: `our own time at ${spelled(SMALL)}`,
        target: 'within 3×',
        oursMs: samePages[index]!.ms,
        baselineMs: ms,
        allowedMs: 3 * median(ms),
      })),
    ),
  ];
}
