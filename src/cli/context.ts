import { resolve } from 'node:path';
import type { Command } from 'commander';
import { defaultDataDir } from '../main/data-dir.ts';

export const EXIT = { confirmed: 0, unconfirmed: 1, usage: 2 } as const;

/** The options that every command takes. */
export interface CommonOptions {
  dataDir: string;
  demo: boolean;
  json: boolean;
  yes: boolean;
}

export function commonOptions(command: Command): CommonOptions {
  const { dataDir, demo = false, json = false, yes = false } = command.optsWithGlobals<Partial<CommonOptions>>();
  return { dataDir: dataDir === undefined ? defaultDataDir() : resolve(dataDir), demo, json, yes };
}
