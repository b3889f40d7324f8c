import type { Database } from 'better-sqlite3';
import { Refusal } from '../../../shared/refusal.ts';

/**
 * A record's `position` is its time in milliseconds, shifted left by this much, plus its place among the records of
 * that millisecond. It is the row id, so every index and the full-text search come out in time order, even though
 * imported records arrive late. `seq` is the order of writing, which the chain follows.
 */
export const SLOT_BITS = 20;
export const AT = `(position >> ${SLOT_BITS})`;

export function positionAt(time: number): bigint {
  return BigInt(time) << BigInt(SLOT_BITS);
}

/** The periods, in milliseconds, for which `tallies` counts records so that a wide histogram need not. */
export const TALLY_SPANS = [3_600_000, 60_000] as const;

export const SEARCH_COLUMNS = 'summary, detail, kind, severity, peer, actor, incident';

/** Forward only. A step's number is its place in this list, so never edit or reorder one that has been released. */
const MIGRATIONS = [
  String.raw`
  CREATE TABLE records (
    position INTEGER PRIMARY KEY,
    seq INTEGER NOT NULL,
    key_id TEXT NOT NULL,
    mac BLOB NOT NULL,
    kind TEXT NOT NULL,
    severity TEXT NOT NULL,
    peer TEXT,
    actor TEXT,
    incident TEXT,
    summary TEXT NOT NULL,
    wire_id TEXT,
    claimed_at INTEGER,
    origin TEXT,
    detail TEXT,
    raw BLOB
  ) STRICT;
  CREATE UNIQUE INDEX by_seq ON records (seq);
  CREATE UNIQUE INDEX by_origin ON records (origin) WHERE origin IS NOT NULL;
  CREATE INDEX by_kind ON records (kind);
  CREATE INDEX by_severity ON records (severity);
  CREATE INDEX by_peer ON records (peer) WHERE peer IS NOT NULL;
  CREATE INDEX by_actor ON records (actor) WHERE actor IS NOT NULL;
  CREATE INDEX by_incident ON records (incident) WHERE incident IS NOT NULL;
  CREATE TRIGGER no_update BEFORE UPDATE ON records BEGIN SELECT RAISE(ABORT, 'The history is append-only'); END;
  CREATE TRIGGER no_delete BEFORE DELETE ON records BEGIN SELECT RAISE(ABORT, 'The history is append-only'); END;

  CREATE VIEW searchable AS
    SELECT position, seq, summary, replace(replace(detail, '\n', ' '), '\t', ' ') AS detail,
      kind, severity, peer, actor, incident
    FROM records;
  CREATE VIRTUAL TABLE search USING fts5 (
    summary, detail, kind, severity, peer, actor, incident,
    content = searchable, content_rowid = position, columnsize = 0, tokenize = 'unicode61 remove_diacritics 2'
  );

  CREATE TABLE tallies (
    span INTEGER, start INTEGER, kind TEXT, severity TEXT, count INTEGER NOT NULL,
    PRIMARY KEY (span, start, kind, severity)
  ) STRICT, WITHOUT ROWID;
  `,
];

/** Refuses a database that a newer Allstop wrote. */
export function schemaVersion(database: Database): number {
  const version = database.pragma('user_version', { simple: true }) as number;
  if (version > MIGRATIONS.length) {
    throw new Refusal(
      `${database.name} was written by a newer Allstop (history version ${version}; this one knows ${MIGRATIONS.length}). It was left alone. Update Allstop.`,
    );
  }
  return version;
}

export function migrate(database: Database): void {
  if (schemaVersion(database) === MIGRATIONS.length) return;
  database
    .transaction(() => {
      // Read again under the lock: another process may have just done this.
      for (const step of MIGRATIONS.slice(schemaVersion(database))) database.exec(step);
      database.pragma(`user_version = ${MIGRATIONS.length}`);
    })
    .immediate();
}
