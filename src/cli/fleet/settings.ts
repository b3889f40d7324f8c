import { demoSettings } from '../../demo/network.ts';
import { runningDemoPort } from '../../demo/running.ts';
import { demoHome } from '../../main/data-dir.ts';
import { choiceAt } from '../../main/settings/saved-fleets.ts';
import type { ResolvedSettings } from '../../mesh/settings.ts';
import type { CommonOptions } from '../context.ts';

export function settingsFor({ dataDir, home, demo }: CommonOptions): ResolvedSettings {
  if (!demo) return choiceAt(home);
  const port = runningDemoPort(demoHome(dataDir, process.env).dir);
  if (port !== null) return { settings: demoSettings(port), problems: [] };
  return { settings: null, problems: ['No demo fleet is running. Start one with "allstop demo".'] };
}
