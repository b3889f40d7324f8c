/** What a screen can ask about near misses and incident reviews. */

export const nearMissActions = {};

export type NearMissResults = Record<never, never>;
