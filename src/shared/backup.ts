/** What a screen can ask about backups and archives. */

export const backupActions = {};

export type BackupResults = Record<never, never>;
