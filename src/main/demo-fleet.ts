import type { MeshSettings } from '../mesh/settings.ts';
import type { DemoScenario } from '../shared/view.ts';
import type { Workstation } from './workstation.ts';

/** A running demo fleet, as the console sees it. The demo is built on the console, so it is handed in from above. */
export interface DemoFleet {
  settings: MeshSettings;
  scenarios: DemoScenario[];
  stage(id: string): Promise<void>;
  close(): Promise<void>;
}

export type DemoLauncher = (workstation: Workstation) => Promise<DemoFleet>;
