/** A signature shows who made a status, and not when. One that repeats a number just made up was made since. */
import { newHexId } from '../../mesh/ids.ts';
import { TokenBucket } from '../../mesh/rate-limit.ts';
import { requestKey } from '../../mesh/recovery/wire.ts';

const RENEW_MS = 2000;
const GOOD_FOR_MS = 2 * RENEW_MS;

export class Challenger {
  readonly #put: (key: string, payload: string) => void;
  readonly #perPeer = new TokenBucket(4, 4);
  /** The last two, newest first. One serves every agent, since each signs its own name beside it. */
  #issued: { challenge: string; at: number }[] = [];

  constructor(put: (key: string, payload: string) => void) {
    this.#put = put;
  }

  challenge(peer: string): void {
    if (this.#perPeer.take(peer)) return;
    let [latest] = this.#issued;
    if (!latest || performance.now() - latest.at > RENEW_MS) {
      latest = { challenge: newHexId(), at: performance.now() };
      this.#issued = [latest, ...this.#issued.slice(0, 1)];
    }
    this.#put(requestKey(peer), JSON.stringify({ challenge: latest.challenge }));
  }

  isAnsweredBy(echoes: string[]): boolean {
    return this.#issued.some(({ challenge, at }) => performance.now() - at < GOOD_FOR_MS && echoes.includes(challenge));
  }
}
