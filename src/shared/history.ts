import { z } from 'zod';

export const SEVERITIES = ['info', 'warning', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

/** Times are Unix milliseconds below this, which is in the year 2248. */
export const END_OF_TIME = 2 ** 43 - 1;

export interface HistoryStatus {
  state: 'opening' | 'writing' | 'failing';
  /** Why it is failing; else empty. */
  detail: string;
  /** Records waiting in memory to be written. */
  pending: number;
  /** The newest record's number, so that a screen knows when to fetch more. */
  lastSeq: number;
}

export interface HistoryRecord {
  seq: number;
  at: number;
  /** Dotted and general to specific: `stop.pressed`, `stop.reply`, `resume.requested`, `peer.lost`, `alarm.raised`. */
  kind: string;
  severity: Severity;
  peer: string | null;
  /** The operator or mesh issuer who acted. */
  actor: string | null;
  /** The id of the stop that opened the incident this belongs to. */
  incident: string | null;
  summary: string;
}

const name = z.string().min(1).max(300);
const time = z.number().min(0).max(END_OF_TIME).transform(Math.floor);
const seq = z.number().int().positive();

/** A record must meet every field that is given, and any one value of a list. */
export const historyFilterSchema = z.strictObject({
  text: z.string().max(500).default(''),
  /** Inclusive. */
  from: time.optional(),
  /** Exclusive. */
  to: time.optional(),
  peer: name.optional(),
  actor: name.optional(),
  incident: name.optional(),
  /** Each is a kind (`stop.reply`) or a family (`stop`). */
  kinds: z.array(name).max(100).optional(),
  severities: z.array(z.enum(SEVERITIES)).max(SEVERITIES.length).optional(),
});
export type HistoryFilter = z.output<typeof historyFilterSchema>;

export const historyActions = {
  searchHistory: historyFilterSchema.extend({
    /** The last record of the previous page. */
    beforeSeq: seq.optional(),
    /** For a live tail: only what was written after this record. */
    afterSeq: z.number().int().min(0).optional(),
    limit: z.number().int().min(1).max(1000).default(100),
  }),
};

export type HistoryArguments<Name extends keyof typeof historyActions> = z.output<(typeof historyActions)[Name]>;

export interface HistoryResults {
  /** Newest first, by the time each happened. */
  searchHistory: HistoryRecord[];
}
