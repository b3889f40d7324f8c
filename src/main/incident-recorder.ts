import { StrangerLimit, TokenBucket } from '../mesh/rate-limit.ts';
import type { NewRecord, Recorder } from './audit/recorder.ts';

/** Junk is only ever sampled. Anything else that a stranger could repeat is kept whole until it becomes a flood. */
const JUNK = new Set(['message.dropped', 'safety.rejected', 'command.refused', 'console.fault']);

/** Files each record under the incident that is open. */
export class IncidentRecorder implements Recorder {
  readonly #history: Recorder;
  readonly #incident: () => string | undefined;
  readonly #budget = new StrangerLimit(new TokenBucket(30, 0.2), new TokenBucket(20_000, 0.5));

  constructor(history: Recorder, incident: () => string | undefined) {
    this.#history = history;
    this.#incident = incident;
  }

  record(record: NewRecord): void {
    this.#history.record(this.#filed(record));
  }

  recordDurably(record: NewRecord): Promise<void> {
    return this.#history.recordDurably(this.#filed(record));
  }

  recordSample(group: string, record: NewRecord): void {
    if (JUNK.has(record.kind) || this.#budget.take(group)) this.#history.recordSample(group, this.#filed(record));
    else this.record(record);
  }

  #filed(record: NewRecord): NewRecord {
    record.incident ??= this.#incident();
    return record;
  }
}
