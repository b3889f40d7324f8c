import type { NewRecord } from '../recorder.ts';

const PERIOD_MS = 60_000;
const SAMPLES_PER_GROUP = 5;
const MAX_GROUPS = 50;
/** Across all groups, for a stranger who paces a flood to stay under each group's limit. */
const SAMPLES_PER_HOUR = 600;
const SAMPLE_BYTES = 4096;

interface Group {
  allowance: number;
  counted: { count: number; firstAt: number; last: NewRecord } | null;
}

/** Turns a flood into a few samples and a count each minute, so that it cannot fill the disk. */
export class Sampler {
  readonly #write: (record: NewRecord) => void;
  readonly #groups = new Map<string, Group>();
  #budget = SAMPLES_PER_HOUR;
  #refilledAt = Date.now();
  #timer: NodeJS.Timeout | undefined;

  constructor(write: (record: NewRecord) => void) {
    this.#write = write;
  }

  offer(name: string, record: NewRecord): void {
    this.#timer ??= this.#startPeriod();
    const key = this.#groups.has(name) || this.#groups.size < MAX_GROUPS ? name : `other ${record.kind}`;
    const group = this.#groups.get(key) ?? { allowance: SAMPLES_PER_GROUP, counted: null };
    this.#groups.set(key, group);
    if (group.allowance > 0 && this.#budget >= 1) {
      group.allowance--;
      this.#budget--;
      const { raw, detail } = record;
      const long = raw !== undefined && raw.length > SAMPLE_BYTES;
      this.#write(
        long
          ? { ...record, raw: raw.subarray(0, SAMPLE_BYTES), detail: { ...detail, rawCutFromBytes: raw.length } }
          : record,
      );
    } else {
      group.counted ??= { count: 0, firstAt: Date.now(), last: record };
      group.counted.count++;
      group.counted.last = { ...record, at: record.at ?? Date.now() };
    }
  }

  /** Writes the counts so far. */
  flush(): void {
    clearTimeout(this.#timer);
    const now = Date.now();
    const earned = (Math.max(0, now - this.#refilledAt) / 3_600_000) * SAMPLES_PER_HOUR;
    this.#budget = Math.min(SAMPLES_PER_HOUR, this.#budget + earned);
    this.#refilledAt = now;
    for (const [group, { counted }] of this.#groups) {
      if (!counted) {
        this.#groups.delete(group);
        continue;
      }
      const { count, firstAt, last } = counted;
      // It stands in for the last one, or a peer that changed often would be left in a state that it has since left.
      const { kind, severity, incident, peer, at } = last;
      const summary = `${count.toLocaleString('en-US')} more like this, counted but not kept: ${last.summary.slice(0, 200)}`;
      const detail = { ...last.detail, group: group.slice(0, 300), count, firstAt };
      this.#write({ kind, severity, incident, peer, at, summary, detail });
      // A flood earns new samples only after a quiet period.
      this.#groups.set(group, { allowance: 0, counted: null });
    }
    this.#timer = this.#groups.size > 0 ? this.#startPeriod() : undefined;
  }

  #startPeriod(): NodeJS.Timeout {
    return setTimeout(() => {
      this.flush();
    }, PERIOD_MS).unref();
  }
}
