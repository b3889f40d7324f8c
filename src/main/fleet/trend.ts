import type { Trend } from '../../shared/fleet.ts';
import type { Reading } from './readings.ts';

const MAX_SERIES = 24;

/** The latest readings of one peer, in a ring of fixed size. */
export class TrendBuffer {
  readonly #capacity: number;
  readonly #stepMs: number;
  readonly #times: Float64Array;
  readonly #series = new Map<string, Float32Array>();
  #rows = 0;

  /** Readings that arrive within one step share a row, which lines up a peer's several streams. */
  constructor(capacity: number, stepMs: number) {
    this.#capacity = capacity;
    this.#stepMs = stepMs;
    this.#times = new Float64Array(capacity);
  }

  add(readings: Reading[], at: number, prefix = ''): void {
    const latest = this.#times[(this.#rows - 1) % this.#capacity] ?? -Infinity;
    if (Math.abs(at - latest) >= this.#stepMs) {
      const fresh = this.#rows++ % this.#capacity;
      this.#times[fresh] = at;
      for (const values of this.#series.values()) values[fresh] = NaN;
    }
    const row = (this.#rows - 1) % this.#capacity;
    for (const { name, value } of readings) {
      let values = this.#series.get(prefix + name);
      if (!values && this.#series.size < MAX_SERIES) {
        this.#series.set(prefix + name, (values = new Float32Array(this.#capacity).fill(NaN)));
      }
      if (values) values[row] = value;
    }
  }

  read(from = -Infinity, to = Infinity): Trend {
    const count = Math.min(this.#rows, this.#capacity);
    const rows = Array.from({ length: count }, (_, index) => (this.#rows - count + index) % this.#capacity).filter(
      (row) => (this.#times[row] ?? NaN) >= from && (this.#times[row] ?? NaN) <= to,
    );
    const rounded = (value = NaN): number | null => (Number.isFinite(value) ? Number(value.toPrecision(6)) : null);
    return {
      times: rows.map((row) => this.#times[row] ?? 0),
      series: [...this.#series].map(([name, values]) => ({ name, values: rows.map((row) => rounded(values[row])) })),
    };
  }
}
