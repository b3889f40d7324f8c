/** What passes between a gateway link and its thread. */
import type { Lane, Subscription } from '../link.ts';
import type { Tls } from '../tls.ts';

export interface Terms {
  urls: string[];
  namespace: string;
  tls: Tls['paths'] | null;
  subscriptions: Subscription[];
}

export type Order =
  | { kind: 'put'; key: string; payload: string; lane: Lane }
  | { kind: 'watch'; watch: number; key: string; maxBytes: number }
  | { kind: 'unwatch'; watch: number }
  /** The last batch has been dealt with, so the next may come. */
  | { kind: 'next' }
  | { kind: 'close' };

export interface Arrival {
  kind: 'sample';
  key: string;
  payload: Uint8Array | null;
  /** Absent for one of the link's own subscriptions. */
  watch?: number;
}

export type News =
  | Arrival
  /** Sent again whenever the gateway gains a neighbour. */
  | { kind: 'up' }
  | { kind: 'down'; problem: string }
  | { kind: 'fault'; error: unknown };
