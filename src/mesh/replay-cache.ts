import { LRUCache } from 'lru-cache';

interface Entry<Value> {
  issuer: string;
  value: Value;
  expiresAt: number;
}

/** What has been seen lately and from whom. No issuer may fill more than a quarter of it. */
export class ReplayCache<Value> {
  readonly #entries: LRUCache<string | number, Entry<Value>>;
  readonly #countByIssuer = new Map<string, number>();
  readonly #issuerCap: number;
  readonly #lifetimeMs: number;

  constructor(capacity: number, lifetimeMs: number) {
    this.#issuerCap = Math.max(1, Math.floor(capacity / 4));
    this.#lifetimeMs = lifetimeMs;
    this.#entries = new LRUCache({
      max: capacity,
      dispose: ({ issuer }): void => {
        const count = (this.#countByIssuer.get(issuer) ?? 1) - 1;
        if (count > 0) this.#countByIssuer.set(issuer, count);
        else this.#countByIssuer.delete(issuer);
      },
    });
  }

  get size(): number {
    return this.#entries.size;
  }

  /** Reading does not renew an entry, so entries leave in the order they came. */
  get(key: string | number): Value | undefined {
    const entry = this.#entries.peek(key);
    return entry && entry.expiresAt > performance.now() ? entry.value : undefined;
  }

  /** Returns false, and keeps nothing, if the issuer already holds its share. */
  add(key: string | number, issuer: string, value: Value): boolean {
    const now = performance.now();
    while ((this.#oldest()?.expiresAt ?? Infinity) <= now) this.#entries.pop();
    const count = this.#countByIssuer.get(issuer) ?? 0;
    if (count >= this.#issuerCap) return false;
    this.#countByIssuer.set(issuer, count + 1);
    this.#entries.set(key, { issuer, value, expiresAt: now + this.#lifetimeMs });
    return true;
  }

  #oldest(): Entry<Value> | undefined {
    return this.#entries.rvalues().next().value as Entry<Value> | undefined;
  }
}
