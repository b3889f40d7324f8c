/** Keeps one ledger in step with the others on the mesh. */
import type { Body } from '../messages.ts';
import { TokenBucket } from '../rate-limit.ts';
import type { HoldLedger } from './ledger.ts';
import { digestOf, holdEntrySchema, HOLDS_KEY, holdSenderSchema, PEERS_PER_MESSAGE, REPEAT_HOLDS_MS } from './wire.ts';
import type { HoldEntry, HoldSender } from './wire.ts';

export class HoldExchange {
  readonly #ledger: HoldLedger;
  readonly #sender: HoldSender;
  readonly #put: (key: string, payload: string) => void;
  readonly #answers = new TokenBucket(200, 50);
  #repeatedAt = -Infinity;

  constructor(ledger: HoldLedger, sender: HoldSender, put: (key: string, payload: string) => void) {
    this.#ledger = ledger;
    this.#sender = sender;
    this.#put = put;
  }

  /** Null for a message that is neither hold nor release. A hold that we know to be released is answered. */
  read(body: Body): { entry: HoldEntry; sender: HoldSender } | null {
    if (Array.isArray(body.peers) && body.peers.length > PEERS_PER_MESSAGE) return null;
    const entry = holdEntrySchema.safeParse(body).data;
    const sender = holdSenderSchema.safeParse(body).data;
    if (!entry || !sender) return null;
    for (const release of entry.type === 'hold' ? this.#ledger.releasesOf(digestOf(entry.hold)) : []) {
      if (release.sig !== null && !this.#answers.take()) this.send({ type: 'release', release });
    }
    return { entry, sender };
  }

  send(entry: HoldEntry): void {
    const rest = entry.type === 'hold' ? entry.peers.slice(PEERS_PER_MESSAGE) : [];
    const first = entry.type === 'hold' ? { ...entry, peers: entry.peers.slice(0, PEERS_PER_MESSAGE) } : entry;
    this.#put(HOLDS_KEY, JSON.stringify({ ...first, ...this.#sender }));
    if (entry.type === 'hold' && rest.length > 0) this.send({ ...entry, peers: rest });
  }

  /** Sends every open hold, unless that was done within `gapMs`. Returns whether it did. */
  repeat(now: number, gapMs = REPEAT_HOLDS_MS): boolean {
    if (now - this.#repeatedAt < gapMs) return false;
    this.#repeatedAt = now;
    for (const entry of this.#ledger.holdEntries()) this.send(entry);
    return true;
  }
}
