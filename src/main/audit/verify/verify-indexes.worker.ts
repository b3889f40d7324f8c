import type { Problem } from '../../../shared/history-jobs.ts';
import type { JobContext } from '../job-context.ts';
import { serveJobs } from '../job-thread.ts';
import { withSnapshot } from '../store/database.ts';
import { problemFrom } from './damage.ts';
import { checkIndexes, type IndexPart } from './indexes.ts';

const work = {
  check: (context: JobContext, part: IndexPart): Promise<Problem[]> =>
    withSnapshot(context.paths.database, (connection) => checkIndexes(connection, context, part)).catch(
      (error: unknown) => [problemFrom(error)],
    ),
};

export type IndexWork = typeof work;

serveJobs(work);
