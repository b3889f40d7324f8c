import { serveJobs } from '../audit/job-thread.ts';
import { mergeBundle } from './merge.ts';

const work = { mergeBundle };

export type MergeWork = typeof work;

serveJobs(work);
