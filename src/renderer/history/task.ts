import type { Reply } from '../../shared/contract.ts';
import type { HistoryJob, JobOf, JobResults, Progress } from '../../shared/history-jobs.ts';
import { messageOf } from '../../shared/refusal.ts';
import { bridge } from '../bridge.ts';
import { attempt } from '../state/actions.ts';
import { Signal } from '../state/signal.ts';
import { valueOf, type OnBytes } from './transfer.ts';

const POLL_MS = 150;

export type TaskState<Result> =
  | { name: 'idle' | 'cancelled' }
  | { name: 'running'; progress: Progress }
  | { name: 'failed'; error: string }
  | { name: 'done'; result: Result };

/** Both throw once the task has been cancelled. */
export interface Steps<Result> {
  bytes: (phase: string) => OnBytes;
  job: (started: Promise<Reply<HistoryJob>>) => Promise<{ id: string; result: Result }>;
}

/** One kind of long work. It carries on, and keeps its result, while the operator is on another screen. */
export class Task<Kind extends keyof JobResults> {
  readonly state = new Signal<TaskState<JobResults[Kind]>>({ name: 'idle' });
  #abort = new AbortController();

  readonly cancel = (): void => {
    this.#abort.abort();
    this.state.set({ name: 'cancelled' });
  };

  /** Forgets a result that no longer belongs to what is on screen. */
  readonly reset = (): void => {
    if (this.state.get().name !== 'running') this.state.set({ name: 'idle' });
  };

  start(work: (steps: Steps<JobResults[Kind]>) => Promise<JobResults[Kind]>): void {
    if (this.state.get().name === 'running') return;
    const { signal } = (this.#abort = new AbortController());
    const jobs: string[] = [];
    const show = (progress: Progress): void => {
      signal.throwIfAborted();
      this.state.set({ name: 'running', progress });
    };
    show({ phase: 'Starting', done: 0, total: null });
    void work({
      bytes: (phase) => (done, total) => show({ phase, done, total }),
      async job(started) {
        const { id } = await valueOf(started);
        jobs.push(id);
        return { id, result: await resultOf<Kind>(id, show) };
      },
    })
      .then(
        (result) => ({ name: 'done', result }) as const,
        (error: unknown) => ({ name: 'failed', error: messageOf(error) }) as const,
      )
      .then((outcome) => {
        if (!signal.aborted) this.state.set(outcome);
        for (const job of jobs) void attempt(() => bridge.endHistoryJob({ job }));
      });
  }
}

async function resultOf<Kind extends keyof JobResults>(
  id: string,
  show: (progress: Progress) => void,
): Promise<JobResults[Kind]> {
  for (;;) {
    const job = (await valueOf(bridge.historyJobs())).find((found) => found.id === id) as JobOf<Kind> | undefined;
    if (!job) throw new Error('The console no longer has this work. Start it again.');
    show(job.progress);
    if (job.result) return job.result;
    if (job.state !== 'running') throw new Error(job.error || 'It was cancelled from another screen.');
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}
