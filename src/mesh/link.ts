/** One connection to a Zenoh mesh. Everything above this interface is the same on any kind of link. */

/**
 * The Zenoh id stamped on a sample: its hex form, `null` if it carried none, or `undefined` on a link that cannot
 * show it. Any publisher can stamp any id, so it is evidence and never proof.
 */
export type WireId = string | null | undefined;

export interface Sample {
  key: string;
  /** Null when the payload was over the subscription's size limit and was not read. */
  payload: Buffer | null;
  wireId: WireId;
}

export interface Subscription {
  key: string;
  /** A `lossless` subscription misses nothing; a `latest` one drops its oldest samples when we fall behind. */
  delivery: 'lossless' | 'latest';
}

export interface LinkEvents {
  onSample(sample: Sample): void;
  /** Called when the link comes up or goes down, and, with `up` true, whenever a new neighbour connects. */
  onConnectivity(up: boolean): void;
  /** A handler above threw. That is a bug of ours, so it is reported, and the link carries on. */
  onFault(error: unknown): void;
}

/** Each lane has its own queue, so that no amount of `bulk` traffic can crowd out a stop. The default is `urgent`. */
export type Lane = 'urgent' | 'bulk';

export interface Link {
  /** The id stamped on what we publish, or `undefined` on a link that cannot stamp one. */
  readonly wireId: string | undefined;
  readonly up: boolean;
  /** Why it is down, as a sentence, on a link that knows. */
  readonly problem?: string;
  /** Whether it has neighbours and all are Zenoh routers, on a link that knows. */
  hasOnlyRouters?(): boolean;
  /** Whether it is a Zenoh peer linked to a router, which does not relay that router's other peers to it. */
  isPeerOfRouter?(): boolean;
  /** While nothing waits on telemetry, a link that polls for it may do so less often. */
  relax?(relaxed: boolean): void;
  /** Hands the payload to the network before returning, and never waits for a slow receiver. */
  put(key: string, payload: string, lane?: Lane): void;
  /**
   * Subscribes until the returned function is called, across reconnections. Delivery is `latest`, with room for only a
   * few samples. They go to `onSample` alone, and one over `maxBytes` comes with a null payload.
   */
  watch(key: string, maxBytes: number, onSample: (sample: Sample) => void): () => void;
  close(): Promise<void>;
}

/** No message that the console reads comes near this; the largest, a signed presence, is under 8 KiB. */
export const MAX_PAYLOAD_BYTES = 256 * 1024;
/** How many samples a `watch` keeps while we are behind. */
export const WATCH_CAPACITY = 4;
