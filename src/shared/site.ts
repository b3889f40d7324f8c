/** What a screen can ask about the saved fleets. */
import { z } from 'zod';
import { profileSchema } from './profile.ts';

export interface SavedFleet {
  id: string;
  name: string;
  /** The folder that holds its profile, history and keys. */
  dir: string;
  endpoints: string[];
  stopHeld: boolean;
  /** Why no link can be made from its settings, or null if one can. */
  problem: string | null;
}

/** A way in which the mesh is more open than a site should be. */
export interface Exposure {
  kind: 'unencrypted' | 'no-acl' | 'permissive-acl';
  detail: string;
}

const oneFleet = z.strictObject({ id: z.string().min(1).max(80) });

export const siteActions = {
  savedFleets: z.undefined(),
  /** Saves a further fleet without switching to it. */
  addFleet: profileSchema,
  /** Refused while a stop is held on the fleet that would be left. */
  switchFleet: oneFleet,
  removeFleet: oneFleet,
};

export interface SiteResults {
  /** `remembered` is the one that commands and the next launch use. */
  savedFleets: { fleets: SavedFleet[]; remembered: string };
  addFleet: null;
  switchFleet: null;
  removeFleet: null;
}
