/** How one fleet's backups stand, from its files. */
import type { BackupStanding } from '../../shared/backup.ts';
import { Refusal } from '../../shared/refusal.ts';
import { nextRunAt, readSettings, readState, type BackupState } from './settings.ts';

const RESTORED = 'This fleet was restored from a backup. Set backups up again, or turn them off.';
const LEFT_OUT = 'Another saved fleet is backed up, and this one is not. Set up its backups, or turn them off.';

export interface Circumstances {
  /** A failure that may not have reached the disk. */
  failure: BackupState['failure'];
  /** Whether any saved fleet is backed up, so that the operator may believe that all are. */
  expected: boolean;
}

export function standingOf(dir: string, { failure, expected }: Circumstances): BackupStanding {
  const off = { settings: null, last: null, problem: null, nextAt: null };
  try {
    const [saved, state] = [readSettings(dir), readState(dir)];
    if (!saved) return { ...off, problem: expected && !state.turnedOff ? LEFT_OUT : null };
    const settings = { folder: saved.folder, everyHours: saved.everyHours, keep: saved.keep };
    if (saved.restored) return { ...off, settings, problem: RESTORED };
    if (failure && failure.at > (state.last?.at ?? 0)) state.failure = failure;
    const problem = state.failure?.message ?? state.last?.problem ?? null;
    return { settings, last: state.last, problem, nextAt: nextRunAt(saved, state, Date.now()) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { ...off, problem: error.message };
  }
}
