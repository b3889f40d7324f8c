/** Work that takes long is followed by a rest this many times as long, in which the messages that ask for it are read. */
const REST = { times: 4, mostMs: 50 };

/** Runs one piece of work soon, and once, however many ask for it meanwhile. */
export class Pacer {
  readonly #work: () => void;
  #due: { at: number; cancel: () => void } | null = null;
  #restUntil = -Infinity;

  constructor(work: () => void) {
    this.#work = work;
  }

  runWithin(delayMs: number): void {
    const now = performance.now();
    const at = Math.max(now + delayMs, this.#restUntil);
    if (this.#due && this.#due.at <= at) return;
    this.cancel();
    const run = (): void => {
      this.#due = null;
      const startedAt = performance.now();
      this.#work();
      this.#rest(startedAt);
    };
    if (at > now) {
      const timer = setTimeout(run, Math.ceil(at - now));
      this.#due = { at, cancel: (): void => clearTimeout(timer) };
    } else {
      const immediate = setImmediate(run);
      this.#due = { at, cancel: (): void => clearImmediate(immediate) };
    }
  }

  cancel(): void {
    this.#due?.cancel();
    this.#due = null;
  }

  #rest(startedAt: number): void {
    const now = performance.now();
    // A timer cannot wait for less than a millisecond.
    if (now - startedAt < 1) return;
    this.#restUntil = now + Math.min(REST.mostMs, (now - startedAt) * REST.times);
    if (!this.#due || this.#due.at >= this.#restUntil) return;
    this.cancel();
    this.runWithin(0);
  }
}
