/** Walks the home in a thread, so that neither a large tree nor a slow ignore pattern can keep a stop waiting. */
import { once } from 'node:events';
import { extname } from 'node:path';
import { Worker } from 'node:worker_threads';
import { RecoveryError } from '../../shared/recovery.ts';
import { messageOf } from '../../shared/refusal.ts';
import { FIRST_COMMIT_LIMIT_MS } from './git.ts';
import type { Jobs } from './survey.worker.ts';

/** The thread is a large part of an idle agent's memory. */
const IDLE_MS = 10_000;

/** Takes one call at a time. */
export class Surveyor {
  #worker: Worker | null = null;
  #idle: NodeJS.Timeout | undefined;

  async call<Name extends keyof Jobs>(name: Name, ...args: Parameters<Jobs[Name]>): Promise<ReturnType<Jobs[Name]>> {
    clearTimeout(this.#idle);
    const worker = (this.#worker ??= new Worker(
      new URL(`./survey.worker${extname(import.meta.url)}`, import.meta.url),
      { resourceLimits: { maxYoungGenerationSizeMb: 2 } },
    ));
    try {
      worker.postMessage([name, args]);
      const answer = await once(worker, 'message', { signal: AbortSignal.timeout(FIRST_COMMIT_LIMIT_MS) });
      this.#idle = setTimeout(() => void this.close(), IDLE_MS);
      return answer[0] as ReturnType<Jobs[Name]>;
    } catch (error) {
      await this.close();
      throw new RecoveryError('versioning-off', `The state paths could not be read: ${messageOf(error)}`);
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.#idle);
    const worker = this.#worker;
    this.#worker = null;
    await worker?.terminate();
  }
}
