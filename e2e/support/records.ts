import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { HistoryRecord } from '../../src/shared/history-record.ts';
import type { RunningConsole } from './fixture.ts';
import { ALLSTOP } from './hosts.ts';

/** What `allstop audit search` finds in a console's history, read from another process. */
export async function recorded({ dataDir, demo }: RunningConsole, ...query: string[]): Promise<HistoryRecord[]> {
  const where = [`--data-dir=${dataDir}`, ...(demo ? ['--demo'] : [])];
  const { stdout } = await promisify(execFile)(process.execPath, [
    ALLSTOP,
    '--json',
    ...where,
    'audit',
    'search',
    ...query,
  ]);
  return JSON.parse(stdout);
}
