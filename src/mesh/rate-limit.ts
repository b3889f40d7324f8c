/** Every rate limit in Allstop. Time is monotonic and keys are bounded. Stops never pass through one. */
import { LRUCache } from 'lru-cache';

const MAX_KEYS = 2000;
const MAX_KEY_LENGTH = 256;

export interface RateRefusal {
  retryAfterS: number;
  message: string;
}

export function rateRefusal(waitMs: number): RateRefusal {
  const retryAfterS = Math.max(1, Math.ceil(waitMs / 1000));
  return { retryAfterS, message: `rate limited; retry in ${retryAfterS} s` };
}

type Clock = () => number;
const monotonic: Clock = () => performance.now();

function requirePositive(settings: Record<string, number>): void {
  for (const [name, value] of Object.entries(settings)) {
    if (!(value > 0 && Number.isFinite(value))) throw new RangeError(`A rate limit's ${name} must be above zero`);
  }
}

abstract class Limiter<State extends object> {
  protected readonly now: Clock;
  readonly #states = new LRUCache<string, State>({ max: MAX_KEYS });

  constructor(now: Clock) {
    this.now = now;
  }

  get trackedKeys(): number {
    return this.#states.size;
  }

  forget(key = ''): void {
    this.#states.delete(key.slice(0, MAX_KEY_LENGTH));
  }

  /** Looking changes nothing, not even which key is evicted next. */
  protected look(key: string): State {
    return this.#states.peek(key.slice(0, MAX_KEY_LENGTH)) ?? this.fresh();
  }

  /** A refused request is a use too, so that a throttled caller is not the first to be forgotten. */
  protected use(key: string): State {
    const state = this.look(key);
    this.#states.set(key.slice(0, MAX_KEY_LENGTH), state);
    return state;
  }

  protected abstract fresh(): State;
}

/** At most `limit` requests in any `windowMs`. */
export class MovingWindow extends Limiter<number[]> {
  readonly #limit: number;
  readonly #windowMs: number;

  constructor(limit: number, windowMs: number, now = monotonic) {
    super(now);
    requirePositive({ limit, windowMs });
    this.#limit = limit;
    this.#windowMs = windowMs;
  }

  check(key = ''): RateRefusal | null {
    const oldest = this.look(key).at(-this.#limit);
    const waitMs = oldest === undefined ? 0 : oldest + this.#windowMs - this.now();
    return waitMs > 0 ? rateRefusal(waitMs) : null;
  }

  take(key = ''): RateRefusal | null {
    const hits = this.use(key);
    const refusal = this.check(key);
    if (!refusal && hits.push(this.now()) > this.#limit) hits.shift();
    return refusal;
  }

  protected fresh(): number[] {
    return [];
  }
}

/** Starts full, refills steadily, and charges only what it admits. */
export class TokenBucket extends Limiter<{ tokens: number; at: number }> {
  readonly #capacity: number;
  readonly #perMs: number;

  constructor(capacity: number, refillPerSecond: number, now = monotonic) {
    super(now);
    requirePositive({ capacity, refillPerSecond });
    this.#capacity = capacity;
    this.#perMs = refillPerSecond / 1000;
  }

  level(key = ''): number {
    const { tokens, at } = this.look(key);
    return Math.min(this.#capacity, tokens + (this.now() - at) * this.#perMs);
  }

  check(key = '', cost = 1): RateRefusal | null {
    if (!(cost > 0 && cost <= this.#capacity)) throw new RangeError("A cost must lie within its bucket's capacity");
    const missing = cost - this.level(key);
    return missing > 0 ? rateRefusal(missing / this.#perMs) : null;
  }

  take(key = '', cost = 1): RateRefusal | null {
    const refusal = this.check(key, cost);
    const bucket = this.use(key);
    if (!refusal) Object.assign(bucket, { tokens: this.level(key) - cost, at: this.now() });
    return refusal;
  }

  protected fresh(): { tokens: number; at: number } {
    return { tokens: this.#capacity, at: this.now() };
  }
}

/**
 * For callers who choose their own names. A stream of new names would evict a throttled one and never be throttled
 * itself, so all of them also share one budget.
 */
export class StrangerLimit {
  readonly #each: TokenBucket;
  readonly #all: TokenBucket;

  constructor(each: TokenBucket, all: TokenBucket) {
    this.#each = each;
    this.#all = all;
  }

  take(name: string): RateRefusal | null {
    return this.#all.check() ?? this.#each.take(name) ?? this.#all.take();
  }
}
