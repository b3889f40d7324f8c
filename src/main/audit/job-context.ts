import type { HistoryPaths } from './paths.ts';
import type { Secrets } from './secrets.ts';

/** What long work is given in its worker thread. */
export interface JobContext {
  paths: HistoryPaths;
  secrets: Secrets;
  /** Reports progress, and throws if the job has been cancelled. Call it every few thousand records. */
  step: (phase: string, done: number, total: number | null) => void;
}
