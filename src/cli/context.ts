import { resolve } from 'node:path';
import type { Command } from 'commander';
import { activeHome, defaultDataDir, type FleetHome } from '../main/data-dir.ts';

export const EXIT = { confirmed: 0, unconfirmed: 1, usage: 2 } as const;

/** The options that every command takes. */
export interface CommonOptions {
  dataDir: string;
  /** Read once, so that a switch made elsewhere cannot split one command between two fleets. */
  home: FleetHome;
  demo: boolean;
  json: boolean;
  yes: boolean;
}

export function commonOptions(command: Command): CommonOptions {
  const { dataDir, demo = false, json = false, yes = false } = command.optsWithGlobals<Partial<CommonOptions>>();
  const dir = dataDir === undefined ? defaultDataDir() : resolve(dataDir);
  return { dataDir: dir, home: activeHome(dir, process.env), demo, json, yes };
}
