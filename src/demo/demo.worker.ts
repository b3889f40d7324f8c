import { createPublicKey, type KeyObject } from 'node:crypto';
import type { Agent } from '../agent/agent.ts';
import { serve } from '../main/audit/thread.ts';
import { publicKeyText, signerOf } from '../mesh/signing.ts';
import { openDemoAgents, REAL_AGENT_IDS } from './agents.ts';
import { Fleet } from './fleet.ts';
import { demoSettings } from './network.ts';
import type { ScenarioId } from './scenario-list.ts';
import { Stage } from './scenarios.ts';

export interface DemoOptions {
  dir: string;
  port: number;
  peers: number;
  telemetry: boolean;
  consoleKey: KeyObject;
  /** Private keys of the two other operators whom the scenarios play. */
  shiftKeys: [KeyObject, KeyObject];
}

export interface DemoThread {
  start(options: DemoOptions): Promise<void>;
  stage(id: ScenarioId): Promise<void>;
  close(): Promise<void>;
}

serve((): DemoThread => {
  let fleet: Fleet | undefined;
  let stage: Stage | undefined;
  let agents: Agent[] = [];
  return {
    async start({ dir, consoleKey, shiftKeys, ...options }): Promise<void> {
      const resumeKeys = [consoleKey, ...shiftKeys.map((key) => createPublicKey(key))];
      fleet = new Fleet({ ...options, resumeKeys, realAgents: REAL_AGENT_IDS, onFault: console.error });
      stage = new Stage(fleet, [signerOf(shiftKeys[0]), signerOf(shiftKeys[1])]);
      agents = await openDemoAgents({
        dir,
        ids: fleet.ids.filter((id) => REAL_AGENT_IDS.includes(id)),
        operatorKey: publicKeyText(consoleKey),
        settings: { ...demoSettings(options.port), resumeKeys },
        connect: fleet.dial.bind(fleet),
        onFault: console.error,
      });
    },
    stage: async (id) => stage?.play(id),
    async close(): Promise<void> {
      await Promise.all(agents.map((agent) => agent.close()));
      await fleet?.close();
    },
  };
});
