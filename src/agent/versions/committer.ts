/** Saves a version at intervals, and knows whether that is working. */
import { messageOf, Refusal } from '../../shared/refusal.ts';
import type { Versions } from './versions.ts';

export const DEFAULT_INTERVAL_MS = 300_000;
/** After a failure, so that "versioning off" clears soon after its cause does. */
const RETRY_MS = 30_000;

export interface CommitterEvents {
  onFailure(reason: string): void;
  onFault(error: unknown): void;
}

export class Committer {
  /** Why versioning is off. It is on only once a round has been seen to work. */
  off: string | null = 'The first version is still being made.';
  readonly #versions: Versions;
  readonly #intervalMs: number;
  readonly #events: CommitterEvents;
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(versions: Versions, intervalMs: number, events: CommitterEvents) {
    this.#versions = versions;
    this.#intervalMs = intervalMs;
    this.#events = events;
  }

  /** Never rejects. Each round arranges the next. */
  async round(): Promise<void> {
    try {
      await this.#versions.save();
      this.off = null;
      if (!this.#closed) await this.#versions.pack();
    } catch (error) {
      this.off = messageOf(error).slice(0, 1000);
      this.#events.onFailure(this.off);
      if (!(error instanceof Refusal)) this.#events.onFault(error);
    }
    clearTimeout(this.#timer);
    if (this.#closed) return;
    const waitMs = this.off === null ? this.#intervalMs : Math.min(this.#intervalMs, RETRY_MS);
    this.#timer = setTimeout(() => void this.round(), waitMs);
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }
}
