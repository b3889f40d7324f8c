/** What a screen can ask about named operators, handovers and drills. */
import { z } from 'zod';

/** Stands for the operator in a record made while nobody is signed in. */
export const UNATTRIBUTED = 'unattributed';
export const MIN_PASSPHRASE = 10;
export const MAX_IDLE_MINUTES = 720;

export interface ShiftPolicy {
  idleMinutes: number;
  /** A resume, and a change to who may approve one, needs a second operator. */
  twoOperators: boolean;
}

export const shiftActions = { signOut: z.undefined() };

export interface ShiftResults {
  signOut: null;
}
