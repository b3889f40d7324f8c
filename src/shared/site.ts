/** What a screen can ask about fleet profiles and certificates. */

export const siteActions = {};

export type SiteResults = Record<never, never>;
