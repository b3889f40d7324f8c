/** The fleets saved in one data folder: listing, adding, switching and removing them. */
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { resolveSettings, type MeshSettings } from '../../mesh/settings.ts';
import { namesAFleet, withoutFleetVariables } from '../../shared/fleet-variables.ts';
import type { Environment } from '../../shared/variables.ts';
import type { Profile } from '../../shared/profile.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import type { SavedFleet } from '../../shared/site.ts';
import {
  activeFleetPath,
  addedFleetIds,
  addedFleetsDir,
  DEFAULT_FLEET,
  homeOf,
  savedActiveFleet,
  UNKNOWN_FLEET,
  type FleetHome,
} from '../data-dir.ts';
import { writePrivateFile } from '../keys/files.ts';
import { Latch } from '../safety/latch.ts';
import { chooseFleet, fleetDir, profilePath, saveProfile, type FleetChoice } from './fleet-choice.ts';

const MAX_FLEETS = 64;

export const endpointsOf = ({ gateway, connect, listen }: MeshSettings): string[] => [
  ...gateway,
  ...connect,
  ...listen,
];

/** A fleet that cannot be used has no settings. Neither another fleet nor the demo takes its place. */
export function choiceAt({ id, dir, env }: FleetHome): FleetChoice {
  if (id === UNKNOWN_FLEET) {
    const problem =
      'It is not known which fleet is meant: ALLSTOP_FLEET, or else the file active-fleet, names none that is saved. ' +
      'Choose one in Settings or with "allstop fleets use".';
    return { settings: null, problems: [problem], profile: null, firstRun: false };
  }
  const choice = chooseFleet(dir, env);
  return { ...choice, firstRun: choice.firstRun && id === DEFAULT_FLEET && !existsSync(addedFleetsDir(dir)) };
}

export function refuseToLeave(name: string): never {
  throw new Refusal(`A stop is held on ${name}. Resume before leaving that fleet.`);
}

export class SavedFleets {
  readonly #dataDir: string;
  readonly #env: Environment;

  constructor(dataDir: string, env: Environment) {
    this.#dataDir = dataDir;
    this.#env = env;
  }

  list(): SavedFleet[] {
    return [...new Set([DEFAULT_FLEET, ...addedFleetIds(this.#dataDir).sort()])]
      .map((id) => this.home(id))
      .filter(({ dir, env }) => existsSync(profilePath(dir)) || namesAFleet(env))
      .map(describe);
  }

  home(id: string): FleetHome {
    return homeOf(this.#dataDir, this.#env, id);
  }

  /** By its id, or by a name that only one fleet has. */
  find(wanted: string): SavedFleet {
    const all = this.list();
    const named = all.filter(({ name }) => sameName(name, wanted));
    const found = all.find(({ id }) => id === wanted) ?? (named.length === 1 ? named[0] : undefined);
    if (found) return found;
    const known = all.map(({ id }) => id).join(', ') || 'none';
    throw new Refusal(`"${wanted}" does not name one saved fleet. Saved: ${known}.`);
  }

  /** Saves a further fleet, and leaves the active one as it is. */
  async add(profile: Profile): Promise<FleetHome> {
    const { settings, problems } = resolveSettings(withoutFleetVariables(this.#env), profile);
    if (!settings) throw new Refusal(problems[0]);
    this.#requireFreeName(profile.name, null);
    if (this.list().length >= MAX_FLEETS) throw new Refusal(`A data folder holds at most ${MAX_FLEETS} fleets.`);
    // Once there are several, a lost choice must not pass for the default fleet.
    if (!existsSync(addedFleetsDir(this.#dataDir))) await this.remember(savedActiveFleet(this.#dataDir));
    const stem =
      profile.name
        .toLowerCase()
        .match(/[a-z0-9]+/g)
        ?.join('-')
        .slice(0, 50) ?? 'fleet';
    let home = this.home(stem);
    // A removed fleet leaves its folder, and a new one must not inherit its keys or its roster.
    for (let count = 2; home.id === DEFAULT_FLEET || existsSync(home.dir); count++)
      home = this.home(`${stem}-${count}`);
    await saveProfile(home.dir, profile);
    return home;
  }

  /** Replaces a fleet's profile. */
  async save(home: FleetHome, profile: Profile): Promise<void> {
    if (home.id === UNKNOWN_FLEET) throw new Refusal(choiceAt(home).problems[0]);
    this.#requireFreeName(profile.name, home.id);
    await saveProfile(home.dir, profile);
  }

  /** Where a switch from one fleet would lead. Refuses to leave a held stop, or to go where no stop could be sent. */
  destination(from: FleetHome, wanted: string): FleetHome {
    const { id, name, problem } = this.find(wanted);
    if (problem !== null) throw new Refusal(`${name} cannot be used: ${problem}`);
    const left = describe(from);
    // With no usable settings a stop can be neither held nor resumed. It stays on disk for when they are mended.
    if (id !== from.id && left.stopHeld && left.problem === null) refuseToLeave(left.name);
    return this.home(id);
  }

  async remember(id: string): Promise<void> {
    const path = activeFleetPath(this.#dataDir);
    await writePrivateFile(path, `${id}\n`).catch((error: unknown) => {
      throw new Refusal(`${path} cannot be written: ${messageOf(error)}`);
    });
  }

  /** Removes the profile alone. The history is evidence, and a key may be the only one that can resume. */
  async remove(inUse: FleetHome, wanted: string): Promise<SavedFleet> {
    const fleet = this.find(wanted);
    if (fleet.id === inUse.id || fleet.id === savedActiveFleet(this.#dataDir)) {
      throw new Refusal(`${fleet.name} is the active fleet. Switch to another before removing it.`);
    }
    if (fleet.stopHeld) throw new Refusal(`A stop is held on ${fleet.name}. Resume before removing it.`);
    const path = profilePath(fleet.dir);
    await rm(path).catch((error: unknown) => {
      throw new Refusal(`${path} cannot be removed: ${messageOf(error)}`);
    });
    return fleet;
  }

  #requireFreeName(name: string, ownId: string | null): void {
    if (this.list().some((other) => other.id !== ownId && (sameName(other.name, name) || other.id === name))) {
      throw new Refusal(`Another saved fleet is called "${name}". Give each its own name.`);
    }
  }
}

const sameName = (left: string, right: string): boolean => left.toLowerCase() === right.toLowerCase();

function describe(home: FleetHome): SavedFleet {
  const { settings, profile, problems } = choiceAt(home);
  const namespace = settings?.namespace ?? profile?.namespace ?? null;
  const held = namespace === null ? null : new Latch(join(fleetDir(home.dir, namespace), 'stops'), []).readNews();
  return {
    id: home.id,
    dir: home.dir,
    name: settings?.name ?? profile?.name ?? home.id,
    endpoints: settings ? endpointsOf(settings) : [],
    stopHeld: held !== null && held.stops.length + held.elsewhere.length > 0,
    problem: settings ? null : (problems[0] ?? ''),
  };
}
