import { createHash, createPublicKey, type KeyObject } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Thread } from '../main/audit/thread.ts';
import type { DemoFleet } from '../main/demo-fleet.ts';
import { writeJsonFile } from '../main/json-file.ts';
import { storedSigner } from '../main/operator/stored-keys.ts';
import { fleetDir } from '../main/settings/fleet-choice.ts';
import type { Workstation } from '../main/workstation.ts';
import { Refusal } from '../shared/refusal.ts';
import type { DemoThread } from './demo.worker.ts';
import { DEMO_NAMESPACE, demoSettings, freePort } from './network.ts';
import { runningDemoPath, runningDemoPort } from './running.ts';
import { isScenarioId, scenarioList } from './scenario-list.ts';

/** Starts the simulated fleet on a thread of its own, or joins the one that is already running on this folder. */
export async function launchDemo(workstation: Workstation, { peers = 12, telemetry = true } = {}): Promise<DemoFleet> {
  const { dir, keys } = workstation;
  const runningPort = runningDemoPort(dir);
  if (runningPort !== null) {
    const stage = (): Promise<void> => Promise.reject(new Refusal('This demo fleet runs in another process.'));
    return { settings: demoSettings(runningPort), scenarios: [], stage, close: () => Promise.resolve() };
  }
  // A held stop belongs to an address, so each data folder's demo keeps to one.
  const port = await freePort(20_000 + (createHash('sha256').update(dir).digest().readUInt16BE() % 10_000));
  const consoleKey = createPublicKey((await storedSigner(keys)).privateKey);
  const shiftKeys: [KeyObject, KeyObject] = [
    await enrolShift(workstation, 'day-shift'),
    await enrolShift(workstation, 'night-shift'),
  ];
  // An earlier demo may have had more peers, which would now count as lost.
  await rm(join(fleetDir(dir, DEMO_NAMESPACE), 'roster.json'), { force: true });
  // And its agents had other keys.
  await rm(join(fleetDir(dir, DEMO_NAMESPACE), 'agent-keys'), { recursive: true, force: true });
  const thread = new Thread<DemoThread>('demo', dir, {}, { beside: import.meta.url, nurseryMb: 12 });
  const close = async (): Promise<void> => {
    await rm(runningDemoPath(dir), { force: true });
    await thread.call((demo) => demo.close());
    await thread.kill();
  };
  try {
    await thread.call((demo) => demo.start({ dir, port, peers, telemetry, consoleKey, shiftKeys }));
    await writeJsonFile(runningDemoPath(dir), { pid: process.pid, port });
  } catch (error) {
    await close();
    throw error;
  }
  const stage = async (id: string): Promise<void> => {
    if (!isScenarioId(id)) throw new Refusal('There is no such scenario.');
    await thread.call((demo) => demo.stage(id));
  };
  return { settings: demoSettings(port), scenarios: scenarioList, stage, close };
}

/** Enrolled once only, so that revoking one in the demo lasts as it would for real. */
async function enrolShift({ keys, operators }: Workstation, name: string): Promise<KeyObject> {
  const { privateKey, publicKey } = await storedSigner(keys, name);
  if (!operators.list.some((operator) => operator.name === name)) await operators.enrol(name, publicKey);
  return privateKey;
}
