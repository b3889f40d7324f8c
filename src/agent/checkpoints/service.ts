/** The agent's side of the store. Each call gets a thread, so no lock or large rewind can keep a stop waiting. */
import { once } from 'node:events';
import { extname, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Writer } from '../../shared/checkpoints.ts';
import { RecoveryError, type Outcome } from '../../shared/recovery.ts';
import type { AgentParts } from '../handlers.ts';
import { Queue } from '../queue.ts';
import type { Handlers } from '../requests.ts';
import { unsettledSessions } from './rewind/saves.ts';
import type { CheckpointStore, StoreOptions } from './store.ts';
import type { Job } from './store.worker.ts';

/** Frequent collections free the buffers of files that have been dealt with, so memory does not grow with the job. */
const resourceLimits = { maxYoungGenerationSizeMb: 2 };

export class Checkpoints {
  /** Rewinds that were cut short and could be neither finished nor undone, a sentence each. */
  warnings: string[] = [];
  readonly #options: StoreOptions;
  readonly #queue = new Queue();

  constructor(
    sessionsDir: string,
    { home, stateDir, knownSecrets }: Pick<AgentParts, 'home' | 'stateDir' | 'knownSecrets'>,
  ) {
    const savesDir = join(stateDir, 'rewinds');
    this.#options = { sessionsDir, savesDir, allowedRoots: [home], reserved: [stateDir], knownSecrets };
  }

  call<Name extends keyof CheckpointStore>(
    name: Name,
    ...args: Parameters<CheckpointStore[Name]>
  ): Promise<ReturnType<CheckpointStore[Name]>> {
    return this.#queue.run(async () => {
      const workerData: Job = { options: this.#options, name, args };
      const worker = new Worker(new URL(`./store.worker${extname(import.meta.url)}`, import.meta.url), {
        workerData,
        resourceLimits,
      });
      const [outcome] = (await once(worker, 'message')) as [Outcome<ReturnType<CheckpointStore[Name]>>];
      if (!outcome.ok) throw new RecoveryError(outcome.code, outcome.message);
      return outcome.value;
    });
  }

  /** Finishes or undoes any rewind that was cut short. Nothing should start in a workspace before this. */
  async recover(): Promise<void> {
    const warnings = unsettledSessions(this.#options.savesDir).length > 0 ? await this.call('recover') : [];
    this.warnings = warnings.slice(0, 3);
  }
}

type CheckpointHandlers = Pick<
  Handlers,
  'listSessions' | 'listCheckpoints' | 'previewRewind' | 'rewind' | 'forkSession'
>;

export function checkpointHandlers({ checkpoints, changes, versions, requireQuiet }: AgentParts): CheckpointHandlers {
  /** The agent's own run may be editing the workspace, whoever wrote the session. */
  async function withRun<Value extends { writer: Writer }>(answer: Promise<Value>): Promise<Value> {
    const value = await answer;
    try {
      await requireQuiet();
      return value;
    } catch (error) {
      if (!(error instanceof RecoveryError)) throw error;
      return { ...value, writer: { state: 'running', detail: error.message } };
    }
  }

  return {
    listSessions: { run: (page) => checkpoints.call('sessions', page) },
    listCheckpoints: {
      run: ({ session, before, limit }) => withRun(checkpoints.call('timeline', session, before, limit)),
    },
    previewRewind: { run: ({ session, to, ...page }) => withRun(checkpoints.call('preview', session, to, page)) },
    rewind: {
      run: ({ session, to, token, writerStopped }, { id }) =>
        changes.run(() =>
          versions.whileWhole(async () => {
            await requireQuiet();
            const consent = { token, writerStopped, request: id };
            return checkpoints.call('rewind', session, to, consent).finally(() => checkpoints.recover());
          }),
        ),
      findOut: (id) => checkpoints.call('rewoundBy', id),
    },
    forkSession: {
      run: ({ session, name, sequence }, { id }) => checkpoints.call('fork', session, name, sequence, id),
      findOut: (id) => checkpoints.call('forkedBy', id),
    },
  };
}
