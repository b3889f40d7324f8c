/** What a screen can ask about named operators, handovers and drills. */

export const shiftActions = {};

export type ShiftResults = Record<never, never>;
