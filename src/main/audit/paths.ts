import { join } from 'node:path';

export type HistoryPaths = Record<
  'folder' | 'database' | 'checkpoint' | 'attachments' | 'archives' | 'upkeep' | 'spool' | 'running' | 'transfers',
  string
>;

/** Where each part of a data folder's history lives. */
export function historyPaths(dir: string): HistoryPaths {
  const folder = join(dir, 'history');
  return {
    folder,
    database: join(folder, 'history.db'),
    checkpoint: join(folder, 'checkpoint.json'),
    attachments: join(folder, 'attachments'),
    archives: join(folder, 'archives'),
    upkeep: join(dir, 'history-upkeep'),
    spool: join(dir, 'history-spool'),
    running: join(dir, 'history-running'),
    transfers: join(dir, 'history-transfers'),
  };
}
