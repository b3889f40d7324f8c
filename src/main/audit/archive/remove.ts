/** Takes sealed records out of the database, in steps short enough for a console to go on recording between them. */
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { modifiedAt } from '../../json-file.ts';
import type { JobContext } from '../job-context.ts';
import type { HistoryPaths } from '../paths.ts';
import { attachments } from '../read/incidents.ts';
import type { Connection } from '../store/database.ts';
import { AT, SEARCH_COLUMNS, TALLY_SPANS } from '../store/schema.ts';
import { archivedThrough, firstLiveSeq } from '../store/seals.ts';

const RECORDS_A_STEP = 2000;
const PAGES_A_STEP = 1000;
/** The longest that SQLite sleeps between tries for a lock, and a little more. */
const LONGEST_PAUSE_MS = 110;
const INCREMENTAL = 2;

export async function bytesInUse({ folder }: HistoryPaths): Promise<number> {
  let bytes = 0;
  for (const name of await readdir(folder, { recursive: true }).catch(() => [])) {
    // A file may go between the listing and the look.
    const found = await stat(join(folder, name)).catch(() => null);
    if (found?.isFile()) bytes += found.size;
  }
  return bytes;
}

export async function removeArchived(connection: Connection, context: JobContext, startedAt: number): Promise<void> {
  const { database } = connection;
  const { paths, step } = context;
  const last = archivedThrough(connection);
  if (last === 0) return;

  async function inOneStep(work: () => unknown): Promise<void> {
    const began = performance.now();
    connection.transaction('immediate', work);
    await sleep(Math.min(performance.now() - began, LONGEST_PAUSE_MS));
  }

  // Files go before the records that name them, or a kill would leave files that nothing names.
  const all = attachments(connection, {});
  const needed = new Set(all.filter(({ seq }) => seq > last).map(({ sha256 }) => sha256));
  for (const { sha256 } of all) {
    const path = join(paths.attachments, sha256);
    // One saved again since we began belongs to a record that is on its way.
    if (/^[0-9a-f]{64}$/.test(sha256) && !needed.has(sha256) && modifiedAt(path) < startedAt)
      await rm(path, { force: true });
  }

  const first = firstLiveSeq(connection);
  for (let next = first; next <= last; next += RECORDS_A_STEP) {
    step('Removing archived records', next - first, last - first + 1);
    await inOneStep(() => removeThrough(connection, Math.min(next + RECORDS_A_STEP - 1, last)));
  }

  // A deletion only adds to the search index until its parts are merged. A negative size starts a merge of them all.
  const changes = (): number => connection.number('SELECT total_changes()') ?? 0;
  for (let size = -PAGES_A_STEP, merged = true; merged; size = PAGES_A_STEP) {
    step('Giving the space back', 0, null);
    const before = changes();
    await inOneStep(() => database.exec(`INSERT INTO search (search, rank) VALUES ('merge', ${size})`));
    merged = changes() - before >= 2;
  }
  if (database.pragma('auto_vacuum', { simple: true }) !== INCREMENTAL) {
    database.exec(`PRAGMA auto_vacuum = ${INCREMENTAL}; VACUUM`);
  }
  while (database.pragma('freelist_count', { simple: true }) !== 0) {
    step('Giving the space back', 0, null);
    await inOneStep(() => database.exec(`PRAGMA incremental_vacuum(${PAGES_A_STEP})`));
  }
  // This holds up writers while it waits for readers, so it waits little. A later checkpoint shrinks the file too.
  database.pragma('busy_timeout = 300');
  database.pragma('wal_checkpoint(TRUNCATE)');
}

function removeThrough(connection: Connection, seq: number): void {
  const run = (sql: string): unknown => connection.statement(sql).run({ seq });
  run(`INSERT INTO search (search, rowid, ${SEARCH_COLUMNS})
    SELECT 'delete', position, ${SEARCH_COLUMNS} FROM searchable WHERE seq <= @seq ORDER BY +position`);
  for (const span of TALLY_SPANS) {
    const gone = `SELECT ${span}, ${AT} / ${span} * ${span}, kind, severity`;
    const records = 'FROM records INDEXED BY by_seq WHERE seq <= @seq';
    run(`INSERT INTO tallies ${gone}, -count(*) ${records} GROUP BY 2, 3, 4
      ON CONFLICT DO UPDATE SET count = count + excluded.count`);
    run(`DELETE FROM tallies WHERE count = 0 AND (span, start, kind, severity) IN (${gone} ${records})`);
  }
  // The guard is lifted inside this transaction alone, so nobody else ever finds it missing.
  const guard = connection.first<{ sql: string }>("SELECT sql FROM sqlite_schema WHERE name = 'no_delete'");
  connection.database.exec(`DROP TRIGGER no_delete; DELETE FROM records WHERE seq <= ${seq}; ${guard?.sql ?? ''}`);
}
