import { extname } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Lane, Link, LinkEvents, Sample } from '../link.ts';
import type { News, Order, Terms } from './messages.ts';

const RESTART_MS = 500;
/** Time for what was put last to reach the gateway. A frozen one is not waited for. */
const CLOSE_MS = 500;

/**
 * A link through Zenoh's remote-api plugin. zenoh-ts runs on a thread of its own: it wants a global `WebSocket`, prints
 * to standard output and leaves timers running, and there a flood is decoded without delaying a press.
 */
export class GatewayLink implements Link {
  readonly wireId = undefined;
  up = false;
  problem = 'The gateway has not answered yet.';
  readonly #terms: Terms;
  readonly #events: LinkEvents;
  readonly #watches = new Map<number, { order: Order; onSample: (sample: Sample) => void }>();
  #watchesMade = 0;
  #thread: Worker | null = null;
  #restart: NodeJS.Timeout | undefined;
  #closing: Promise<void> | null = null;

  constructor(terms: Terms, events: LinkEvents) {
    this.#terms = terms;
    this.#events = events;
    this.#start();
  }

  /** Nothing is kept while the link is down: a resume must never arrive long after it was sent. */
  put(key: string, payload: string, lane: Lane = 'urgent'): void {
    if (this.up) this.#order({ kind: 'put', key, payload, lane });
  }

  watch(key: string, maxBytes: number, onSample: (sample: Sample) => void): () => void {
    const watch = ++this.#watchesMade;
    const order = { kind: 'watch', watch, key, maxBytes } as const;
    this.#watches.set(watch, { order, onSample });
    this.#order(order);
    return () => {
      if (this.#watches.delete(watch)) this.#order({ kind: 'unwatch', watch });
    };
  }

  close(): Promise<void> {
    clearTimeout(this.#restart);
    this.up = false;
    this.#order({ kind: 'close' });
    return (this.#closing ??= ended(this.#thread));
  }

  #start(): void {
    const url = new URL(`./gateway.worker${extname(import.meta.url)}`, import.meta.url);
    const thread = new Worker(url, { workerData: this.#terms, execArgv: [], stdout: true, stderr: true });
    this.#thread = thread;
    for (const chatter of [thread.stdout, thread.stderr]) chatter.resume();
    thread.on('message', (batch: News[]) => {
      for (const news of batch) this.#take(news);
      // Not at once, so that timers and a press get their turn between the batches of a flood.
      setImmediate(() => thread.postMessage({ kind: 'next' } satisfies Order));
    });
    thread.on('error', (error) => this.#take({ kind: 'fault', error }));
    thread.on('exit', () => {
      this.#thread = null;
      if (this.#closing) return;
      this.#restart = setTimeout(() => this.#start(), RESTART_MS);
      this.#take({ kind: 'down', problem: 'The gateway link failed, and is starting again.' });
    });
    for (const { order } of this.#watches.values()) this.#order(order);
  }

  #order(order: Order): void {
    if (!this.#closing) this.#thread?.postMessage(order);
  }

  #take(news: News): void {
    if (this.#closing) return;
    try {
      if (news.kind === 'fault') this.#events.onFault(news.error);
      else if (news.kind === 'sample') {
        const { key, payload: bytes, watch } = news;
        const payload = bytes && Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
        const receiver = watch === undefined ? this.#events : this.#watches.get(watch);
        receiver?.onSample({ key, payload, wireId: undefined });
      } else {
        const wasUp = this.up;
        this.up = news.kind === 'up';
        this.problem = news.kind === 'down' ? news.problem : '';
        if (this.up || wasUp) this.#events.onConnectivity(this.up);
      }
    } catch (error) {
      this.#events.onFault(error);
    }
  }
}

async function ended(thread: Worker | null): Promise<void> {
  if (!thread) return;
  const timer = setTimeout(() => void thread.terminate(), CLOSE_MS);
  await new Promise((resolve) => thread.once('exit', resolve));
  clearTimeout(timer);
}
