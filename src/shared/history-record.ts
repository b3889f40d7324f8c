export const SEVERITIES = ['info', 'warning', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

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
