const BUSY = { samples: 100, inMs: 100 };

/** Tells a link that carries over 1,000 samples a second from one that does not. */
export class Traffic {
  #counted = 0;
  #countedFrom = -Infinity;
  #busyUntil = -Infinity;

  count(now: number): void {
    if (++this.#counted < BUSY.samples) return;
    if (now - this.#countedFrom < BUSY.inMs) this.#busyUntil = now + BUSY.inMs;
    this.#counted = 0;
    this.#countedFrom = now;
  }

  isBusy(now: number): boolean {
    return now < this.#busyUntil;
  }
}
