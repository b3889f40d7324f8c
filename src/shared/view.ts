import type { AlarmBoard } from './alarms.ts';
import type { PeerRow } from './fleet.ts';
import type { HistoryStatus } from './history.ts';
import type { Profile, ResumeScheme } from './profile.ts';
import type { AgentView } from './recovery.ts';
import type { Operator, OtherConsole, ResumeStatus, StopStatus } from './safety.ts';
import type { ShiftView } from './shift.ts';
import type { Exposure } from './site.ts';

export interface LinkStatus {
  state: 'connecting' | 'up' | 'down';
  /** Why the link is down, or why no peer shows although it is up, in plain words; else empty. */
  detail: string;
  endpoints: string[];
  namespace: string;
  encrypted: boolean;
}

export interface Summary {
  /** `unconfigured` has no mesh session: the settings are missing or broken, and a stop reads "nothing sent". */
  mode: 'demo' | 'fleet' | 'unconfigured';
  fleetName: string;
  /** Which saved fleet is open. Absent in the demo. */
  fleetId?: string;
  /** No fleet has ever been set up in this data folder, so having none is not a fault. */
  firstRun?: boolean;
  exposure?: Exposure | null;
  viaGateway?: boolean;
  consoleId: string;
  operator: string;
  /** Each names the variable or profile field at fault. */
  settingsProblems: string[];
  link: LinkStatus;
  peers: { total: number; live: number; stale: number; lost: number; locked: number };
  /** Messages dropped as malformed, oversized or misaddressed since launch, by cause. */
  dropped: Record<string, number>;
  /** Null unless a stop is held. */
  stop: StopStatus | null;
  /** The latest resume, until the next stop. */
  resume: ResumeStatus | null;
  /** Why a resume cannot be sent now, or null if it can. */
  resumeBlocked: string | null;
  history: HistoryStatus;
  consoles: OtherConsole[];
  /** Absent from a recording. */
  shift?: ShiftView;
}

/** Sent when something changes and at least once a second, so that a screen can tell when it has lost its console. */
export interface Update {
  /** The console's clock. */
  now: number;
  summary: Summary;
  /** When true, `peers` is the whole list; otherwise only the rows that changed. */
  full: boolean;
  peers: PeerRow[];
  removedPeers: string[];
  /** More rows of the same moment follow at once, so a screen waits for the last of them before it draws. */
  continues?: boolean;
  /** Present when `full`, and when it changed. */
  alarms?: AlarmBoard;
  /** Every agent that has been heard. Present when `full`, and when any changed. */
  agents?: AgentView[];
}

export interface SettingsView {
  /** The saved profile, or null if there is none or it cannot be read. */
  profile: Profile | null;
  /** Variables in the console's environment that take the place of the profile's values. */
  overriddenBy: string[];
  dataDir: string;
  resumeScheme: ResumeScheme;
  keyStore: { kind: 'os' | 'file'; description: string };
  /** Whether an override code is at hand, and from where. The code itself never leaves the console. */
  overrideCode: 'stored' | 'environment' | 'missing';
  /** This operator's key: it signs stops, and others enrol it. Null while the key store cannot be read. */
  operatorPublicKey: string | null;
  /** What peers must list in STRANDS_MESH_RESUME_PUBLIC_KEY: the imported key if there is one, else the operator's. */
  resumePublicKey: string | null;
  operators: Operator[];
}

export interface DemoScenario {
  id: string;
  title: string;
  /** What is staged and what the operator should see. */
  description: string;
}
