/** Long work in a thread of its own, which reports its progress and can be cancelled. */
import { constants, getPriority, setPriority } from 'node:os';
import type { Progress } from '../../shared/history-jobs.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import type { JobContext } from './job-context.ts';
import { historyPaths } from './paths.ts';
import type { Secrets } from './secrets.ts';
import { serve, Thread } from './thread.ts';

const PROGRESS_MS = 100;
/** On a busy machine, this leaves a job a third of what the thread that sends stops gets. */
const NICER_BY = 5;

export interface Control {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

type Work = Record<string, (context: never, input: never) => unknown>;

export type RunJob<Jobs extends Work> = <Name extends keyof Jobs & string>(
  name: Name,
  input: Parameters<Jobs[Name]>[1],
  control?: Control,
) => Promise<Awaited<ReturnType<Jobs[Name]>>>;

interface Runner {
  /** Stops at the next step once `cancelled` holds 1. Shared memory reaches a thread that is busy; a message does not. */
  run(name: string, input: unknown, cancelled: Int32Array): unknown;
}

/** In the worker. `secrets` reaches whatever the console's side gave as its host. */
export function serveJobs(work: Work): void {
  // Elsewhere a priority is the whole process's.
  if (process.platform === 'linux') setPriority(Math.min(getPriority() + NICER_BY, constants.priority.PRIORITY_LOW));
  serve<Secrets & { progress(progress: Progress): void }>((dir, host): Runner => ({
    run(name, input, cancelled) {
      let last = { phase: '', at: 0 };
      const step: JobContext['step'] = (phase, done, total) => {
        if (Atomics.load(cancelled, 0) === 1) throw new Error('Cancelled');
        if (phase === last.phase && Date.now() - last.at < PROGRESS_MS) return;
        last = { phase, at: Date.now() };
        void host.progress({ phase, done, total });
      };
      return work[name]?.({ dir, paths: historyPaths(dir), secrets: host, step } as never, input as never);
    },
  }));
}

/** On the console's side. `beside` is a module in the worker's folder. */
export function jobsIn<Jobs extends Work>(worker: string, dir: string, secrets: Secrets, beside: string): RunJob<Jobs> {
  return async (name, input, { signal, onProgress } = {}): Promise<never> => {
    const host = { ...secrets, progress: (progress: Progress): void => onProgress?.(progress) };
    const thread = new Thread<Runner>(worker, dir, host, { beside, nurseryMb: 12 });
    const cancelled = new Int32Array(new SharedArrayBuffer(4));
    const cancel = (): void => void Atomics.store(cancelled, 0, 1);
    if (signal?.aborted) cancel();
    signal?.addEventListener('abort', cancel);
    try {
      return (await thread.call((runner) => runner.run(name, input, cancelled))) as never;
    } catch (error) {
      throw signal?.aborted && messageOf(error) === 'Cancelled' ? new Refusal('Cancelled.') : error;
    } finally {
      signal?.removeEventListener('abort', cancel);
      await thread.stop();
    }
  };
}
