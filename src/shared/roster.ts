/** What a screen can ask about the roster, holds and cameras. */

export const rosterActions = {};

export type RosterResults = Record<never, never>;
