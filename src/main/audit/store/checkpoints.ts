import { validCheckpoint, type Checkpoint } from '../../../mesh/witness/checkpoint.ts';
import { jsonOrUndefined } from '../../../shared/json.ts';
import { readIfPresent } from '../../keys/files.ts';
import type { HistoryPaths } from '../paths.ts';
import type { Secrets } from '../secrets.ts';
import { headOf, holds, type Link } from './chain.ts';
import type { Connection } from './database.ts';
import { archivedThrough, firstLiveSeq } from './seals.ts';

export interface OwnCheckpoints {
  checkpoints: Checkpoint[];
  /** What is wrong with the checkpoints themselves, or null. */
  fault: string | null;
}

/** Read these before the database, which is then at least as new as they are. */
export async function readOwnCheckpoints(paths: HistoryPaths, secrets: Secrets): Promise<OwnCheckpoints> {
  const anchor = await secrets.anchor();
  const file = (await readIfPresent(paths.checkpoint))?.toString() ?? null;
  const [anchored, filed] = [anchor, file].map((text) => validCheckpoint(jsonOrUndefined(text ?? '')));
  const checkpoints = [anchored, filed].filter((checkpoint) => !!checkpoint);
  if (file !== null && !filed) return { checkpoints, fault: 'The checkpoint file has been altered.' };
  // The file is always written first.
  if (anchor !== null && !filed) return { checkpoints, fault: 'The checkpoint file is missing.' };
  return { checkpoints, fault: null };
}

/**
 * How the database contradicts a link that is known to have been written, or null if it does not.
 * A link that has been archived is judged only if its MAC is among `archivedMacs`.
 */
export function contradiction(
  connection: Connection,
  link: Link,
  archivedMacs?: Map<number, string>,
): { seq: number; message: string } | null {
  if (holds(connection, link)) return null;
  const archived = link.seq < firstLiveSeq(connection) && link.seq <= archivedThrough(connection);
  if (archived && (archivedMacs?.get(link.seq) ?? link.mac) === link.mac) return null;
  const lastSeq = headOf(connection)?.seq ?? 0;
  if (lastSeq >= link.seq) {
    return { seq: link.seq, message: `The history up to record ${link.seq} is not the one that was written.` };
  }
  const found = lastSeq === 0 ? 'is empty or missing' : `ends at record ${lastSeq}`;
  return { seq: lastSeq + 1, message: `The history ${found}, but it had reached record ${link.seq}.` };
}
