import { deepStrictEqual } from 'node:assert';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import Sqlite from 'better-sqlite3';
import type { History } from '../src/main/audit/history.ts';
import { historyPaths } from '../src/main/audit/paths.ts';
import { LIST_COLUMNS } from '../src/main/audit/read/records.ts';
import { indexAfter } from '../src/main/audit/store/chain.ts';
import { openForWriting } from '../src/main/audit/store/database.ts';
import { positionAt } from '../src/main/audit/store/schema.ts';
import { historyActions } from '../src/shared/history.ts';
import { fill, inScratchFolder, median, spelled, START, STOP, inTurns, withHistory } from './audit-workload.ts';
import type { Row } from './row.ts';

const SMALL = 100_000;
const LARGE = { quick: 200_000, full: 10_000_000 };
const [WARM_TURNS, TURNS, RUNS_A_TURN] = [5, 10, 20];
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
  [{ peer: 'arm-7', kinds: ['stop.pressed'] }, byIndex("kind = 'stop.pressed' AND +peer = 'arm-7'")],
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

type Times = Record<'ours' | 'bare' | 'trip' | 'atSmall' | 'samePage', number[]>;

async function firstPages(small: History, large: History, path: string): Promise<Times[]> {
  const database = new Sqlite(path, { readonly: true });
  const statements = QUERIES.map(([, bare]) =>
    database.prepare(`SELECT ${LIST_COLUMNS} FROM ${bare} DESC LIMIT ${PAGE}`),
  );
  const thread = new Worker(ANSWER, { eval: true, workerData: statements.map((statement) => statement.all()) });
  const pages: Times[] = [];
  try {
    for (const [index, statement] of statements.entries()) {
      const searching = ({ actions }: History, limit: number): (() => Promise<unknown[]>) => {
        const query = historyActions.searchHistory.parse({ ...QUERIES[index]![0], limit });
        return () => actions.searchHistory(query);
      };
      deepStrictEqual(await searching(large, PAGE)(), statement.all());
      // A rare filter does not fill a page of the small history, so the large one is asked for no more.
      const held = (await searching(small, PAGE)()).length || PAGE;
      const sides = [
        searching(large, PAGE),
        () => statement.all(),
        () => (thread.postMessage(index), once(thread, 'message')),
        searching(small, PAGE),
        searching(large, held),
      ];
      await inTurns(sides, WARM_TURNS, RUNS_A_TURN);
      const [ours = [], bare = [], trip = [], atSmall = [], samePage = []] = await inTurns(sides, TURNS, RUNS_A_TURN);
      pages.push({ ours, bare, trip, atSmall, samePage });
    }
    return pages;
  } finally {
    await thread.terminate();
    database.close();
  }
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

  const pages = await withHistory(small, (smaller) =>
    withHistory(large, async (larger) => {
      await Promise.all([smaller.tasks.seal(), larger.tasks.seal()]);
      return firstPages(smaller, larger, historyPaths(large).database);
    }),
  );
  return [
    worstOf(
      count,
      pages.map(({ ours, bare, trip }) => ({
        baseline: 'a bare indexed query',
        target: `within 2×, plus one round trip (${median(trip).toFixed(2)} ms)`,
        oursMs: ours,
        baselineMs: bare,
        allowedMs: 2 * median(bare) + median(trip),
      })),
    ),
    worstOf(
      count,
      pages.map(({ samePage, atSmall }) => ({
        baseline: `our own time at ${spelled(SMALL)}`,
        target: 'within 3×',
        oursMs: samePage,
        baselineMs: atSmall,
        allowedMs: 3 * median(atSmall),
      })),
    ),
  ];
}
