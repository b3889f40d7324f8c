/** Simulated peers behind two real routers, under mutual TLS: what they cost at rest, and how fast they stop. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tlsVariables } from '../interop/certificates.ts';
import { Router } from '../site/router.ts';
import { startCrowd } from '../soak/crowd.ts';
import { usage } from '../soak/usage.ts';
import { freePort } from '../src/demo/network.ts';
import { storedSigner } from '../src/main/operator/stored-keys.ts';
import { Station } from '../src/main/station.ts';
import { openWorkstation } from '../src/main/workstation.ts';
import { resolveSettings } from '../src/mesh/settings.ts';
import type { Row } from './row.ts';
import { timeStops } from './scale.ts';
import { waitFor } from './waiting.ts';

const REST_S = 5;

export async function routerRows(scale: 'quick' | 'full'): Promise<Row[]> {
  const runs = scale === 'full' ? 25 : 3;
  return [await routerRow(250, runs), await routerRow(1000, runs)];
}

async function printCostAtRest(peers: number, pids: Record<string, number>): Promise<void> {
  const before = Object.values(pids).map((pid) => usage(pid).cpuS);
  await sleep(REST_S * 1000);
  const costs = Object.entries(pids).map(([name, pid], index) => {
    const { cpuS, residentMb } = usage(pid);
    return `${name} ${(((cpuS - before[index]!) / REST_S) * 100).toFixed(1)}% of a core, ${residentMb} MB`;
  });
  console.error(`${peers} peers at rest: ${costs.join('; ')}.`);
}

async function routerRow(peers: number, runs: number): Promise<Row> {
  const dir = mkdtempSync(join(tmpdir(), 'allstop-bench-'));
  const start = async (name: string, partner?: string): Promise<{ router: Router; listen: string }> => {
    const listen = `tls/127.0.0.1:${await freePort()}`;
    return {
      router: await Router.start({ folder: join(dir, name), tls: tlsVariables(dir, name), listen, partner }),
      listen,
    };
  };
  const first = await start('router-a');
  const second = await start('router-b', first.listen);
  const workstation = openWorkstation(join(dir, 'data'), process.env);
  const resumeKey = (await storedSigner(workstation.keys)).publicKey;
  const site = { ZENOH_CONNECT: `${first.listen},${second.listen}`, STRANDS_MESH_RESUME_PUBLIC_KEY: resumeKey };
  const crowd = startCrowd(
    { peers, motionHz: 0, port: 0, resumeKey },
    { ...process.env, ...site, ...tlsVariables(dir, 'crowd') },
  );
  const { settings } = resolveSettings({ ...site, ...tlsVariables(dir, 'console'), ALLSTOP_ROUTERS: '1' }, null);
  const station = new Station({ workstation, settings: settings!, role: 'console' });
  try {
    await waitFor('the peers', () => station.view.summary().peers.live === peers);
    await sleep(2000);
    const pids = { 'first router': first.router.pid!, 'second router': second.router.pid!, console: process.pid };
    await printCostAtRest(peers, { ...pids, 'the simulated peers': crowd.pid });
    return await timeStops(station, peers, runs, 'behind two routers', crowd);
  } finally {
    await crowd.close();
    await Promise.all([station.close(), first.router.kill(), second.router.kill()]);
    await workstation.history.close();
    rmSync(dir, { recursive: true, force: true });
  }
}
