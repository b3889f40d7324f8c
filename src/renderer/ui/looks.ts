/** The one place that says how each state looks. */
import {
  Activity as Pulse,
  Check,
  CircleCheck,
  CircleDashed,
  CircleDot,
  CircleHelp,
  CircleOff,
  Clock,
  Diamond,
  Hourglass,
  Lock,
  LockOpen,
  Minus,
  OctagonAlert,
  Pause,
  Play,
  TriangleAlert,
} from 'lucide-react';
import type { AlarmPriority } from '../../shared/alarms.ts';
import type { Activity, Liveness, Lockout, Motion, PeerResume, StopState } from '../../shared/fleet.ts';
import type { Look } from './Status.tsx';

export const danger = (word: string): Look => ({ icon: OctagonAlert, word, tone: 'high' });
export const warning = (word: string): Look => ({ icon: TriangleAlert, word, tone: 'medium' });
export const fine = (word: string): Look => ({ icon: Check, word, tone: 'normal' });
export const waiting = (word: string): Look => ({ icon: Hourglass, word, tone: 'normal' });
const UNKNOWN: Look = { icon: CircleHelp, word: 'Unknown', tone: 'quiet' };

export const LIVENESS: Record<Liveness, Look> = {
  live: { icon: CircleDot, word: 'Live', tone: 'normal' },
  stale: { icon: Clock, word: 'Stale', tone: 'medium' },
  lost: { icon: CircleOff, word: 'Lost', tone: 'high' },
  unknown: { ...UNKNOWN, tone: 'medium' },
};

export const ACTIVITY: Record<Activity, Look> = {
  running: { icon: Play, word: 'Running', tone: 'normal' },
  idle: { icon: Pause, word: 'Idle', tone: 'quiet' },
  unknown: UNKNOWN,
};

export const LOCKOUT: Record<Lockout, Look> = {
  locked: { icon: Lock, word: 'Locked', tone: 'strong' },
  unlocked: { icon: LockOpen, word: 'Unlocked', tone: 'quiet' },
  unknown: UNKNOWN,
};

export const MOTION: Record<Motion, Look> = {
  moving: { icon: Pulse, word: 'Moving', tone: 'normal' },
  still: { icon: Minus, word: 'Still', tone: 'quiet' },
  unverified: { icon: CircleDashed, word: 'Motion unverified', tone: 'quiet' },
};

export const STOP_STATE: Record<StopState, Look> = {
  'not-sent': danger('Not sent'),
  requested: waiting('Requested'),
  'no-answer': danger('No answer'),
  refused: danger('Refused'),
  acknowledged: waiting('Acknowledged'),
  'still-moving': danger('Still moving'),
  'still-running': danger('Still running'),
  stopped: { icon: CircleCheck, word: 'Stopped', tone: 'strong' },
};

export const RESUME_STATE: Record<PeerResume['state'], Look> = {
  requested: waiting('Resume sent'),
  released: { icon: LockOpen, word: 'Released', tone: 'normal' },
  'still-locked': warning('Still locked'),
  'no-answer': warning('No answer to resume'),
};

export const PRIORITY: Record<AlarmPriority, Look> = {
  high: danger('High'),
  medium: warning('Medium'),
  low: { icon: Diamond, word: 'Low', tone: 'low' },
};
