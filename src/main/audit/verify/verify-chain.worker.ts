import type { JobContext } from '../job-context.ts';
import { serveJobs } from '../job-thread.ts';
import { examine, findingsFrom, type Findings } from './verify.ts';
import type { Offered } from './witnessed.ts';

const work = {
  check: (context: JobContext, testimonies: Offered[]): Promise<Findings> =>
    examine(context, testimonies, (findings) => findings).catch(findingsFrom),
};

export type ChainWork = typeof work;

serveJobs(work);
