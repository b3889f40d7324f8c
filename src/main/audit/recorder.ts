import type { Severity } from '../../shared/history.ts';

export interface NewRecord {
  kind: string;
  severity: Severity;
  summary: string;
  /** When it happened on our clock; now if left out. */
  at?: number;
  peer?: string;
  actor?: string;
  incident?: string;
  /** Plain JSON. Never a secret. */
  detail?: Record<string, unknown>;
  /** For a message off the wire: its bytes, its sender's Zenoh id and the time it claims, in Unix milliseconds. */
  raw?: Uint8Array;
  wireId?: string;
  claimedAt?: number;
}

/** How the rest of the console writes history. */
export interface Recorder {
  /** Returns at once and never throws. If the database is failing, the record waits in memory until it is not. */
  record(record: NewRecord): void;
  /**
   * Resolves once the record is on disk. Rejects with a `Refusal` within a few seconds if it cannot be written, and the
   * record is then dropped, because the action it announces will not happen.
   */
  recordDurably(record: NewRecord): Promise<void>;
  /** For what a stranger can repeat at will: keeps the first few of each group in a period, then only a count. */
  recordSample(group: string, record: NewRecord): void;
}
