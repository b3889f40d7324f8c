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
  const names: FormerName[] = [{ name: peer, from: 0, to: Infinity }];
  for (const { from, to, at } of renames) {
    const during = (id: string): FormerName | undefined =>
      names.find((known) => known.name === id && known.from <= at && at <= known.to);
    const handedOn = during(from);
    if (handedOn && handedOn !== names[0]) handedOn.from = at + 1;
    else if (during(to) && names.length <= MAX_FORMER_NAMES) names.push({ name: from, from: 0, to: at });
  }
  return names.slice(1);
}
