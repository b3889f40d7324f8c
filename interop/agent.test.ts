import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isAlive } from '../src/agent/runs/processes.ts';
import { recordFileIn, type RunRecord } from '../src/agent/runs/record.ts';
import { scratch } from '../src/agent/test-support.ts';
import { spawnAgent } from '../src/cli/agent/test-desk.ts';
import { RealFleet, type FleetOptions } from './fleet.ts';

const FLEETS: FleetOptions[] = [
  { version: '0.5.3', tls: true },
  { version: '0.5.3', tls: false },
  { version: '0.5.2', tls: false },
  { version: '0.5.1', tls: false },
];

test.each(FLEETS)("a robot's emergency_stop() ends an agent's process ($version, TLS: $tls)", async (options) => {
  const fleet = await RealFleet.create(options);
  onTestFinished(() => fleet.close());
  const robot = await fleet.add('arm-1');
  const dataDir = scratch();
  const where = ['--id', 'planner', '--home', scratch(), '--data-dir', dataDir, '--sessions', scratch()];
  const agent = spawnAgent([...where, '--', 'sleep', '300'], { ...process.env, ...fleet.variables('planner') });
  onTestFinished(async () => void (await agent.end()));
  await expect.poll(agent.printed).toContain('Running as pid');
  const { leader } = recordFileIn(join(dataDir, 'agents/planner')).read() as RunRecord;

  // Under TLS the robot believes presence and replies only if they are signed.
  await expect.poll(async () => (await robot.state()).peers).toContain('planner');
  const status = () => robot.call('send', { target: 'planner', command: { action: 'status' } });
  await expect.poll(status).toMatchObject({ result: { status: 'running' } });

  expect(await robot.call('emergency_stop')).toMatchObject({ answered: expect.arrayContaining(['planner']) });
  expect(isAlive(leader)).toBe(false);
  await expect.poll(agent.printed).toContain('Locked out.');
  await expect.poll(status).toMatchObject({ result: { status: 'idle' } });
});
