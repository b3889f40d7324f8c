export type AlarmPriority = 'high' | 'medium' | 'low';

export type AlarmKind =
  | 'stop-unconfirmed'
  | 'moving-after-stop'
  | 'stop-disputed'
  | 'peer-lost'
  | 'link-down'
  | 'history-failing'
  | 'history-tampered'
  | 'internal-error'
  | 'stop-replay'
  | 'signed-stop-forgery'
  | 'corroborated-claimed'
  | 'corroborated-verified'
  | 'resume-bad-proof'
  | 'resume-replay'
  | 'resume-outdated'
  | 'source-mismatch'
  | 'stale-message'
  | 'future-message'
  | 'identity-conflict'
  | 'agent-key-changed'
  | 'issuer-flood'
  | 'certificate-expiring'
  | 'held-peer-active'
  | 'webhook-failing'
  | 'backup-failing';

/** One message as it was seen, for showing an original beside its repeat. */
export interface Evidence {
  /** "Original", "Repeat", "First stop", "Second stop" and the like. */
  label: string;
  key: string;
  issuer: string | null;
  /** The sender's Zenoh id; null when it carried none, and "unattributed" when the link cannot show it. */
  wireId: string | null;
  claimedAt: number | null;
  receivedAt: number;
  /** The enrolled operator whose signature it carries. */
  signedBy: string | null;
  /** The payload as text, cut to 4 KiB. */
  payload: string;
}

export interface Alarm {
  /** The condition and its source; one row each. */
  id: string;
  kind: AlarmKind;
  priority: AlarmPriority;
  /** The peer or issuer it concerns; null for the console itself or for many sources grouped into one row. */
  subject: string | null;
  title: string;
  /** What happened when it was raised. */
  cause: string;
  /** The latest occurrence, or the state now. */
  latest: string;
  /** Why it matters and what to do. */
  advice: string;
  count: number;
  firstAt: number;
  lastAt: number;
  /** False once the condition has cleared. A cleared alarm stays listed until it is acknowledged. */
  active: boolean;
  acknowledged: { by: string; at: number; comment: string } | null;
  shelved: { by: string; until: number; comment: string } | null;
  shelvable: boolean;
  evidence: Evidence[];
  /** Peers whose own safety events say the same (at most 20), and how many there were. */
  reportedBy: string[];
  reportedByCount: number;
}

export interface AlarmBoard {
  /** Worst first. */
  alarms: Alarm[];
  /** More than 10 new alarms in 10 minutes. */
  flood: boolean;
  /** The screen should sound: an alarm above low priority arrived since the last silence and is unacknowledged. */
  sounding: boolean;
}

export const SHELVE_MINUTES = [5, 15, 60] as const;
