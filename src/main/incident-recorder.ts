import { StrangerLimit, TokenBucket } from '../mesh/rate-limit.ts';
import type { NewRecord, Recorder } from './audit/recorder.ts';

/** Junk is only ever sampled. Anything else that a stranger could repeat is kept whole until it becomes a flood. */
const JUNK = new Set(['message.dropped', 'safety.rejected', 'command.refused', 'console.fault']);

/** What an operator's own press brings about. No stranger can repeat that, so the first few of each group are free. */
const PART_OF_A_STOP = new Set(['stop.peer', 'stop.outcome']);
const FREE_PER_PRESS = 4;

/** Files each record under the incident that is open. */
export class IncidentRecorder implements Recorder {
  readonly #history: Recorder;
  readonly #incident: () => string | undefined;
  readonly #budget = new StrangerLimit(new TokenBucket(30, 0.2), new TokenBucket(20_000, 0.5));
  /** By group, how many free records there have been since the latest press. Null before the first. */
  #sincePress: Map<string, number> | null = null;

  constructor(history: Recorder, incident: () => string | undefined) {
    this.#history = history;
    this.#incident = incident;
  }

  record(record: NewRecord): void {
    if (record.kind === 'stop.pressed') this.#sincePress = new Map();
    this.#history.record(this.#filed(record));
  }

  recordDurably(record: NewRecord): Promise<void> {
    return this.#history.recordDurably(this.#filed(record));
  }

  recordSample(group: string, record: NewRecord): void {
    const isFlood = JUNK.has(record.kind) || (!this.#takeFree(group, record.kind) && this.#budget.take(group) !== null);
    if (isFlood) this.#history.recordSample(group, this.#filed(record));
    else this.record(record);
  }

  #takeFree(group: string, kind: string): boolean {
    if (!this.#sincePress || !PART_OF_A_STOP.has(kind)) return false;
    const taken = this.#sincePress.get(group) ?? 0;
    this.#sincePress.set(group, taken + 1);
    return taken < FREE_PER_PRESS;
  }

  #filed(record: NewRecord): NewRecord {
    record.incident ??= this.#incident();
    return record;
  }
}
