import { closeSync, existsSync, mkdirSync, openSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import Sqlite, { type Database, type Statement, type Transaction } from 'better-sqlite3';
import { LRUCache } from 'lru-cache';
import { migrate, schemaVersion } from './schema.ts';

const LOCK_WAIT_MS = 1000;

/** One connection to the history, with its statements prepared once. */
export class Connection {
  readonly database: Database;
  readonly #statements = new LRUCache<string, Statement>({ max: 200, memoMethod: (sql) => this.database.prepare(sql) });
  readonly #transaction: Transaction<(work: () => unknown) => unknown>;
  readonly #inode: bigint | undefined;

  constructor(database: Database) {
    this.database = database;
    this.#transaction = database.transaction((work) => work());
    this.#inode = inodeOf(database);
  }

  /** False once the file has been deleted or swapped, after which writes to it would reach nobody. */
  get current(): boolean {
    return this.#inode !== undefined && this.#inode === inodeOf(this.database);
  }

  statement(sql: string): Statement {
    return this.#statements.memo(sql);
  }

  /** `database.transaction` for work that differs from call to call, which it would prepare anew each time. */
  transaction<Result>(mode: 'deferred' | 'immediate', work: () => Result): Result {
    return this.#transaction[mode](work) as Result;
  }

  all<Row>(sql: string, ...values: unknown[]): Row[] {
    return this.statement(sql).all(...values) as Row[];
  }

  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- only the SQL says what a row holds
  first<Row>(sql: string, ...values: unknown[]): Row | undefined {
    return this.all<Row>(`${sql} LIMIT 1`, ...values)[0];
  }

  /** The first column of the first row, when it is a number. */
  number(sql: string, ...values: unknown[]): number | null {
    const value: unknown = this.statement(sql)
      .pluck()
      .get(...values);
    return typeof value === 'number' ? value : null;
  }
}

function inodeOf(database: Database): bigint | undefined {
  return database.memory ? undefined : statSync(database.name, { bigint: true, throwIfNoEntry: false })?.ino;
}

function setUp(database: Database, prepare: () => void): Connection {
  try {
    prepare();
    // Half the default. A long read meets most pages once, and is no slower for it.
    database.pragma('cache_size = -8000');
    return new Connection(database);
  } catch (error) {
    database.close();
    throw error;
  }
}

export function openForWriting(path: string): Connection {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Closing any descriptor of a file drops this process's locks on it, so only touch one that is not there yet.
  if (!existsSync(path)) closeSync(openSync(path, 'a', 0o600));
  const database = new Sqlite(path, { timeout: LOCK_WAIT_MS });
  return setUp(database, () => {
    // Lets archiving give space back a little at a time. It can only be chosen before anything is written.
    if (schemaVersion(database) === 0) database.pragma('auto_vacuum = INCREMENTAL');
    database.pragma('journal_mode = WAL');
    database.pragma('synchronous = FULL');
    // On macOS a plain sync leaves the data in the drive's cache.
    database.pragma('fullfsync = ON');
    database.pragma('journal_size_limit = 67108864');
    migrate(database);
  });
}

export function emptyHistory(): Connection {
  const database = new Sqlite(':memory:');
  migrate(database);
  return new Connection(database);
}

/** Creates and changes nothing: a history that is not there reads as an empty one. */
export function openForReading(path: string): Connection {
  if (!existsSync(path)) return emptyHistory();
  const database = new Sqlite(path, { readonly: true, timeout: LOCK_WAIT_MS });
  const connection = setUp(database, () => schemaVersion(database));
  if (schemaVersion(database) > 0) return connection;
  database.close();
  return emptyHistory();
}

/** Gives `work` the history as it stands now, whatever is written meanwhile. */
export async function withSnapshot<Result>(
  path: string,
  work: (connection: Connection) => Result | Promise<Result>,
): Promise<Result> {
  const connection = openForReading(path);
  try {
    connection.database.exec('BEGIN; SELECT 1 FROM sqlite_schema');
    return await work(connection);
  } finally {
    connection.database.close();
  }
}
