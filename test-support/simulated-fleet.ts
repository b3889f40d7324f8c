import { createPublicKey } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { Fleet } from '../src/demo/fleet.ts';
import { DEMO_NAMESPACE, freePort } from '../src/demo/network.ts';
import { openKeyStore } from '../src/main/keys/open-key-store.ts';
import { storedSigner } from '../src/main/operator/stored-keys.ts';
import { allstop, TestConsole } from './console.ts';

/** Simulated peers on real Zenoh sessions in this process, which trust the keys of two workstations. */
export async function simulatedFleet(peers = 4) {
  const folder = mkdtempSync(join(tmpdir(), 'allstop-test-'));
  const port = await freePort();
  const env = { STRANDS_MESH_LOCAL_DEV: '1', STRANDS_MESH_PORT: String(port), STRANDS_MESH_NAMESPACE: DEMO_NAMESPACE };
  const dirs = { day: join(folder, 'day'), night: join(folder, 'night') };
  const keyOf = (dir: string) => storedSigner(openKeyStore(dir, { ALLSTOP_KEY_STORE: 'file' }));
  const signers = { day: await keyOf(dirs.day), night: await keyOf(dirs.night) };
  const resumeKeys = Object.values(signers).map(({ privateKey }) => createPublicKey(privateKey));
  const consoles: TestConsole[] = [];
  let fleet: Fleet | null = null;

  const world = {
    env,
    dirs,
    signers,
    get fleet() {
      return fleet!;
    },
    start() {
      fleet = new Fleet({ port, peers, resumeKeys, telemetry: true, onFault: console.error });
    },
    async end() {
      await fleet?.close();
      fleet = null;
    },
    /** What the peers themselves are doing: "working", "idle", "locked" or "locked and working". */
    truth: () =>
      fleet!.peers.map(({ robot, mesh }) =>
        mesh.lockout ? (robot.running ? 'locked and working' : 'locked') : robot.running ? 'working' : 'idle',
      ),
    all: (state: string) => Array<string>(peers).fill(state),
    async open(name: keyof typeof dirs = 'day', more = {}) {
      const opened = new TestConsole(dirs[name], { ...env, ALLSTOP_OPERATOR: `${name}-shift`, ...more });
      consoles.push(opened);
      if (fleet) await expect.poll(() => opened.summary.peers.live).toBe(peers);
      return opened;
    },
    run: (words: string[], more = {}) => allstop(dirs.day, { ...env, ...more }, words),
  };
  onTestFinished(async () => {
    await Promise.all(consoles.map((opened) => opened.close()));
    await world.end();
    rmSync(folder, { recursive: true, force: true });
    for (const opened of consoles) expect(opened.alarms.filter(({ kind }) => kind === 'internal-error')).toEqual([]);
  });
  world.start();
  return world;
}

export async function confirmedStop(operator: TestConsole) {
  const { held } = await operator.do('stop');
  const latest = () => [operator.summary.stop?.held.at(-1)?.id, operator.outcome];
  await expect.poll(latest).toEqual([held.at(-1)!.id, 'confirmed']);
}
