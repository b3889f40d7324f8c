/** The screens find records through indexes and tallies, so an altered one could hide a record that the chain holds. */
import type { Problem } from '../../../shared/history-jobs.ts';
import { messageOf } from '../../../shared/refusal.ts';
import type { JobContext } from '../job-context.ts';
import { emptyHistory, type Connection } from '../store/database.ts';
import { AT, SEARCH_COLUMNS, SLOT_BITS, TALLY_SPANS } from '../store/schema.ts';
import { isDamage } from './damage.ts';

/** What SQLite keeps up by itself, and what the writer derives from the records. */
export type IndexPart = 'own' | 'derived';

const CHECKS: [part: IndexPart, what: string, passes: (connection: Connection) => boolean][] = [
  ['own', "The database's structure", structureIsOurs],
  ['own', 'An index of the records', (connection) => isSound(connection, 'records')],
  ['derived', 'The table of counts behind the histogram', talliesAgree],
  ['derived', 'The search index', searchIndexAgrees],
];

export function checkIndexes(connection: Connection, { step }: JobContext, only?: IndexPart): Problem[] {
  for (const [done, [part, what, passes]] of CHECKS.entries()) {
    if (only !== undefined && part !== only) continue;
    step('Checking the indexes', done, CHECKS.length);
    const problem: Problem = { verdict: 'broken', seq: null, message: `${what} has been altered or damaged.` };
    try {
      if (!passes(connection)) return [problem];
    } catch (error) {
      if (isDamage(error)) return [{ ...problem, message: `${problem.message} (${messageOf(error)})` }];
      throw error;
    }
  }
  return [];
}

function isSound({ database }: Connection, table: string): boolean {
  return database.pragma(`integrity_check(${table})`, { simple: true }) === 'ok';
}

function structureIsOurs(connection: Connection): boolean {
  const structure = (of: Connection): string =>
    JSON.stringify(
      of.all(
        "SELECT name, sql FROM main.sqlite_schema WHERE name != 'sqlite_stat1' AND name != 'sqlite_stat4' ORDER BY name",
      ),
    );
  const fresh = emptyHistory();
  const expected = structure(fresh);
  fresh.database.close();
  return structure(connection) === expected;
}

/**
 * Sorting every record would take ten times as long as this. Most are of one severity, so only the others are sorted,
 * and the rest of each kind is counted in its index, which has a check of its own.
 */
function talliesAgree(connection: Connection): boolean {
  const [, finest] = TALLY_SPANS;
  const bySpan = TALLY_SPANS.map(
    (span) => `SELECT ${span}, start / ${span} * ${span}, kind, severity, sum(count) FROM finest
    GROUP BY 2, 3, 4 HAVING sum(count) != 0`,
  );
  const unusual = (comparison: string): string =>
    `SELECT ${AT} / ${finest} * ${finest} AS start, kind, severity, count(*) AS count
    FROM records INDEXED BY by_severity WHERE severity ${comparison} 'info' GROUP BY 1, 2, 3`;
  const differences = connection.number(
    `WITH unusual AS MATERIALIZED (${unusual('<')} UNION ALL ${unusual('>')}),
    claimed AS (SELECT DISTINCT start / ${finest} * ${finest} AS start, kind FROM tallies
      -- A start out of range would wrap round when shifted, and count another period's records as its own.
      WHERE span = ${finest} AND start >= 0 AND start < ${2 ** (63 - SLOT_BITS)}),
    finest AS MATERIALIZED (
      SELECT * FROM unusual
      UNION ALL SELECT start, kind, 'info', -count FROM unusual
      UNION ALL SELECT start, kind, 'info', (
        SELECT count(*) FROM records INDEXED BY by_kind WHERE kind = claimed.kind
        AND position >= start << ${SLOT_BITS} AND position < (start + ${finest}) << ${SLOT_BITS}
      ) FROM claimed
    ), expected AS MATERIALIZED (${bySpan.join(' UNION ALL ')})
    SELECT (SELECT count(*) FROM (SELECT * FROM expected EXCEPT SELECT * FROM tallies))
      + abs((SELECT count(*) FROM expected) - (SELECT count(*) FROM tallies))
      + abs((SELECT coalesce(sum(count), 0) FROM finest) - (SELECT count(*) FROM records))`,
  );
  return differences === 0 && isSound(connection, 'tallies');
}

/**
 * SQLite compares a full-text index with its records only under the write lock, which would hold up the console for
 * the whole check. So the index is copied to the temporary database, and the copy is checked.
 */
function searchIndexAgrees(connection: Connection): boolean {
  const { database } = connection;
  const definition = connection.first<{ sql: string }>("SELECT sql FROM main.sqlite_schema WHERE name = 'search'");
  database.unsafeMode(true).exec(`
    CREATE VIEW temp.searchable AS SELECT position, ${SEARCH_COLUMNS} FROM main.searchable;
    ${definition?.sql.replace('TABLE search', 'TABLE temp.copy') ?? ''};
    ${['data', 'idx', 'config'].map((part) => `DELETE FROM temp.copy_${part}; INSERT INTO temp.copy_${part} SELECT * FROM main.search_${part};`).join('')}
    ALTER TABLE temp.copy RENAME TO checked;
    INSERT INTO temp.checked (checked, rank) VALUES ('integrity-check', 1);
    DROP TABLE temp.checked;
    DROP VIEW temp.searchable;
  `);
  return true;
}
