/** What a screen can ask about named operators, handovers and drills. */
import { z } from 'zod';
import type { HoldsStatus } from './roster.ts';

/** Stands for the operator in a record made while nobody is signed in. */
export const UNATTRIBUTED = 'unattributed';
export const MIN_PASSPHRASE = 10;
export const MAX_IDLE_MINUTES = 720;

export interface ShiftPolicy {
  idleMinutes: number;
  /** A resume, and a change to who may approve one, needs a second operator. */
  twoOperators: boolean;
}

export interface NamedOperatorsView extends ShiftPolicy {
  members: { name: string; publicKey: string }[];
  signedIn: string | null;
  countersignedBy: string | null;
  /** Variables that hold a secret which no passphrase protects. */
  exposedBy: string[];
}

export interface PeerList {
  /** The first few. */
  names: string[];
  count: number;
}

export interface ApprovalRequest {
  id: string;
  purpose: 'resume' | 'drill';
  by: string;
  reason: string;
  /** The stops that it would release. */
  stops: { id: string; by: string; at: number }[];
  /** The peers that it acts on, and those that were at work or silent, as the asking console saw them. */
  peers: PeerList;
  unsettled: PeerList;
  expiresAt: number;
  approvedBy: string | null;
}

export interface DrillNotice {
  by: string;
  /** False for a console whose key is not enrolled here: its word marks no stop as a drill. */
  verified: boolean;
  /** Run by this console. */
  own: boolean;
  /** Null once the stop has gone out. */
  startsAt: number | null;
  /** The drill's stop is held, and no other is. */
  holdsStop: boolean;
}

export interface ShiftView {
  /** Null where there are no named operators. */
  named: NamedOperatorsView | null;
  request: ApprovalRequest | null;
  /** Why this console's latest request came to nothing. */
  requestEnded: string | null;
  /** Other consoles' requests. */
  toApprove: ApprovalRequest[];
  drill: DrillNotice | null;
  /** Null while nothing is held. */
  holds: HoldsStatus | null;
}

export interface DrillCheck {
  /** Why no drill can start. */
  blockers: string[];
  /** Peers and consoles on which it may go wrong. */
  doubts: { id: string; text: string }[];
  peers: number;
  working: string[];
}

export interface DrillReport {
  at: number;
  by: string;
  /** After `interrupted` the stop is a real one, and the drill has not resumed it. */
  outcome: 'passed' | 'failed' | 'interrupted' | 'cancelled';
  headline: string;
  /** Failures first. */
  peers: { id: string; passed: boolean; stop: string; resume: string }[];
}

export interface HandoverItem {
  id: string;
  kind: 'stop' | 'hold' | 'alarm' | 'note';
  at: number;
  text: string;
}

export interface Handover {
  from: string;
  items: HandoverItem[];
  previous: { at: number; summary: string } | null;
}

const nothing = z.undefined();
const id = z.string().min(1).max(300);
const name = z
  .string()
  .trim()
  .min(1, 'Give a name.')
  .max(80)
  .regex(/^\P{C}*$/u, 'A name cannot hold control or invisible characters.');
const passphrase = z.string().min(1, 'Give the passphrase.').max(1024);
const newPassphrase = z.string().min(MIN_PASSPHRASE, `Use at least ${MIN_PASSPHRASE} characters.`).max(1024);
const text = z.string().trim().max(2000);

export const shiftActions = {
  signIn: z.strictObject({ name, passphrase }),
  signOut: nothing,
  /** A hand is on the keyboard or the mouse. */
  stayActive: nothing,
  countersign: z.strictObject({ name, passphrase }),
  addOperator: z.strictObject({ name, passphrase: newPassphrase }),
  removeOperator: z.strictObject({ name }),
  changePassphrase: z.strictObject({ old: passphrase, passphrase: newPassphrase }),
  setShiftPolicy: z.strictObject({
    idleMinutes: z.number().int().min(1).max(MAX_IDLE_MINUTES).optional(),
    twoOperators: z.boolean().optional(),
  }),

  requestApproval: z.strictObject({
    purpose: z.enum(['resume', 'drill']),
    reason: text.min(1, 'Give a reason.'),
    shown: z.array(id).max(64),
  }),
  withdrawRequest: nothing,
  /** This console's request, by a second operator who is at it. */
  approveHere: z.strictObject({ id, name, passphrase }),
  /** Another console's request, by this one's operator. */
  approveRequest: z.strictObject({ id }),

  checkDrill: nothing,
  /** `accepted` lists the doubts that the operator has seen. Any other refuses the drill. */
  runDrill: z.strictObject({
    accepted: z.array(id).max(10_000),
    warningS: z.number().int().min(3).max(60).default(10),
  }),
  cancelDrill: nothing,
  latestDrill: nothing,

  handover: nothing,
  addShiftNote: z.strictObject({ text: text.min(1, 'Write the note.') }),
  /** The passphrase is that of the operator who takes over, where there are named operators. */
  handOver: z.strictObject({ to: name, passphrase: passphrase.optional(), note: text, shown: z.array(id).max(10_000) }),
};

interface Results {
  addOperator: { publicKey: string };
  requestApproval: ApprovalRequest;
  checkDrill: DrillCheck;
  /** Returns when the drill is over. */
  runDrill: DrillReport;
  latestDrill: DrillReport | null;
  handover: Handover;
}
export type ShiftResults = Results & Record<Exclude<keyof typeof shiftActions, keyof Results>, null>;
