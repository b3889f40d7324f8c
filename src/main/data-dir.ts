/** Where things are kept. Each saved fleet has a whole folder to itself: history, keys, roster and held stops. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { namesAFleet, withoutFleetVariables } from '../shared/fleet-variables.ts';
import type { Environment } from '../shared/variables.ts';
import { errorCode } from '../shared/error-code.ts';

/** The fleet that lives at the top of the data folder, and the only one that variables can describe. */
export const DEFAULT_FLEET = 'default';
/** Stands in when it cannot be told which fleet is meant. It never has a profile, so nothing is sent. */
export const UNKNOWN_FLEET = '_unknown';
export const FLEET_ID = /^[a-z0-9][a-z0-9-]{0,63}$/;

export interface FleetHome {
  id: string;
  dir: string;
  /** The environment as this fleet may see it. */
  env: Environment;
}

export const addedFleetsDir = (dataDir: string): string => join(dataDir, 'profiles');
export const activeFleetPath = (dataDir: string): string => join(dataDir, 'active-fleet');

export function defaultDataDir(): string {
  const chosen = process.env.ALLSTOP_DATA_DIR?.trim() ?? '';
  return chosen === '' ? envPaths('allstop', { suffix: '' }).data : chosen;
}

export function homeOf(dataDir: string, env: Environment, id: string): FleetHome {
  if (id === DEFAULT_FLEET) return { id, dir: dataDir, env };
  return { id, dir: join(addedFleetsDir(dataDir), id), env: withoutFleetVariables(env) };
}

/** The ids of every folder that a fleet was added in, including those whose profile has since been removed. */
export function addedFleetIds(dataDir: string): string[] {
  const folder = addedFleetsDir(dataDir);
  return existsSync(folder) ? readdirSync(folder).filter((id) => FLEET_ID.test(id)) : [];
}

/** The fleet that was last switched to. */
export function savedActiveFleet(dataDir: string): string {
  try {
    return idOrUnknown(dataDir, readFileSync(activeFleetPath(dataDir), 'utf8').trim());
  } catch (error) {
    if (errorCode(error) === '') throw error;
    return existsSync(addedFleetsDir(dataDir)) ? UNKNOWN_FLEET : DEFAULT_FLEET;
  }
}

/** The fleet that ALLSTOP_FLEET names, else the one that the fleet's own variables describe, else the saved choice. */
export function activeHome(dataDir: string, env: Environment): FleetHome {
  const named = env.ALLSTOP_FLEET?.trim();
  if (named) return homeOf(dataDir, env, idOrUnknown(dataDir, named));
  return homeOf(dataDir, env, namesAFleet(env) ? DEFAULT_FLEET : savedActiveFleet(dataDir));
}

/** The demo has its own history and keys, and must not be steered by, or learn the secrets of, a real fleet. */
export function demoHome(dataDir: string, env: Environment): Omit<FleetHome, 'id'> {
  return { dir: join(dataDir, 'demo'), env: { ALLSTOP_KEY_STORE: 'file', ALLSTOP_OPERATOR: env.ALLSTOP_OPERATOR } };
}

function idOrUnknown(dataDir: string, id: string): string {
  const known = id === DEFAULT_FLEET || (FLEET_ID.test(id) && existsSync(join(addedFleetsDir(dataDir), id)));
  return known ? id : UNKNOWN_FLEET;
}
