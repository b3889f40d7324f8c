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
import { fill, inScratchFolder, spelled, START, STOP, timed, withHistory } from './audit-workload.ts';
import type { Row } from './row.ts';

const SMALL = 100_000;
const LARGE = { quick: 200_000, full: 10_000_000 };
const RUNS = 30;
const ECHO =
  "const { parentPort } = process.getBuiltinModule('worker_threads'); parentPort.on('message', (rows) => parentPort.postMessage(rows))";

const byIndex = (condition: string): string => `records WHERE ${condition} ORDER BY position`;
const byText = (match: string): string =>
  `search CROSS JOIN records ON position = search.rowid WHERE search MATCH '${match}' ORDER BY search.rowid`;

/** Each filter, and the bare query that finds the same records. */
export const QUERIES: [filter: object, bare: string][] = [
  [{}, byIndex('1')],
  [{ to: START + 7_200_000 }, byIndex(`position < ${positionAt(START + 7_200_000)}`)],
  [{ peer: 'arm-7' }, byIndex("peer = 'arm-7'")],
  [{ actor: 'day-shift' }, byIndex("actor = 'day-shift'")],
  [{ kinds: ['stop.locked'] }, byIndex("kind = 'stop.locked'")],
  [{ severities: ['warning'] }, byIndex("severity = 'warning'")],
  [{ incident: 'stop-3' }, byIndex("incident = 'stop-3'")],
  [{ peer: 'arm-7', kinds: ['stop.locked'] }, byIndex("peer = 'arm-7' AND +kind = 'stop.locked'")],
  [{ text: 'idle' }, byText('idle')],
  [{ text: 'no answer' }, byText('no AND answer')],
  [{ text: 'arm-7' }, byText('"arm-7"')],
  [{ text: 'absent' }, byText('absent')],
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

function firstPages(dir: string): Promise<number[][]> {
  return withHistory(dir, async ({ actions }) => {
    const times = [];
    for (const [filter] of QUERIES) {
      const query = historyActions.searchHistory.parse(filter);
      await actions.searchHistory(query);
      times.push(await timed(RUNS, () => actions.searchHistory(query)));
    }
    return times;
  });
}

export function searchRows(scale: 'quick' | 'full'): Promise<Row[]> {
  return inScratchFolder((root) => rowsIn(root, LARGE[scale]));
}

async function rowsIn(root: string, count: number): Promise<Row[]> {
  const [small, large] = [join(root, 'small'), join(root, 'large')];
  await withHistory(small, (history) => fill(history, 0, SMALL));
  cpSync(small, large, { recursive: true });
  repeatStops(large, count);
  const oursMs = (await firstPages(large)).flat();

  const database = new Sqlite(historyPaths(large).database, { readonly: true });
  const echo = new Worker(ECHO, { eval: true });
  const bareMs = [];
  for (const [, bare] of QUERIES) {
    const statement = database.prepare(`SELECT ${LIST_COLUMNS} FROM ${bare} DESC LIMIT 100`);
    const page = (): Promise<unknown> => {
      echo.postMessage(statement.all());
      return once(echo, 'message');
    };
    await page();
    bareMs.push(...(await timed(RUNS, page)));
  }
  await echo.terminate();
  database.close();

  const work = `First page of ${QUERIES.length} filters and searches at ${spelled(count)} records`;
  const within = (factor: number): Pick<Row, 'work' | 'oursMs' | 'target' | 'met'> => ({
    work,
    oursMs,
    target: `within ${factor}×`,
    met: (ours, baseline) => ours.median <= factor * baseline.median,
  });
  return [
    { ...within(2), baseline: 'bare indexed queries and a round trip to a thread', baselineMs: bareMs },
    { ...within(3), baseline: 'our own time at 100,000', baselineMs: (await firstPages(small)).flat() },
  ];
}
