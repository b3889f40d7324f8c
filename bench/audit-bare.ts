/** The least that a durable record can cost. Run as a worker, it commits each message and answers. */
import { parentPort, workerData } from 'node:worker_threads';
import Sqlite from 'better-sqlite3';

export function openBare(path: string): { commit: (record: unknown) => void; close: () => void } {
  const database = new Sqlite(path);
  database.exec(
    'PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; CREATE TABLE records (body)',
  );
  // A log that is still growing is slower to sync, and ours has reached its size by the time it is timed.
  database.exec('INSERT INTO records VALUES (zeroblob(5000000))');
  const insert = database.prepare('INSERT INTO records VALUES (?)');
  return { commit: (record) => void insert.run(JSON.stringify(record)), close: () => void database.close() };
}

if (parentPort) {
  const { commit } = openBare(workerData as string);
  parentPort.on('message', (record) => parentPort?.postMessage(commit(record)));
  parentPort.postMessage('ready');
}
