/** Which fleet to join: the one that the environment and the saved profile describe, or none. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { resolveSettings, type ResolvedSettings } from '../../mesh/settings.ts';
import { linkVariablesIn } from '../../shared/fleet-variables.ts';
import type { Environment } from '../../shared/variables.ts';
import { profileSchema, type Profile } from '../../shared/profile.ts';
import { Refusal } from '../../shared/refusal.ts';
import { readJsonFile, writeJsonFile } from '../json-file.ts';
import type { Workstation } from '../workstation.ts';

export interface FleetChoice extends ResolvedSettings {
  profile: Profile | null;
  /** Nothing names a fleet, and this data folder has never had one. Only then may the demo open unasked. */
  firstRun: boolean;
}

export const profilePath = (dataDir: string): string => join(dataDir, 'profile.json');

/** The roster and the held stops belong to one namespace, so that a stop for one fleet never reaches another. */
export const fleetDir = (dir: string, namespace: string): string =>
  join(dir, 'fleets', encodeURIComponent(namespace).replaceAll('.', '%2E'));

export function chooseFleet(dataDir: string, env: Environment): FleetChoice {
  const fromEnvironment = linkVariablesIn(env).length > 0;
  let profile: Profile | null;
  try {
    profile = readJsonFile(profilePath(dataDir), profileSchema);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const { settings, problems } = fromEnvironment ? resolveSettings(env, null) : { settings: null, problems: [] };
    return { settings, problems: [error.message, ...problems], profile: null, firstRun: false };
  }
  if (profile || fromEnvironment) return { ...resolveSettings(env, profile), profile, firstRun: false };
  const problem = `No fleet is set up: there is no profile at ${profilePath(dataDir)}, and ZENOH_CONNECT is not set.`;
  return { settings: null, problems: [problem], profile, firstRun: !existsSync(join(dataDir, 'fleets')) };
}

export async function saveProfile(dataDir: string, profile: Profile): Promise<void> {
  await writeJsonFile(profilePath(dataDir), profile);
}

/** Not waited for: with the history failing, reaching the fleet, and so stopping it, must still work. */
export function recordFleetChange(
  { history, operator }: Workstation,
  summary: string,
  detail?: { profile: Profile },
): void {
  history.record({ kind: 'settings.changed', severity: 'warning', summary, actor: operator, detail });
}

export function recordProfile(workstation: Workstation, profile: Profile): void {
  recordFleetChange(workstation, `Saved the fleet profile "${profile.name}"`, { profile });
}
