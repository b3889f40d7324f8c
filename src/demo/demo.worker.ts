import { createPublicKey, type KeyObject } from 'node:crypto';
import { serve } from '../main/audit/thread.ts';
import { signerOf } from '../mesh/signing.ts';
import { Fleet } from './fleet.ts';
import type { ScenarioId } from './scenario-list.ts';
import { Stage } from './scenarios.ts';

export interface DemoOptions {
  port: number;
  peers: number;
  telemetry: boolean;
  consoleKey: KeyObject;
  /** Private keys of the two other operators whom the scenarios play. */
  shiftKeys: [KeyObject, KeyObject];
}

export interface DemoThread {
  start(options: DemoOptions): void;
  stage(id: ScenarioId): Promise<void>;
  close(): Promise<void>;
}

serve((): DemoThread => {
  let fleet: Fleet | undefined;
  let stage: Stage | undefined;
  return {
    start({ consoleKey, shiftKeys, ...options }): void {
      const resumeKeys = [consoleKey, ...shiftKeys.map((key) => createPublicKey(key))];
      fleet = new Fleet({ ...options, resumeKeys, onFault: console.error });
      stage = new Stage(fleet, [signerOf(shiftKeys[0]), signerOf(shiftKeys[1])]);
    },
    stage: async (id) => stage?.play(id),
    close: async () => fleet?.close(),
  };
});
