/** One press, ours or anyone's, that keeps the fleet stopped until a resume releases it. */
export interface HeldStop {
  id: string;
  /** The mesh id of whoever issued it. */
  issuer: string;
  /** The operator's name, when it was pressed on this workstation or signed with an enrolled key. */
  operator: string | null;
  /** Pressed on this workstation. */
  local: boolean;
  at: number;
  /** When its issuer was last heard on the mesh, in whole seconds' steps; null if never. */
  issuerHeardAt: number | null;
}

export type StopOutcome =
  /** No link or no usable settings: no peer has been told. */
  | 'nothing-sent'
  | 'in-progress'
  /** Every peer has acknowledged and is locked, and nothing contradicts it. */
  | 'confirmed'
  | 'unconfirmed'
  /** The stop may be out of date, so the console sends nothing until the operator stops again or resumes. */
  | 'disputed';

export interface StopStatus {
  /** Oldest first. The first one's id names the incident. Empty only when there was no fleet to hold a stop for. */
  held: HeldStop[];
  outcome: StopOutcome;
  /** Leads with the exceptions: "10 of 12 stopped; no answer from arm-3, rover-7". */
  headline: string;
  /** What to do about it, or an empty string. */
  advice: string;
  useHardwareStop: boolean;
  total: number;
  /** Includes the stopped. */
  acknowledged: number;
  stopped: number;
  locked: number;
  /** From the latest press until every peer had acknowledged and was locked. */
  confirmedMs: number | null;
}

export type ResumeOutcome = 'in-progress' | 'confirmed' | 'partial' | 'rejected' | 'cancelled';

export interface ResumeStatus {
  at: number;
  /** The operator, or the mesh id of another issuer. */
  by: string;
  reason: string;
  outcome: ResumeOutcome;
  headline: string;
  advice: string;
  total: number;
  released: number;
}

export interface OtherConsole {
  id: string;
  host: string;
  /** As it names itself; only a signed stop proves an operator. */
  operator: string;
  /** Its operator's public key, offered for enrolment. */
  publicKey: string | null;
  enrolled: boolean;
  holdsStop: boolean;
  /** In whole seconds' steps. */
  lastHeardAt: number;
}

export interface Operator {
  name: string;
  publicKey: string;
  enrolledAt: number;
  revokedAt: number | null;
}
