/** What the history screens read. Times are Unix milliseconds on the console's clock unless named otherwise. */
import type { HistoryRecord, Severity } from './history-record.ts';

export interface RecordDetail extends HistoryRecord {
  detail: Record<string, unknown> | null;
  /** The message or imported line, byte for byte. */
  rawBase64: string | null;
  /** The sender's Zenoh id. */
  wireId: string | null;
  /** The time on the sender's clock. */
  claimedAt: number | null;
  /** A `spooled` record waited in an unprotected file first. An `imported` one is timed by the robot's clock. */
  source: 'recorded' | 'spooled' | 'imported';
  keyId: string;
  mac: string;
}

export interface Histogram {
  /** Bucket `i` starts at `from + i * bucketMs`. The range asked for is widened to whole buckets. */
  from: number;
  bucketMs: number;
  /** `atLeast` marks a bucket in which counting was cut short to keep the answer quick. */
  buckets: (Record<Severity, number> & { atLeast: boolean })[];
}

/** The values to offer in the filters, at most 5,000 of each. */
export interface HistoryFacets {
  kinds: string[];
  peers: string[];
  actors: string[];
  firstAt: number | null;
  lastAt: number | null;
}

export interface Gap {
  from: number;
  to: number;
  cause: 'not-running' | 'link-down' | 'suspended';
}

export interface Incident {
  id: string;
  firstSeq: number;
  openedAt: number;
  openedBy: string | null;
  /** The summary of the record that opened it. */
  title: string;
  /** The latest `StopOutcome` recorded and its summary; null if there is none. */
  outcome: string | null;
  headline: string | null;
  /** Null while no release has been recorded. */
  releasedAt: number | null;
  /** From the latest request to resume, whether or not it succeeded. */
  resumedBy: string | null;
  resumeReason: string | null;
}

export interface LaneEvent {
  seq: number;
  at: number;
  kind: string;
  /** The `StopState` of a `stop.peer` or the state of a `resume.peer`. */
  state: string | null;
  /** Since the press or the request to resume. */
  ms: number | null;
  summary: string;
}

export interface Lane {
  peer: string;
  /** The last stop state recorded; null if none was. */
  state: string | null;
  /** From the incident's first stop until it reached that state, if that is `stopped`. */
  stoppedMs: number | null;
  lockedMs: number | null;
  resumeState: string | null;
  /** Oldest first. A long lane keeps its first and last events, and counts the rest in `omitted`. */
  events: LaneEvent[];
  omitted: number;
}

export interface Attachment {
  seq: number;
  name: string;
  mediaType: string;
  bytes: number;
  sha256: string;
}

export interface IncidentDetail extends Incident {
  records: number;
  /** Peers that were not seen to stop come first. */
  lanes: Lane[];
  /** Presses, outcomes and resumes. This and the next two lists are oldest first, and hold the latest 500. */
  milestones: HistoryRecord[];
  alerts: HistoryRecord[];
  notes: HistoryRecord[];
  attachments: Attachment[];
  /** From 30 seconds before the incident to 30 seconds after its release. */
  gaps: Gap[];
}
