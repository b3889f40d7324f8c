import type { Problem } from '../../shared/history-jobs.ts';
import { archiveHistory } from './archive/archive.ts';
import { exportArchive, listArchives, unpackArchive } from './archive/unpack.ts';
import { verifyBundle } from './export/bundle.ts';
import { exportHistory } from './export/export.ts';
import { importLogs } from './import/import-logs.ts';
import type { JobContext } from './job-context.ts';
import { serveJobs } from './job-thread.ts';
import { withSnapshot } from './store/database.ts';
import { checkIndexes } from './verify/indexes.ts';
import { examine, findingsFrom, type Findings } from './verify/verify.ts';
import type { Offered } from './verify/witnessed.ts';

const work = {
  importLogs,
  exportHistory,
  verifyBundle,
  archiveHistory,
  listArchives,
  unpackArchive,
  exportArchive,
  checkChain: (context: JobContext, testimonies: Offered[]): Promise<Findings> =>
    examine(context, testimonies, (findings) => findings).catch(findingsFrom),
  checkIndexes: (context: JobContext): Promise<Problem[]> =>
    withSnapshot(context.paths.database, (connection) => checkIndexes(connection, context)).catch(
      (error: unknown) => findingsFrom(error).problems,
    ),
};

export type HistoryWork = typeof work;

serveJobs(work);
