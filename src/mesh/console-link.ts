/** A console's link, which finds out for itself when the fleet is behind routers. */
import type { Lane, Link, LinkEvents, Sample, Subscription } from './link.ts';
import { openLink } from './open-link.ts';
import type { MeshSettings } from './settings.ts';

/** How long gossip gets to bring a link to anyone but a router. */
const GOSSIP_MS = 500;
const LOOK_MS = { down: 100, up: 500 };

export function openConsoleLink(settings: MeshSettings, subscriptions: Subscription[], events: LinkEvents): Link {
  const open = (routers: boolean, heard: LinkEvents): Link => openLink({ ...settings, routers }, subscriptions, heard);
  const { routers, gateway, listen, multicast } = settings;
  // One that listens or scouts has been told to wait for peers of its own.
  const settled = routers || gateway.length > 0 || listen.length > 0 || multicast;
  return settled ? open(routers, events) : new RouterFinder(open, events);
}

/**
 * zenohd relays nothing between Zenoh peers, so a peer whose only neighbours are routers can stop no robot. Such a
 * link does not count as up, and if it stays that way it is opened again as a router, for good.
 */
class RouterFinder implements Link {
  up = false;
  #link: Link;
  #strandedAt: number | null = null;
  #retired: Promise<void> | null = null;
  readonly #open: (routers: boolean, events: LinkEvents) => Link;
  readonly #events: LinkEvents;
  #timer: NodeJS.Timeout | undefined;
  readonly #watches = new Set<{ start: () => () => void; end: () => void }>();

  constructor(open: (routers: boolean, events: LinkEvents) => Link, events: LinkEvents) {
    this.#open = open;
    this.#events = {
      onSample: (sample): void => events.onSample(sample),
      onConnectivity: (up): void => events.onConnectivity((this.up = up)),
      onFault: (error): void => events.onFault(error),
    };
    this.#link = open(false, {
      ...this.#events,
      onSample: (sample): void => {
        if (this.up) events.onSample(sample);
      },
      onConnectivity: (up): void => {
        if (!up || !this.#link.hasOnlyRouters?.()) this.#events.onConnectivity(up);
      },
    });
    this.#lookLater();
  }

  get wireId(): string | undefined {
    return this.#link.wireId;
  }

  isPeerOfRouter(): boolean {
    return this.#link.isPeerOfRouter?.() === true;
  }

  relax(relaxed: boolean): void {
    this.#link.relax?.(relaxed);
  }

  put(key: string, payload: string, lane?: Lane): void {
    this.#link.put(key, payload, lane);
  }

  watch(key: string, maxBytes: number, onSample: (sample: Sample) => void): () => void {
    const start = (): (() => void) => this.#link.watch(key, maxBytes, onSample);
    const watch = { start, end: start() };
    this.#watches.add(watch);
    return () => {
      this.#watches.delete(watch);
      watch.end();
    };
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    this.up = false;
    await Promise.all([this.#link.close(), this.#retired]);
  }

  #lookLater(): void {
    this.#timer = setTimeout(
      () => {
        this.#lookLater();
        try {
          this.#look(performance.now());
        } catch (error) {
          this.#events.onFault(error);
        }
      },
      LOOK_MS[this.up ? 'up' : 'down'],
    );
  }

  #look(now: number): void {
    const stranded = this.#link.hasOnlyRouters?.() === true;
    const up = this.#link.up && !stranded;
    this.#strandedAt = stranded ? (this.#strandedAt ?? now) : null;
    if (up !== this.up) this.#events.onConnectivity(up);
    if (this.#strandedAt === null || now - this.#strandedAt < GOSSIP_MS) return;
    const asPeer = this.#link;
    this.#link = this.#open(true, this.#events);
    clearTimeout(this.#timer);
    this.#retired = asPeer.close();
    for (const watch of this.#watches) watch.end = watch.start();
  }
}
