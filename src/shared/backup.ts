/** What a screen can ask about backups and archives. */
import { z } from 'zod';
import type { AgentRevocation } from './agent-keys.ts';
import type { ArchiveReport, ArchiveView, Progress, Verdict } from './history-jobs.ts';
import { END_OF_TIME } from './history.ts';

export const MIN_PASSPHRASE = 12;

const nothing = z.undefined();
const path = z.string().trim().min(1).max(4096);
const passphrase = z.string().max(1024);

export const scheduleSchema = z.object({
  everyHours: z.number().int().min(1).max(720).default(24),
  keep: z.number().int().min(1).max(1000).default(14),
});
export type Schedule = z.output<typeof scheduleSchema>;

export const backupActions = {
  backupStatus: nothing,
  setUpBackups: z.strictObject({
    ...scheduleSchema.shape,
    folder: path,
    passphrase: passphrase.min(MIN_PASSPHRASE, `Use at least ${MIN_PASSPHRASE} characters.`),
  }),
  turnOffBackups: nothing,
  backUpNow: nothing,
  restoreBackup: z.strictObject({ backup: path, passphrase }),
  listArchives: nothing,
  archiveHistory: z.strictObject({ before: z.number().int().min(0).max(END_OF_TIME), folder: path.optional() }),
  declareLoss: z.strictObject({ reason: z.string().trim().min(1, 'Say what was lost.').max(2000) }),
  revokeLostKeys: nothing,
  replaceLostKey: nothing,
  lossReport: nothing,
};

export const backupReportSchema = z.object({
  path: z.string(),
  at: z.number(),
  bytes: z.number(),
  records: z.number(),
  pruned: z.array(z.string()),
  /** What it does not hold. */
  notes: z.array(z.string()),
  /** Set when the backup is a true copy, but all is not well. */
  problem: z.string().nullable(),
});
export type BackupReport = z.infer<typeof backupReportSchema>;

export interface BackupStanding {
  /** Null while backups are off. */
  settings: (Schedule & { folder: string }) | null;
  last: BackupReport | null;
  problem: string | null;
  nextAt: number | null;
}

export interface BackupStatus extends BackupStanding {
  /** The other saved fleets, by id. */
  others: (BackupStanding & { fleet: string })[];
  /** Of the work that this console is doing now. */
  progress: Progress | null;
}

export const problemsOfOthers = ({ others }: BackupStatus): string[] =>
  others.flatMap(({ fleet, problem }) => (problem === null ? [] : `The saved fleet "${fleet}": ${problem}`));

export interface RestoreReport {
  backup: string;
  /** The saved fleet that it now is, and that fleet's folder. */
  fleet: string;
  dir: string;
  at: number;
  host: string;
  verdict: Verdict;
  headline: string;
  /** The key that signed the history until the backup. */
  publicKey: string | null;
  notes: string[];
}

/** One thing that has to change after a loss. `unknown` is never counted as done. */
export interface LossItem {
  what: 'agent' | 'console' | 'certificate' | 'resume';
  subject: string;
  state: 'done' | 'outstanding' | 'unknown';
  detail: string;
}

export const UNSEEN_AFTER_LOSS =
  'Not visible from here: whether a peer also still takes the lost resume key, or the lost certificate on a direct link.';

export interface LossReport {
  at: number;
  reason: string;
  keys: string[];
  items: LossItem[];
}

export interface BackupResults {
  backupStatus: BackupStatus;
  setUpBackups: BackupReport;
  turnOffBackups: null;
  backUpNow: BackupReport;
  restoreBackup: RestoreReport;
  listArchives: ArchiveView[];
  archiveHistory: ArchiveReport;
  /** The public keys that are now taken as lost. */
  declareLoss: string[];
  revokeLostKeys: AgentRevocation[];
  /** The new public key. */
  replaceLostKey: string;
  lossReport: LossReport;
}
