import type { Trend } from '../../shared/fleet.ts';
import type { Reading } from './readings.ts';

const MAX_SERIES = 24;
const LONGEST_STEP_MS = 2000;

/** One row in how many is kept of a peer that joins a fleet of this size. Whole, 1,000 peers would take 30 MB. */
export function thinningFor(fleetSize: number): number {
  return Math.max(1, Math.min(5, Math.floor(fleetSize / 100)));
}

/** The latest readings of one peer, in a ring of fixed size. */
export class TrendBuffer {
  readonly #capacity: number;
  readonly #stepMs: number;
  readonly #rowEveryMs: number;
  readonly #times: Float64Array;
  readonly #series = new Map<string, Float32Array>();
  #rows = 0;

  /** Readings that arrive within one step share a row, which lines up a peer's several streams. */
  constructor(capacity: number, stepMs: number, thinning = 1) {
    this.#capacity = Math.ceil(capacity / thinning);
    this.#stepMs = stepMs;
    this.#rowEveryMs = stepMs * thinning;
    this.#times = new Float64Array(this.#capacity);
  }

  add(readings: Reading[], at: number, prefix = ''): void {
    if (Math.abs(at - this.#timeOf(this.#rows - 1)) >= this.#rowEveryMs) {
      const fresh = this.#rows++ % this.#capacity;
      this.#times[fresh] = at;
      for (const values of this.#series.values()) values[fresh] = NaN;
    }
    const row = (this.#rows - 1) % this.#capacity;
    // A later reading would be dated too early, and could show a robot at rest before it was.
    const replaces = Math.abs(at - this.#timeOf(row)) < this.#stepMs;
    for (const { name, value } of readings) {
      let values = this.#series.get(prefix + name);
      if (!values && this.#series.size < MAX_SERIES) {
        this.#series.set(prefix + name, (values = new Float32Array(this.#capacity).fill(NaN)));
      }
      if (values && (replaces || Number.isNaN(values[row]))) values[row] = value;
    }
  }

  /** To come within `readingsPerSecond`, it cuts time into steps, and gives the last reading of each series in each. */
  read(from = -Infinity, to = Infinity, readingsPerSecond = Infinity): Trend {
    const stepMs = Math.min(LONGEST_STEP_MS, (1000 * (this.#series.size + 1)) / readingsPerSecond);
    const times: number[] = [];
    const steps: number[][] = [];
    for (let count = Math.max(0, this.#rows - this.#capacity); count < this.#rows; count++) {
      const time = this.#timeOf(count);
      if (time < from || time > to) continue;
      const sameStep = stepMs > 0 && Math.floor(time / stepMs) === Math.floor((times.at(-1) ?? NaN) / stepMs);
      if (!sameStep) steps.push([]);
      steps.at(-1)?.push(count % this.#capacity);
      times[steps.length - 1] = time;
    }
    const series = [...this.#series].map(([name, values]) => ({
      name,
      values: steps.map((rows) => lastIn(values, rows)),
    }));
    return { times, series };
  }

  #timeOf(count: number): number {
    return this.#times[count % this.#capacity] ?? -Infinity;
  }
}

function lastIn(values: Float32Array, rows: number[]): number | null {
  const value = values[rows.findLast((row) => Number.isFinite(values[row])) ?? -1];
  return value === undefined ? null : Number(value.toPrecision(6));
}
