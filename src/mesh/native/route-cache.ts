import type { Session } from './session.ts';

/** Zenoh numbers a session's declarations in 16 bits and does not reuse a number, so none is ever taken back. */
const MAX_KEYS = 20_000;
const MAX_KEY_LENGTH = 200;

/**
 * Zenoh routes each message by comparing its key with the name of every peer that it knows, which at 1,000 peers costs
 * several times what we then do with the message. It remembers the route only for a key that the session has declared,
 * and a declaration goes no further than this process.
 */
export class RouteCache {
  readonly #session: Session;
  readonly #declared = new Set<string>();
  readonly #seenOnce = new Set<string>();
  #declaring = Promise.resolve();
  #closed = false;

  constructor(session: Session) {
    this.#session = session;
  }

  /** Declares a key when it comes a second time. A reply's never does. */
  note(key: string): void {
    if (this.#declared.has(key) || key.length > MAX_KEY_LENGTH) return;
    if (this.#seenOnce.delete(key)) this.declare(key);
    else if (this.#seenOnce.add(key).size > MAX_KEYS) this.#seenOnce.clear();
  }

  /** One at a time and off this thread, since each waits for Zenoh's routing lock. */
  declare(key: string): void {
    if (this.#declared.size >= MAX_KEYS) return;
    this.#declared.add(key);
    this.#declaring = this.#declaring.then(() => (this.#closed ? undefined : this.#session.declare(key)));
  }

  close(): Promise<void> {
    this.#closed = true;
    return this.#declaring;
  }
}
