import { z } from 'zod';

export const SEVERITIES = ['info', 'warning', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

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

export const historyActions = {
  searchHistory: z.strictObject({
    text: z.string().max(500).default(''),
    beforeSeq: z.number().int().positive().optional(),
    limit: z.number().int().min(1).max(1000).default(100),
  }),
};

export interface HistoryResults {
  /** Newest first. */
  searchHistory: HistoryRecord[];
}
