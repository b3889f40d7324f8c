import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { errorCode } from '../../shared/error-code.ts';
import type { JobContext } from './job-context.ts';

const RETRY_MS = 200;

/**
 * Runs one backup or archiving at a time on a data folder, with an empty folder to work in. The lock is SQLite's,
 * which holds between threads as well as processes, and is gone the moment its holder is killed.
 */
export async function withUpkeepLock<Result>(
  { paths, step }: Pick<JobContext, 'paths' | 'step'>,
  work: (scratch: string) => Promise<Result>,
): Promise<Result> {
  await mkdir(paths.upkeep, { recursive: true, mode: 0o700 });
  const scratch = join(paths.upkeep, 'scratch');
  const lock = new Sqlite(join(paths.upkeep, 'lock'), { timeout: 0 });
  try {
    while (!lock.inTransaction) {
      try {
        lock.exec('BEGIN IMMEDIATE');
      } catch (error) {
        if (errorCode(error) !== 'SQLITE_BUSY') throw error;
        step('Waiting for another backup or archive', 0, null);
        await sleep(RETRY_MS);
      }
    }
    const clear = (): Promise<void> => rm(scratch, { recursive: true, force: true });
    await clear();
    await mkdir(scratch, { mode: 0o700 });
    return await work(scratch).finally(clear);
  } finally {
    lock.close();
  }
}
