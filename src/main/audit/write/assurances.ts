import type { NewRecord } from '../recorder.ts';

const subjectOf = ({ kind, peer }: NewRecord): string => `${kind}/${peer ?? ''}`;

const assures = ({ kind, detail }: NewRecord): boolean =>
  (kind === 'stop.peer' && detail?.state === 'stopped') || (kind === 'stop.outcome' && detail?.outcome === 'confirmed');

/**
 * Where the history's last word is "stopped". The record that takes that back must never be merely counted, and
 * cannot flood the disk, because there is at most one for each assurance that was kept.
 */
export class Assurances {
  readonly #givenAt = new Map<string, number>();

  note(record: NewRecord, at: number): void {
    const subject = subjectOf(record);
    // A count is written late, under the time of the last record that it stands for.
    if (record.at !== undefined && at < (this.#givenAt.get(subject) ?? 0)) return;
    if (assures(record)) this.#givenAt.set(subject, at);
    else this.#givenAt.delete(subject);
  }

  withdrawnBy(record: NewRecord): boolean {
    return !assures(record) && this.#givenAt.has(subjectOf(record));
  }
}
