/** Runs one piece of work soon, and once, however many ask for it meanwhile. */
export class Pacer {
  readonly #work: () => void;
  #due: { at: number; cancel: () => void } | null = null;

  constructor(work: () => void) {
    this.#work = work;
  }

  runWithin(delayMs: number): void {
    const at = performance.now() + delayMs;
    if (this.#due && this.#due.at <= at) return;
    this.cancel();
    const run = (): void => {
      this.#due = null;
      this.#work();
    };
    if (delayMs > 0) {
      const timer = setTimeout(run, Math.ceil(delayMs));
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
}
