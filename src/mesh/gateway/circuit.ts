/**
 * One spell of contact with one gateway. The plugin has no priorities on a socket, so telemetry and each watch get a
 * socket of their own, where they cannot hold up a stop, and where a backlog is shed by opening another.
 */
import { CongestionControl, Locality, Priority, type Sample } from '@eclipse-zenoh/zenoh-ts';
import { MAX_PAYLOAD_BYTES, type Lane, type Subscription } from '../link.ts';
import type { Backlog } from './backlog.ts';
import { Connection, type Plan } from './connection.ts';
import type { Arrival, Order, Terms } from './messages.ts';
import { withNamespace, withoutNamespace } from './namespace.ts';

/** The most bulk that is on its way at once, and so the most that a stop can find in front of it. */
const BULK_WINDOW_BYTES = 32 << 10;
const MAX_WAITING_BULK_BYTES = 8 << 20;
const REOPEN_WATCH_MS = 500;

export type Watch = Extract<Order, { kind: 'watch' }>;

export interface CircuitEvents {
  /** The gateway has a neighbour, and every subscription is in place. */
  onOpen(): void;
  onEnd(why: string): void;
}

export class Circuit {
  readonly #url: string;
  readonly #terms: Terms;
  readonly #backlog: Backlog;
  readonly #events: CircuitEvents;
  readonly #control: Connection;
  readonly #watches = new Map<number, Connection>();
  readonly #bulk: { key: string; payload: string }[] = [];
  #telemetry: Connection | undefined;
  #neighbours = new Set<string>();
  #state: 'opening' | 'open' | 'closed' = 'opening';
  #bulkBytes = 0;
  #sendingBulk: Promise<void> | null = null;

  constructor(url: string, terms: Terms, backlog: Backlog, events: CircuitEvents) {
    this.#url = url;
    this.#terms = terms;
    this.#backlog = backlog;
    this.#events = events;
    this.#control = this.#connect(this.#keysFor('lossless'), {
      onSample: (sample) => {
        if (this.#state !== 'open') return;
        if (backlog.isFull) this.#end('it sends messages faster than they can be read');
        else backlog.add(this.#arrivalOf(sample, MAX_PAYLOAD_BYTES));
      },
      onNeighbours: (ids) => this.#takeNeighbours(ids),
      onEnd: (why) => this.#end(why),
    });
    // Without its telemetry, a robot that is moving would pass for one that has none to give.
    void Promise.all([this.#control.opened, this.#openTelemetry()]).then(() => {
      if (this.#state === 'closed') return;
      this.#state = 'open';
      events.onOpen();
    });
  }

  put(key: string, payload: string, lane: Lane): void {
    if (lane === 'urgent') this.#send(key, payload, lane);
    else if (this.#bulkBytes < MAX_WAITING_BULK_BYTES) {
      this.#bulk.push({ key, payload });
      this.#bulkBytes += key.length + payload.length;
      this.#sendingBulk ??= this.#sendBulk();
    }
  }

  watch(order: Watch): void {
    const { watch, key, maxBytes } = order;
    const connection = this.#connect([key], {
      onSample: (sample) => this.#backlog.addLatest({ ...this.#arrivalOf(sample, maxBytes), watch }),
      onEnd: () => setTimeout(() => this.#watches.has(watch) && this.watch(order), REOPEN_WATCH_MS),
    });
    this.#watches.set(watch, connection);
  }

  unwatch(watch: number): void {
    this.#watches.get(watch)?.close();
    this.#watches.delete(watch);
  }

  /** Resolves once the gateway has taken everything that was put. */
  async flush(): Promise<void> {
    await this.#sendingBulk;
    await this.#control.roundTrip();
  }

  close(): void {
    this.#state = 'closed';
    this.#control.close();
    this.#telemetry?.close();
    for (const watch of this.#watches.keys()) this.unwatch(watch);
  }

  #end(why: string): void {
    if (this.#state === 'closed') return;
    this.close();
    this.#events.onEnd(why);
  }

  async #openTelemetry(): Promise<void> {
    const keys = this.#keysFor('latest');
    if (keys.length === 0) return;
    let opened = false;
    this.#telemetry = this.#connect(keys, {
      onSample: (sample) => {
        if (this.#state === 'open') this.#backlog.addLatest(this.#arrivalOf(sample, MAX_PAYLOAD_BYTES));
      },
      onEnd: (why) => (opened ? void this.#openTelemetry() : this.#end(why)),
    });
    await this.#telemetry.opened;
    opened = true;
  }

  #takeNeighbours(ids: string[]): void {
    const gained = ids.some((id) => !this.#neighbours.has(id));
    this.#neighbours = new Set(ids);
    if (ids.length === 0) this.#end('it answers, but is connected to no Zenoh router or peer');
    else if (gained && this.#state === 'open') this.#backlog.add({ kind: 'up' });
  }

  async #sendBulk(): Promise<void> {
    do {
      for (let room = BULK_WINDOW_BYTES; room > 0;) {
        const next = this.#bulk.shift();
        if (!next) break;
        const size = next.key.length + next.payload.length;
        room -= size;
        this.#bulkBytes -= size;
        this.#send(next.key, next.payload, 'bulk');
      }
      await this.#control.roundTrip();
    } while (this.#bulk.length > 0);
    this.#sendingBulk = null;
  }

  #send(key: string, payload: string, lane: Lane): void {
    this.#control.session
      ?.put(withNamespace(this.#terms.namespace, key), payload, {
        priority: lane === 'urgent' ? Priority.REAL_TIME : Priority.DATA,
        express: lane === 'urgent',
        // Blocking would let one frozen peer hold up the stop for all the others; repeats make up for a drop.
        congestionControl: CongestionControl.DROP,
        allowedDestination: Locality.REMOTE,
      })
      .catch((error: unknown) => this.#backlog.add({ kind: 'fault', error }));
  }

  #keysFor(wanted: Subscription['delivery']): string[] {
    return this.#terms.subscriptions.filter(({ delivery }) => delivery === wanted).map(({ key }) => key);
  }

  #connect(keys: string[], handlers: Omit<Plan, 'url' | 'tls' | 'keys'>): Connection {
    const { namespace, tls } = this.#terms;
    return new Connection({ url: this.#url, tls, keys: keys.map((key) => withNamespace(namespace, key)), ...handlers });
  }

  #arrivalOf(sample: Sample, maxBytes: number): Arrival {
    const bytes = sample.payload().toBytes();
    const key = withoutNamespace(this.#terms.namespace, sample.keyexpr().toString());
    return { kind: 'sample', key, payload: bytes.length > maxBytes ? null : bytes };
  }
}
