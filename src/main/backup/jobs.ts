import { jobsIn, type RunJob } from '../audit/job-thread.ts';
import { secretsIn } from '../audit/secrets.ts';
import type { KeyStore } from '../keys/key-store.ts';
import type { BackupWork } from './backup.worker.ts';

/** Copying, encrypting and verifying all happen in a thread of their own, clear of any stop. */
export function backupJobs(dir: string, keys: KeyStore): RunJob<BackupWork> {
  const secrets = { ...secretsIn(keys), all: (): Promise<Record<string, string>> => keys.all() };
  return jobsIn('backup', dir, secrets, import.meta.url);
}
