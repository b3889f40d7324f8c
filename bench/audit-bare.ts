/** The least that a durable record can cost. Run as a worker, it commits each message and answers. */
import { parentPort, workerData } from 'node:worker_threads';
import Sqlite from 'better-sqlite3';
import type { NewRecord } from '../src/main/audit/recorder.ts';
import { indexAfter } from '../src/main/audit/store/chain.ts';
import { openForWriting } from '../src/main/audit/store/database.ts';
import { SLOT_BITS } from '../src/main/audit/store/schema.ts';

export interface Bare {
  commit: (record: NewRecord) => unknown;
  close: () => unknown;
}

/** A log that is still growing is slower to sync, and ours has reached its size by the time it is timed. */
const GROW_THE_LOG = 'CREATE TABLE ballast AS SELECT zeroblob(5000000)';

export function openBare(path: string): Bare {
  const database = new Sqlite(path);
  database.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; ${GROW_THE_LOG}`);
  database.exec('CREATE TABLE records (body)');
  const insert = database.prepare('INSERT INTO records VALUES (?)');
  return { commit: (record) => void insert.run(JSON.stringify(record)), close: () => void database.close() };
}

/** The history's tables and indexes, with no chain, no queue and no check for tampering. */
function openIndexed(path: string): Pick<Bare, 'commit'> {
  const connection = openForWriting(path);
  connection.database.exec(GROW_THE_LOG);
  const insert = connection.statement(
    `INSERT INTO records (position, seq, key_id, mac, kind, severity, peer, actor, incident, summary, detail, raw)
    VALUES ((? << ${SLOT_BITS}) + CAST(? AS INTEGER), ?, '', zeroblob(32), ?, ?, ?, ?, ?, ?, ?, ?)`,
  );
  let seq = 0;
  return {
    commit: ({ at, kind, severity, peer, actor, incident, summary, detail, raw }) =>
      connection.transaction('immediate', () => {
        insert.run(at, seq, seq + 1, kind, severity, peer, actor, incident, summary, JSON.stringify(detail), raw);
        indexAfter(connection, seq++);
      }),
  };
}

if (parentPort) {
  const { path, indexed } = workerData as { path: string; indexed: boolean };
  const { commit } = indexed ? openIndexed(path) : openBare(path);
  parentPort.on('message', (record: NewRecord) => parentPort?.postMessage(commit(record)));
  parentPort.postMessage('ready');
}
