import { randomUUID } from 'node:crypto';
import type { HistoryJob, JobOf, JobResults } from '../../shared/history-jobs.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import type { Control } from './tasks.ts';

const MAX_RUNNING = 3;
const MAX_REMEMBERED = 20;

interface Tracked {
  job: JobOf<keyof JobResults>;
  abort: AbortController;
  /** Unset once the work has really stopped, which may be a while after it was cancelled. */
  working?: Promise<void>;
}

/** The long work that screens have started, with its progress and results. */
export class Jobs {
  readonly #tracked = new Map<string, Tracked>();
  readonly #discard: (id: string) => Promise<void>;

  /** `discard` deletes whatever file a job left. */
  constructor(discard: (id: string) => Promise<void>) {
    this.#discard = discard;
  }

  list(): HistoryJob[] {
    return [...this.#tracked.values()].map(({ job }) => ({ ...job }) as HistoryJob);
  }

  async start<Kind extends keyof JobResults>(
    kind: Kind,
    work: (control: Control, id: string) => Promise<JobResults[Kind]>,
  ): Promise<HistoryJob> {
    const all = [...this.#tracked.values()];
    if (all.filter(({ working }) => working !== undefined).length >= MAX_RUNNING) {
      throw new Refusal(`${MAX_RUNNING} jobs are running already. Wait for one to end.`);
    }
    const progress = { phase: 'Starting', done: 0, total: null };
    const job: JobOf<Kind> = {
      id: randomUUID(),
      kind,
      state: 'running',
      startedAt: Date.now(),
      progress,
      error: '',
      result: null,
    };
    const tracked: Tracked = { job, abort: new AbortController() };
    const { signal } = tracked.abort;
    this.#tracked.set(job.id, tracked);
    tracked.working = work({ signal, onProgress: (latest) => (job.progress = latest) }, job.id)
      .then(
        (result) => ({ state: 'done', result }),
        (error: unknown) => ({ state: 'failed', error: messageOf(error) }),
      )
      .then((outcome) => {
        if (!signal.aborted) Object.assign(job, outcome);
        tracked.working = undefined;
      });
    const started = { ...job } as HistoryJob;
    const oldest = all.find(({ working }) => !working);
    if (oldest && all.length >= MAX_REMEMBERED) await this.end(oldest.job.id);
    return started;
  }

  async end(id: string): Promise<void> {
    const tracked = this.#tracked.get(id);
    if (tracked?.working) {
      tracked.job.state = 'cancelled';
      tracked.abort.abort();
    } else if (this.#tracked.delete(id)) await this.#discard(id);
  }

  async close(): Promise<void> {
    for (const { abort } of this.#tracked.values()) abort.abort();
    await Promise.all([...this.#tracked.values()].flatMap(({ working }) => (working ? [working] : [])));
  }
}
