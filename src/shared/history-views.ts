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
  /** A `spooled` record waited in an unprotected file first. An `imported` or `merged` one is timed by another clock. */
  source: 'recorded' | 'spooled' | 'imported' | 'merged';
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

/** A drill turns real when it breaks off with its stop held, or when a real stop joins it. */
export type IncidentKind = 'stop' | 'drill' | 'drill-turned-real' | 'near-miss';

/** The part of the fleet's recent state that was kept with a near miss. */
export interface Kept {
  from: number;
  to: number;
  /** Less than the span if no console was open for part of it. */
  ms: number;
  /** The buffer's size cap had already dropped what came before `from`. */
  shortened: boolean;
}

export interface Marking {
  markedAt: number;
  /** Null if no console had recorded any. */
  kept: Kept | null;
}

export interface Remark {
  text: string;
  by: string | null;
  at: number;
}

export const ACTION_STATES = ['open', 'done', 'dropped'] as const;

/** `by` and `at` are of its latest change. */
export interface ReviewAction extends Remark {
  /** From 1, in the order in which they were added. */
  number: number;
  state: (typeof ACTION_STATES)[number];
}

export interface Review {
  cause: Remark | null;
  actions: ReviewAction[];
  /** The latest one, with the records that it does not cover, oldest first and at most 20. */
  signOff: { by: string | null; at: number; changes: HistoryRecord[] } | null;
  /** The number of the latest record that a sign-off would cover. */
  revision: number;
}

/** One bundle that was merged into an incident. */
export interface Merge {
  seq: number;
  at: number;
  by: string | null;
  /** As the bundle names it. */
  console: string;
  publicKey: string;
  /** Why its entries are marked as unverified; empty if they are not. */
  doubts: string[];
  /** Its time for a stop that both consoles recorded, minus ours; null if there is no such stop. */
  clockAheadMs: number | null;
}

export interface MergeReport {
  headline: string;
  added: number;
  /** Entries that the incident already held. */
  known: number;
  /** Records of other times, attachments, and what the other console had itself merged. */
  leftOut: number;
  doubts: string[];
}

export interface Incident {
  id: string;
  kind: IncidentKind;
  /** Set for a near miss. */
  marking: Marking | null;
  review: Review;
  firstSeq: number;
  /** For a near miss, when the operator says that it happened. */
  openedAt: number;
  openedBy: string | null;
  /** The summary of the record that opened it. */
  title: string;
  /** The latest `ToldOutcome` recorded and its summary; null if there is none. */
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
  /** Presses, outcomes and resumes. This and the next three lists are oldest first, and hold the latest 500. */
  milestones: HistoryRecord[];
  alerts: HistoryRecord[];
  notes: HistoryRecord[];
  /** What other consoles recorded, on their own clocks, leaving out what is routine. */
  merged: HistoryRecord[];
  merges: Merge[];
  attachments: Attachment[];
  /** From 30 seconds before the incident to 30 seconds after its release, or over a near miss's 15 minutes. */
  gaps: Gap[];
}
