import { archiveHistory } from './archive/archive.ts';
import { exportArchive, listArchives, unpackArchive } from './archive/unpack.ts';
import { verifyBundle } from './export/bundle.ts';
import { exportHistory } from './export/export.ts';
import { importLogs } from './import/import-logs.ts';
import { serveJobs } from './job-thread.ts';

const work = {
  importLogs,
  exportHistory,
  verifyBundle,
  archiveHistory,
  listArchives,
  unpackArchive,
  exportArchive,
};

export type HistoryWork = typeof work;

serveJobs(work);
