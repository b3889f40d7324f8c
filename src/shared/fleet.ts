/** What the console knows about peers. Times are Unix milliseconds on the console's clock unless named otherwise. */
import type { PeerHold, RosterEntry } from './roster.ts';

/** `unknown` means that our own link is down, so silence says nothing about the peer. */
export type Liveness = 'live' | 'stale' | 'lost' | 'unknown';
export type Activity = 'running' | 'idle' | 'unknown';
export type Lockout = 'locked' | 'unlocked' | 'unknown';
export type Motion = 'moving' | 'still' | 'unverified';

export type StopState =
  /** The link is down, so nothing has reached this peer. */
  | 'not-sent'
  /** Sent a moment ago; an answer may still come. */
  | 'requested'
  | 'no-answer'
  /** It answered with a failure, an error or something we do not understand. */
  | 'refused'
  /** It says that it stopped, but nothing has shown that yet. */
  | 'acknowledged'
  /** Its telemetry shows motion after the braking time. */
  | 'still-moving'
  /** It reports a running task after the braking time. */
  | 'still-running'
  /** Acknowledged, then seen idle or still, with nothing to the contrary. */
  | 'stopped';

export interface PeerStop {
  /** A `peer` stop was sent to this peer alone and locks nothing. */
  scope: 'fleet' | 'peer';
  state: StopState;
  /** One sentence on what was seen, such as "Idle and still" or the peer's own error. */
  detail: string;
  /** Milliseconds from the request to each piece of evidence. */
  acknowledgedMs: number | null;
  stoppedMs: number | null;
  lockedMs: number | null;
  /** The screen must say "use the hardware stop". */
  useHardwareStop: boolean;
}

export interface PeerResume {
  state: 'requested' | 'released' | 'still-locked' | 'no-answer';
  detail: string;
  releasedMs: number | null;
}

export interface PeerRow {
  id: string;
  type: string;
  host: string;
  /** The instruction it is working on, or last worked on. */
  task: string;
  liveness: Liveness;
  /** Null while live, so that a healthy row does not change ten times a second. */
  lastHeardAt: number | null;
  activity: Activity;
  lockout: Lockout;
  motion: Motion;
  batteryPct: number | null;
  cpuLoad: number | null;
  memoryPct: number | null;
  hottestC: number | null;
  /** Things the operator should know, such as a skewed clock or a failing sensor, a sentence each. */
  warnings: string[];
  stop: PeerStop | null;
  resume: PeerResume | null;
  /** Both are missing from recordings made without them. */
  hold?: PeerHold | null;
  entry?: RosterEntry | null;
}

/** Series over one time axis; a null is a reading that was missing or not a number. */
export interface Trend {
  times: number[];
  series: { name: string; values: (number | null)[] }[];
}

export interface PeerDetail {
  id: string;
  facts: { label: string; value: string }[];
  cameras: string[];
  /** Joints, pose and odometry. */
  motion: Trend;
  health: Trend;
}

/** Whether a stop would land on one peer right now. */
export interface PeerReadiness {
  id: string;
  liveness: Liveness;
  answers: boolean;
  roundTripMs: number | null;
  /** Its clock minus ours, in seconds. */
  clockSkewS: number | null;
  ready: boolean;
  /** When it last proved a stop, and a resume; null if it never has. */
  stopProvedAt?: number | null;
  resumeProvedAt?: number | null;
  problems: string[];
}

export interface Readiness {
  checkedAt: number;
  ready: boolean;
  headline: string;
  /** The console's own side: link, settings, history, resume credential. */
  checks: { name: string; ok: boolean; detail: string }[];
  peers: PeerReadiness[];
}
