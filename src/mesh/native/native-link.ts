import { WATCH_CAPACITY, type Lane, type Link, type LinkEvents, type Sample, type Subscription } from '../link.ts';
import { Inbox } from './inbox.ts';
import { RouteCache } from './route-cache.ts';
import { Session } from './session.ts';
import { Traffic } from './traffic.ts';
import { zenohC } from './zenoh-c.ts';

const WAKE_KEY = 'allstop/wake';
const CAPACITY = { lossless: 8192, latest: 2048, polled: 256 };
/** About half a slice's work. */
const COPIED_AHEAD = 75;
/** A flood is read in slices this long, so that a press never waits behind it. */
const SLICE_MS = 1;
/** Waking up costs an idle console more than reading does. */
const TELEMETRY_POLL_MS = { urgent: 20, relaxed: 100 };
/** On a busy link, waking a thread for each sample costs more than the samples do, so we look at a fixed pace. */
const BUSY_POLL_MS = 2;
const NEIGHBOUR_POLL_MS = { up: 250, down: 10, justOpened: 1 };
const JUST_OPENED_MS = 1000;
/** Clients of ours are not listed as neighbours, so traffic this recent also shows that the link is up. */
const TRAFFIC_PROVES_LINK_MS = 1200;
/** Closing a session does not wait for deliveries under way, which may still hold the inboxes' sending ends. */
const DELIVERY_SETTLE_MS = 5000;

export interface NativeLinkOptions {
  /** Zenoh's own configuration. */
  config: object;
  subscriptions: Subscription[];
  /** The caller calls `poll` itself. For a process with many links, since a link that waits holds a thread. */
  polled?: boolean;
}

/** A link through Eclipse's libzenohc. Zenoh reconnects and declares the subscriptions again by itself. */
export class NativeLink implements Link {
  readonly wireId: string;
  readonly #events: LinkEvents;
  readonly #session: Session;
  readonly #isPeer: boolean;
  readonly #routes: RouteCache;
  readonly #lossless: Inbox;
  readonly #latest: Inbox;
  readonly #traffic = new Traffic();
  readonly #watches = new Set<() => void>();
  readonly #openedAt = performance.now();
  #neighbours = new Set<string>();
  #heardAt = -Infinity;
  #up = false;
  #relaxed = false;
  #isWaiting = false;
  #closing: Promise<void> | null = null;
  #waiting: Promise<void> = Promise.resolve();
  #neighbourTimer: NodeJS.Timeout | undefined;
  #telemetryTimer: NodeJS.Timeout | undefined;

  /** Throws a `Refusal` if the session cannot be opened, having released whatever it had opened by then. */
  constructor(options: NativeLinkOptions, events: LinkEvents) {
    const zenoh = zenohC();
    this.#events = events;
    this.#isPeer = 'mode' in options.config && options.config.mode === 'peer';
    this.#session = new Session(zenoh, options.config);
    this.wireId = this.#session.wireId;
    this.#routes = new RouteCache(this.#session);
    this.#lossless = new Inbox(zenoh, true, CAPACITY[options.polled ? 'polled' : 'lossless']);
    this.#latest = new Inbox(zenoh, false, CAPACITY[options.polled ? 'polled' : 'latest']);
    try {
      for (const { key, delivery } of options.subscriptions) {
        this.#session.subscribe(key, delivery === 'lossless' ? this.#lossless : this.#latest, 'remote');
      }
      if (options.polled) return;
      this.#session.subscribe(WAKE_KEY, this.#lossless, 'local');
    } catch (error) {
      void this.#release();
      throw error;
    }
    // Node joins its threads at exit, so one left waiting for a sample would hang the process.
    process.on('exit', this.#wake);
    this.#waitForSample();
    this.#neighbourTimer = setTimeout(this.#watchNeighbours, 0);
    if (options.subscriptions.some(({ delivery }) => delivery === 'latest')) this.#awaitTelemetry();
  }

  get up(): boolean {
    return this.#up;
  }

  hasOnlyRouters(): boolean {
    if (this.#closing) return false;
    return this.#session.neighbours(['routersZid']).length > 0 && this.#session.neighbours(['peersZid']).length === 0;
  }

  isPeerOfRouter(): boolean {
    return this.#isPeer && !this.#closing && this.#session.neighbours(['routersZid']).length > 0;
  }

  put(key: string, payload: string, lane?: Lane): void {
    if (!this.#closing) this.#session.put(key, payload, 'remote', lane);
  }

  watch(key: string, maxBytes: number, onSample: (sample: Sample) => void): () => void {
    if (this.#closing) return () => undefined;
    const inbox = new Inbox(zenohC(), false, WATCH_CAPACITY, maxBytes);
    const unsubscribe = this.#session.subscribeForNow(key, inbox);
    const timer = setInterval(() => {
      for (let left = WATCH_CAPACITY; left > 0 && this.#watches.has(end); left--) {
        const sample = inbox.take();
        if (!sample) break;
        this.#guarded(() => onSample(sample));
      }
    }, TELEMETRY_POLL_MS.urgent);
    const end = (): void => {
      if (!this.#watches.delete(end)) return;
      clearInterval(timer);
      unsubscribe();
      inbox.closeReceiver();
      setTimeout(() => inbox.closeSender(), DELIVERY_SETTLE_MS).unref();
    };
    this.#watches.add(end);
    return end;
  }

  relax(relaxed: boolean): void {
    const hurried = this.#relaxed && !relaxed;
    this.#relaxed = relaxed;
    if (!hurried || !this.#telemetryTimer) return;
    clearTimeout(this.#telemetryTimer);
    this.#telemetryTimer = undefined;
    setImmediate(this.#readTelemetry);
  }

  /** For a hub, which relays messages that it never reads. */
  expectOften(key: string): void {
    this.#routes.declare(key);
  }

  /** Returns whether anything had come. */
  poll(): boolean {
    const heardAt = this.#heardAt;
    // Reading beside a thread that waits would have both write to one sample, and crash the process.
    if (!this.#isWaiting) this.#drain(this.#lossless);
    return this.#heardAt !== heardAt;
  }

  close(): Promise<void> {
    if (this.#closing) return this.#closing;
    clearTimeout(this.#neighbourTimer);
    clearTimeout(this.#telemetryTimer);
    for (const end of this.#watches) end();
    process.off('exit', this.#wake);
    this.#up = false;
    this.#wake();
    return (this.#closing = this.#waiting.then(() => this.#release()));
  }

  async #release(): Promise<void> {
    const inboxes = [this.#lossless, this.#latest];
    for (const inbox of inboxes) inbox.closeReceiver();
    await this.#routes.close();
    await this.#session.close();
    setTimeout(() => {
      for (const inbox of inboxes) inbox.closeSender();
    }, DELIVERY_SETTLE_MS).unref();
  }

  readonly #wake = (): void => {
    if (!this.#isWaiting) return;
    // A put into a full inbox would wait for ever for this very thread to read it.
    this.#lossless.discard();
    this.#session.put(WAKE_KEY, '', 'local');
  };

  #waitForSample(): void {
    this.#isWaiting = true;
    this.#waiting = new Promise((resolve) => {
      this.#lossless.next((sample) => {
        this.#isWaiting = false;
        resolve();
        if (sample) this.#deliver(sample);
        this.#readLossless();
      });
    });
  }

  readonly #readLossless = (): void => {
    const emptied = this.#drain(this.#lossless);
    if (this.#closing) return;
    if (!emptied) {
      this.#lossless.copyAhead(COPIED_AHEAD);
      setImmediate(this.#readLossless);
    } else if (this.#traffic.isBusy(performance.now())) setTimeout(this.#readLossless, BUSY_POLL_MS);
    else this.#waitForSample();
  };

  readonly #readTelemetry = (): void => {
    this.#telemetryTimer = undefined;
    const emptied = this.#drain(this.#latest);
    if (this.#closing) return;
    if (emptied) this.#awaitTelemetry();
    else setImmediate(this.#readTelemetry);
  };

  #awaitTelemetry(): void {
    const relaxed = this.#relaxed && !this.#traffic.isBusy(performance.now());
    this.#telemetryTimer = setTimeout(this.#readTelemetry, TELEMETRY_POLL_MS[relaxed ? 'relaxed' : 'urgent']);
  }

  /** Returns whether it emptied the inbox within one slice. */
  #drain(inbox: Inbox): boolean {
    let deadline: number | undefined;
    while (!this.#closing) {
      const sample = inbox.take();
      if (!sample) break;
      this.#deliver(sample);
      if (this.#heardAt > (deadline ??= this.#heardAt + SLICE_MS)) return false;
    }
    return true;
  }

  #deliver(sample: Sample): void {
    if (this.#closing) return;
    this.#heardAt = performance.now();
    this.#traffic.count(this.#heardAt);
    if (this.#traffic.isBusy(this.#heardAt)) this.#routes.note(sample.key);
    if (!this.#up) this.#report(true);
    this.#guarded(() => this.#events.onSample(sample));
  }

  readonly #watchNeighbours = (): void => {
    const now = performance.now();
    const neighbours = this.#session.neighbours();
    const gained = neighbours.some((id) => !this.#neighbours.has(id));
    const isBehind = neighbours.length === 0 && this.#neighbours.size > 0 && !this.#readLastWords();
    if (this.#closing) return;
    if (isBehind) {
      this.#neighbourTimer = setTimeout(this.#watchNeighbours, 0);
      return;
    }
    this.#neighbours = new Set(neighbours);
    const up = neighbours.length > 0 || now - this.#heardAt < TRAFFIC_PROVES_LINK_MS;
    const pace = now - this.#openedAt < JUST_OPENED_MS ? 'justOpened' : up ? 'up' : 'down';
    this.#neighbourTimer = setTimeout(this.#watchNeighbours, NEIGHBOUR_POLL_MS[pace]);
    if (gained || up !== this.#up) this.#report(up);
  };

  /** Returns whether all is read. Read after the link is down, it would pass for proof that the link is back. */
  #readLastWords(): boolean {
    const read = (this.#isWaiting || this.#drain(this.#lossless)) && this.#drain(this.#latest);
    if (read) this.#heardAt = -Infinity;
    return read;
  }

  #report(up: boolean): void {
    this.#up = up;
    this.#guarded(() => this.#events.onConnectivity(up));
  }

  #guarded(tell: () => void): void {
    try {
      tell();
    } catch (error) {
      this.#events.onFault(error);
    }
  }
}
