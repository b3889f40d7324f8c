import { createSecretKey, type KeyObject } from 'node:crypto';
import type { Problem } from '../../../shared/history-jobs.ts';
import type { JobContext } from '../job-context.ts';
import { CHAIN_START, headOf, MAC, macOf, SIGNED_TEXT } from '../store/chain.ts';
import type { Connection } from '../store/database.ts';

const PAGE = 2000;
export const MAX_PROBLEMS = 100;
const MAC_LENGTH = 64;

/** Walks the chain from its first record, and carries on past a fault so as to show how far the damage goes. */
export async function checkLinks(
  connection: Connection,
  { secrets, step }: JobContext,
): Promise<{ records: number; problems: Problem[] }> {
  const problems: Problem[] = [];
  const report = (verdict: Problem['verdict'], seq: number | null, message: string): void => {
    if (problems.length < MAX_PROBLEMS) problems.push({ verdict, seq, message });
  };
  // One string a record, because crossing from SQLite to JavaScript costs more than the hashing does.
  const page = connection
    .statement(
      `SELECT substr(${MAC} || hex(zeroblob(32)), 1, ${MAC_LENGTH}) || iif(length(mac) = 32, ${SIGNED_TEXT}, json_array(seq, key_id))
      FROM records INDEXED BY by_seq WHERE seq > ? ORDER BY seq LIMIT ${PAGE}`,
    )
    .pluck();
  const total = headOf(connection)?.seq ?? 0;
  const usedKeys = new Set<string>();
  let keyId: string | undefined;
  let key: KeyObject | null = null;
  let previous = CHAIN_START;
  let records = 0;

  for (let rows; problems.length < MAX_PROBLEMS && (rows = page.all(previous.seq) as string[]).length > 0;) {
    step('Checking the chain', records, total);
    for (const row of rows) {
      records++;
      const text = row.slice(MAC_LENGTH);
      let seq = previous.seq + 1;
      if (keyId === undefined || !text.startsWith(`[${seq},"${keyId}"`)) {
        const [foundSeq, foundKey, , , kind] = JSON.parse(text) as [number, string, ...unknown[]];
        if (foundSeq !== seq) report('broken', seq, missing(seq, foundSeq - 1));
        seq = foundSeq;
        if (foundKey !== keyId) {
          // A retired key may have leaked, so it must never come back.
          if (keyId !== undefined && (kind !== 'key.rotated' || usedKeys.has(foundKey))) {
            report('broken', seq, `Record ${seq} changes key where no rotation was recorded.`);
          }
          usedKeys.add((keyId = foundKey));
          const found = await secrets.chainKey(keyId);
          key = found && createSecretKey(found.secret, 'utf8');
          if (!key) report('unverifiable', seq, `The key that signs from record ${seq} is not in the key store.`);
        }
      }
      const mac = row.slice(0, MAC_LENGTH);
      if (key && seq === previous.seq + 1 && macOf(key, previous.mac, text) !== mac) {
        report('broken', seq, `Record ${seq} has been edited, moved or inserted.`);
      }
      previous = { seq, mac };
    }
    if (!Number.isSafeInteger(previous.seq)) break;
  }

  const stored = connection.number('SELECT count(*) FROM records NOT INDEXED') ?? 0;
  if (stored !== records && problems.length === 0) report('broken', null, 'Some records stand outside the chain.');
  return { records: stored, problems };
}

function missing(first: number, last: number): string {
  return first === last ? `Record ${first} is missing.` : `Records ${first} to ${last} are missing.`;
}
