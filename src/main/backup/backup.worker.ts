import { serveJobs } from '../audit/job-thread.ts';
import { inspect, unlock } from './inspect.ts';
import { makeBackup, newIdentity } from './make.ts';

const work = { newIdentity, makeBackup, unlock, inspect };
export type BackupWork = typeof work;

serveJobs(work);
