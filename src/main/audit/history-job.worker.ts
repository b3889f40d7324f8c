import type { Testimony } from '../../mesh/witness/checkpoint.ts';
import type { Problem, Progress } from '../../shared/history-jobs.ts';
import { verifyBundle } from './export/bundle.ts';
import { exportHistory } from './export/export.ts';
import { importLogs } from './import/import-logs.ts';
import type { JobContext } from './job-context.ts';
import { historyPaths } from './paths.ts';
import type { Secrets } from './secrets.ts';
import { withSnapshot } from './store/database.ts';
import { serve } from './thread.ts';
import { checkIndexes } from './verify/indexes.ts';
import { examine, findingsFrom, type Findings } from './verify/verify.ts';

const PROGRESS_MS = 100;

const work = {
  importLogs,
  exportHistory,
  verifyBundle,
  checkChain: (context: JobContext, testimonies: Testimony[]): Promise<Findings> =>
    examine(context, testimonies, (findings) => findings).catch(findingsFrom),
  checkIndexes: (context: JobContext): Promise<Problem[]> =>
    withSnapshot(context.paths.database, (connection) => checkIndexes(connection, context)).catch(
      (error: unknown) => findingsFrom(error).problems,
    ),
};

export type Work = {
  [Name in keyof typeof work]: {
    input: Parameters<(typeof work)[Name]>[1];
    result: Awaited<ReturnType<(typeof work)[Name]>>;
  };
};

export interface JobRunner {
  /** Stops at the next step once `cancelled` holds 1. Shared memory reaches a thread that is busy; a message does not. */
  run(name: keyof Work, input: unknown, cancelled: Int32Array): Promise<unknown>;
}

export interface JobHost extends Secrets {
  progress(progress: Progress): Promise<void>;
}

serve<JobHost>((dir, host): JobRunner => ({
  run(name, input, cancelled) {
    let last = { phase: '', at: 0 };
    const step: JobContext['step'] = (phase, done, total) => {
      if (Atomics.load(cancelled, 0) === 1) throw new Error('Cancelled');
      if (phase === last.phase && Date.now() - last.at < PROGRESS_MS) return;
      last = { phase, at: Date.now() };
      void host.progress({ phase, done, total });
    };
    return work[name]({ paths: historyPaths(dir), secrets: host, step }, input as never);
  },
}));
