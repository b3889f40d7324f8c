import { WATCH_CAPACITY } from '../link.ts';
import type { Arrival, News } from './messages.ts';

/** From each queue, so that the other thread deals with a batch in a few milliseconds. */
const BATCH = 64;
const LATEST_CAPACITY = 8192;
export const MAX_QUEUE_BYTES = 32 << 20;
const BYTES_PER_ENTRY = 256;

const sizeOf = (news: News): number =>
  BYTES_PER_ENTRY + (news.kind === 'sample' ? news.key.length + (news.payload?.length ?? 0) : 0);

/** A set, since it keeps its order and gives up its oldest entry without moving the rest. */
class Queue {
  readonly entries = new Set<News>();
  bytes = 0;

  add(news: News): void {
    this.entries.add(news);
    this.bytes += sizeOf(news);
  }

  take(count: number): News[] {
    const taken: News[] = [];
    for (const news of this.entries) {
      if (taken.length === count) break;
      taken.push(news);
      this.entries.delete(news);
      this.bytes -= sizeOf(news);
    }
    return taken;
  }
}

/** Holds news until the link's own thread asks for it, so that a thread which falls behind does not pile it up. */
export class Backlog {
  readonly #send: (batch: News[]) => void;
  readonly #lossless = new Queue();
  /** By watch, and under `undefined` for the link's own telemetry. */
  readonly #latest = new Map<number | undefined, Queue>();
  #allowed = true;

  constructor(send: (batch: News[]) => void) {
    this.#send = send;
  }

  /** Nothing lossless is dropped, so when this is true the link must stop listening, and say so. */
  get isFull(): boolean {
    return this.#lossless.bytes > MAX_QUEUE_BYTES;
  }

  add(news: News): void {
    // Telemetry from before a break must not be taken for the first that follows it.
    if (news.kind === 'down') this.#latest.clear();
    this.#lossless.add(news);
    this.#flush();
  }

  addLatest(arrival: Arrival): void {
    const queue = this.#latest.get(arrival.watch) ?? new Queue();
    this.#latest.set(arrival.watch, queue);
    const capacity = arrival.watch === undefined ? LATEST_CAPACITY : WATCH_CAPACITY;
    if (queue.entries.size >= capacity || queue.bytes > MAX_QUEUE_BYTES) queue.take(Math.ceil(queue.entries.size / 4));
    queue.add(arrival);
    this.#flush();
  }

  allowNext(): void {
    this.#allowed = true;
    this.#flush();
  }

  #flush(): void {
    if (!this.#allowed) return;
    const batch = this.#lossless.take(BATCH);
    for (const [watch, queue] of this.#latest) {
      batch.push(...queue.take(BATCH));
      if (queue.entries.size === 0) this.#latest.delete(watch);
    }
    if (batch.length === 0) return;
    this.#allowed = false;
    this.#send(batch);
  }
}
