/** What every way of installing must be able to do, through the `allstop` on the PATH and nothing else. */
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { DEMO_PEERS } from '../e2e/support/screens.ts';
import { inspect } from '../src/agent/runs/processes.ts';
import { freeEndpoint } from '../src/cli/agent/test-desk.ts';
import type { PeerRow } from '../src/shared/fleet.ts';
import type { Workstation } from './workstation.ts';

const STOP = ['stop', '--wait', '60'];

export async function demoAnswers(workstation: Workstation): Promise<void> {
  const livePeers = async () => {
    const listing = workstation.start(['allstop', '--json', '--demo', 'peers']);
    if ((await listing.ended) !== 0) return [];
    return JSON.parse(listing.stdout()).peers.filter(({ liveness }: PeerRow) => liveness === 'live');
  };
  await expect.poll(livePeers).toHaveLength(DEMO_PEERS);
}

export async function stopTheDemo(workstation: Workstation): Promise<void> {
  const demo = workstation.start(['allstop', 'demo']);
  await demo.says(/A demo fleet of .* is running/);
  await demoAnswers(workstation);
  expect(await workstation.json(['--demo', ...STOP])).toMatchObject({ outcome: 'confirmed', total: DEMO_PEERS });
  expect(await demo.end()).toBe(0);
}

/** A console holds the mesh, an agent runs a real process on it, and a stop from a third command ends that process. */
export async function stopAnAgent(workstation: Workstation): Promise<void> {
  const endpoint = await freeEndpoint();
  const mesh = { STRANDS_MESH_LOCAL_DEV: '1' };
  const client = { ...mesh, ZENOH_CONNECT: endpoint };
  const admin = /[\w-]{43}=/.exec(await workstation.run(['allstop', 'key']))![0];
  const hub = workstation.start(['allstop', 'watch'], { ...mesh, ZENOH_LISTEN: endpoint });
  const [home, dataDir] = [join(workstation.folder, 'planner'), join(workstation.folder, 'peer')];
  await workstation.run(['mkdir', '-p', join(home, 'workspace')]);
  const where = ['--id', 'planner', '--home', home, '--data-dir', dataDir, `--admin=${admin}`];
  const work = ['sh', '-c', 'echo $$ > pid; exec sleep 600'];
  const agent = workstation.start(['allstop', 'agent', ...where, '--', ...work], client);
  await agent.says(/Running as pid/);
  await hub.says(/1 live/);
  const pid = Number(
    await workstation.run(['sh', '-c', 'until [ -s planner/pid ]; do sleep 0.1; done; cat planner/pid']),
  );
  expect(inspect(pid)?.alive).toBe(true);

  expect(await workstation.json(STOP, client)).toMatchObject({ outcome: 'confirmed', stopped: 1, total: 1 });
  expect(inspect(pid)?.alive).toBeFalsy();
  expect([await agent.end(), await hub.end()]).toEqual([0, 0]);
  expect(await workstation.json(['audit', 'search', '--kind', 'stop'])).not.toEqual([]);
  await workstation.run(['allstop', 'audit', 'verify']);
}

/** What must outlive an upgrade or a removal. Verifying needs the history's own key, so it shows that one was kept too. */
export async function keptThings(workstation: Workstation) {
  await workstation.run(['allstop', 'audit', 'verify']);
  return {
    key: await workstation.run(['allstop', 'key']),
    stops: await workstation.json(['audit', 'search', '--kind', 'stop']),
  };
}
