/** Each saved fleet has its own keys and operators, and so its own backups. These find the ones in a data folder. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../shared/variables.ts';
import { addedFleetIds, DEFAULT_FLEET, homeOf, type FleetHome } from '../data-dir.ts';
import { profilePath } from '../settings/fleet-choice.ts';

export interface DataFolder {
  dataDir: string;
  env: Environment;
}

/** One that variables describe has no profile, but has been joined. */
export const holdsAFleet = (dir: string): boolean => existsSync(profilePath(dir)) || existsSync(join(dir, 'fleets'));

/** It reads no profile and no certificate, because the schedule asks every few seconds. */
export function fleetsIn({ dataDir, env }: DataFolder): FleetHome[] {
  return [
    ...(holdsAFleet(dataDir) ? [homeOf(dataDir, env, DEFAULT_FLEET)] : []),
    ...addedFleetIds(dataDir)
      .map((id) => homeOf(dataDir, env, id))
      .filter(({ dir }) => existsSync(profilePath(dir))),
  ];
}
