/** Sorts the checkpoints that witnesses offer by what they can show of this history. */
import { validCheckpoint, type Checkpoint, type Testimony } from '../../../mesh/witness/checkpoint.ts';
import { isoTime } from '../../../shared/history-filter.ts';
import type { LostTail } from '../../../shared/history-jobs.ts';
import { countOf } from '../../../shared/plain-text.ts';
import type { Restore } from '../store/seals.ts';

/** `required` marks a witness that the operator named, which must not go unheard in silence. */
export type Offered = Testimony & { required?: boolean };
export type Witnessed = Checkpoint & { witness: string };

export interface Sorted {
  /** Those that the history must agree with, oldest first. */
  binding: Witnessed[];
  lost: LostTail[];
  ignored: number;
  /** Required witnesses of whose checkpoints none counts. */
  unheard: string[];
}

export function sortTestimonies(testimonies: Offered[], publicKey: string | null, restores: Restore[]): Sorted {
  const binding: Witnessed[] = [];
  const lost = new Map<Restore, LostTail>();
  const unheard = new Set(testimonies.flatMap(({ required, witness }) => (required ? [witness] : [])));
  let ignored = 0;
  for (const { witness, checkpoint: offered, required } of testimonies) {
    const checkpoint = validCheckpoint(offered);
    const restore = restores.find((earlier) => earlier.publicKey === checkpoint?.publicKey);
    if (!checkpoint || (!restore && checkpoint.publicKey !== publicKey)) {
      ignored++;
      continue;
    }
    if (required) unheard.delete(witness);
    const { seq, at } = checkpoint;
    if (!restore || seq <= restore.through) binding.push({ ...checkpoint, witness });
    else if (seq > (lost.get(restore)?.seq ?? 0)) lost.set(restore, { after: restore.through, seq, at, witness });
  }
  return { binding: binding.sort((a, b) => a.seq - b.seq), lost: [...lost.values()], ignored, unheard: [...unheard] };
}

export function describeRestore({ through, backupAt }: Restore, lost: LostTail[]): string {
  const restored = `The history was restored from a backup of ${isoTime(backupAt)}, which ended at record ${through}.`;
  const tail = lost.find(({ after }) => after === through);
  if (!tail) return `${restored} Anything recorded after it is lost; no witness that was heard knows of any.`;
  const count = countOf(tail.seq - through, 'later record');
  return `${restored} It lacks at least ${count}: ${tail.witness} saw it reach record ${tail.seq} at ${isoTime(tail.at)}.`;
}
