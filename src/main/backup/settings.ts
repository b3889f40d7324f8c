/** Where backups go and how the last one ended. Neither file holds anything that opens a backup by itself. */
import { join } from 'node:path';
import { z } from 'zod';
import { backupReportSchema, scheduleSchema } from '../../shared/backup.ts';
import { readJsonFile } from '../json-file.ts';

const HOUR_MS = 3_600_000;
const RETRY_MS = 5 * 60_000;

export const SETTINGS_FILE = 'backup.json';
export const STATE_FILE = 'backup-state.json';

/** What a first launch leaves in a data folder that is otherwise empty, and what belongs to the other saved fleets. */
const NOT_THE_FLEETS = ['demo', 'electron', 'logs', 'profiles', 'active-fleet'];
export const STAGING = '.restoring-';

/** For a name at the top of a fleet's folder. */
export const isTheFleets = (name: string): boolean => !NOT_THE_FLEETS.includes(name) && !name.startsWith(STAGING);

const settingsSchema = scheduleSchema.extend({
  /** Made once, at set-up, so that finding it gone means that its drive is. */
  folder: z.string(),
  /** The public key to which backups are encrypted. */
  recipient: z.string(),
  /** Its private half, encrypted with the passphrase. */
  lockedIdentity: z.base64(),
  /** These settings came out of a backup, and the machine that made it may still be using the folder. */
  restored: z.boolean().default(false),
});
export type BackupSettings = z.infer<typeof settingsSchema>;

const stateSchema = z.object({
  last: backupReportSchema.nullable(),
  failure: z.object({ at: z.number(), message: z.string() }).nullable(),
  /** An operator has chosen to go without. */
  turnedOff: z.boolean().optional(),
});
export type BackupState = z.infer<typeof stateSchema>;

export const readSettings = (dir: string): BackupSettings | null =>
  readJsonFile(join(dir, SETTINGS_FILE), settingsSchema);

export const readState = (dir: string): BackupState =>
  readJsonFile(join(dir, STATE_FILE), stateSchema) ?? { last: null, failure: null };

export function nextRunAt({ everyHours }: BackupSettings, { last, failure }: BackupState, now: number): number {
  const [since, waitMs] = failure ? [failure.at, RETRY_MS] : [last?.at, everyHours * HOUR_MS];
  // A time still to come was taken from a clock that was wrong, and must not put off every backup until then.
  return since === undefined || since > now ? now : since + waitMs;
}
