import type { Limits } from '../../mesh/settings.ts';

/** Peers keep one rate timer for each of these, and drop in silence whatever comes before it has run out. */
export type Lane = 'broadcast' | 'direct' | 'safety';

/** Most urgent first. A lane holds at most one waiting send of each kind. */
const ORDER = ['stop', 'lock', 'resume', 'hold', 'lock-probe', 'status-probe'] as const;
export type SendKind = (typeof ORDER)[number];

/** Messages bunch up on their way, so we leave more than the filter asks for. */
const GAP_MARGIN = { share: 0.1, leastMs: 10 };

interface LaneState {
  gapMs: number;
  openAt: number;
  waiting: Map<SendKind, () => void>;
  timer: NodeJS.Timeout | null;
}

/** Owns every send on the rate-filtered keys, so that we never crowd out our own stop. */
export class Scheduler {
  readonly #lanes: Record<Lane, LaneState>;
  readonly #onFault: (error: unknown) => void;

  constructor({ commandHz, safetyHz }: Limits, onFault: (error: unknown) => void) {
    const lane = (hz: number): LaneState => ({
      gapMs: 1000 / hz + Math.max(GAP_MARGIN.leastMs, (1000 / hz) * GAP_MARGIN.share),
      openAt: -Infinity,
      waiting: new Map(),
      timer: null,
    });
    this.#lanes = { broadcast: lane(commandHz), direct: lane(commandHz), safety: lane(safetyHz) };
    this.#onFault = onFault;
  }

  /**
   * Sends whether or not the lane is open, and says if it was. An early message costs nothing: a filter that drops it
   * does not restart its timer.
   */
  force(name: Lane, send: () => void): boolean {
    const lane = this.#lanes[name];
    const now = performance.now();
    const wasOpen = now >= lane.openAt;
    lane.openAt = now + lane.gapMs;
    send();
    return wasOpen;
  }

  /** Sends now if the lane is open and nothing more urgent waits, and otherwise as soon as that is so. */
  request(name: Lane, kind: SendKind, send: () => void): void {
    this.#lanes[name].waiting.set(kind, send);
    this.#advance(name);
  }

  cancel(name: Lane, kind: SendKind): void {
    this.#lanes[name].waiting.delete(kind);
  }

  isWaiting(name: Lane, kind: SendKind): boolean {
    return this.#lanes[name].waiting.has(kind);
  }

  /** Nothing is kept for a link that is down: what is still needed when it returns is decided then. */
  clear(): void {
    for (const lane of Object.values(this.#lanes)) {
      lane.waiting.clear();
      if (lane.timer) clearTimeout(lane.timer);
      lane.timer = null;
    }
  }

  #advance(name: Lane): void {
    const lane = this.#lanes[name];
    const kind = ORDER.find((candidate) => lane.waiting.has(candidate));
    const send = kind && lane.waiting.get(kind);
    if (!kind || !send) return;
    const waitMs = lane.openAt - performance.now();
    if (waitMs > 0) {
      lane.timer ??= setTimeout(() => {
        lane.timer = null;
        this.#advance(name);
      }, Math.ceil(waitMs));
      return;
    }
    lane.waiting.delete(kind);
    try {
      this.force(name, send);
    } catch (error) {
      this.#onFault(error);
    }
    this.#advance(name);
  }
}
