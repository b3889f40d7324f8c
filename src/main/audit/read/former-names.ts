import type { Connection } from '../store/database.ts';
import { AT } from '../store/schema.ts';

const MAX_FORMER_NAMES = 50;

/** An id that a peer had, from one time to another. Outside them it may have been another peer's. */
export interface FormerName {
  name: string;
  from: number;
  to: number;
}

export function formerNames(connection: Connection, peer: string): FormerName[] {
  const renames = connection.all<{ from: string; to: string; at: number }>(
    `SELECT detail ->> 'from' AS "from", peer AS "to", ${AT} AS at FROM records INDEXED BY by_kind
    WHERE kind = 'peer.renamed' AND origin IS NULL ORDER BY position DESC`,
  );
  const names: FormerName[] = [];
  let following: string | null = peer;
  for (const { from, to, at } of renames) {
    // A peer is heard under its new id before the rename is recorded, so an id counts from when it was last given up.
    for (const known of names) if (known.name === from) known.from ||= at + 1;
    // Whatever came before an earlier owner gave the id up is that owner's past.
    if (from === following) following = null;
    if (to !== following || names.length >= MAX_FORMER_NAMES) continue;
    names.push({ name: from, from: 0, to: at });
    following = from;
  }
  return names;
}
