/** Holds and cameras against unmodified peers and a real agent, each effect read from the peer's own side. */
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isAlive } from '../src/agent/runs/processes.ts';
import { recordFileIn, type RunRecord } from '../src/agent/runs/record.ts';
import { scratch } from '../src/agent/test-support.ts';
import { spawnAgent } from '../src/cli/agent/test-desk.ts';
import { allstop, TestConsole } from '../test-support/console.ts';
import { confirmedStop } from '../test-support/simulated-fleet.ts';
import { RealFleet, type FleetOptions } from './fleet.ts';

const BY_CODE = { STRANDS_MESH_OVERRIDE_CODE: 'example-override-code-01', ALLSTOP_RESUME_SCHEME: 'override-code' };

async function setUp(options: FleetOptions) {
  const fleet = await RealFleet.create(options);
  const dataDir = join(fleet.folder, 'data');
  const consoles: TestConsole[] = [];
  onTestFinished(async () => {
    await Promise.all(consoles.map((opened) => opened.close()));
    await fleet.close();
  });
  const key = (await allstop(dataDir, fleet.variables(), ['key'])).stdout.trim();
  const env = options.version === '0.5.3' ? { STRANDS_MESH_RESUME_PUBLIC_KEY: key } : BY_CODE;
  options.env = { ...options.env, ...env };
  async function open(live: number) {
    const opened = new TestConsole(dataDir, { ...fleet.variables(), ...env });
    consoles.push(opened);
    await expect.poll(() => opened.summary.peers.live).toBe(live);
    return opened;
  }
  return { fleet, key, env, open };
}

const holdOn = (operator: TestConsole, id: string) => () => operator.rows.get(id)?.hold?.state;

test.each<FleetOptions>([
  { version: '0.5.3', topology: 'hub' },
  { version: '0.5.1', topology: 'mesh' },
])('a group stays stopped while the rest work ($version, $topology)', async (options) => {
  const { fleet, open } = await setUp(options);
  await fleet.addAll({ free: 'arm', 'arm-1': 'arm', 'agent-1': 'no-telemetry' });
  const moving = async () => (await fleet.states()).map((state) => state.moving);
  let operator = await open(3);
  const breaches = async () =>
    (await operator.do('searchHistory', { kinds: ['hold.breached'] })).map(({ summary }) => summary).join();
  await operator.do('changeRoster', { id: 'arm-1', groups: ['Cell A'] });
  const { id } = await operator.do('placeHold', { target: { kind: 'group', name: 'Cell A' }, reason: 'guard open' });
  await expect.poll(holdOn(operator, 'arm-1')).toBe('held');
  expect(await moving()).toEqual([true, false, true]);

  await operator.do('changeRoster', { id: 'agent-1', groups: ['cell\u00a0a'] });
  await expect.poll(holdOn(operator, 'agent-1')).toBe('held');
  await fleet.work();
  await expect.poll(moving).toEqual([true, false, false]);
  await expect.poll(() => operator.alarmKinds).toContain('held-peer-active');
  await expect.poll(breaches).toContain('agent-1 started a task');

  await expect.poll(holdOn(operator, 'arm-1')).toBe('held');
  await fleet.peer('arm-1').kill();
  await expect.poll(holdOn(operator, 'arm-1')).toBe('unconfirmed');
  await fleet.add('arm-1');
  await expect.poll(moving).toEqual([true, false, false]);
  await expect.poll(breaches).toMatch(/arm-1 (restarted|came back)/);
  expect((await fleet.peer('free').state()).stops).toEqual([]);

  await confirmedStop(operator);
  expect((await operator.do('resume', { reason: 'clear' })).outcome).toBe('confirmed');
  await operator.close();
  await fleet.work();
  operator = await open(3);
  await expect.poll(moving).toEqual([true, false, false]);

  await operator.do('releaseHold', { id });
  await expect.poll(holdOn(operator, 'arm-1')).toBeUndefined();
  await fleet.work();
  await expect.poll(() => operator.rows.get('arm-1')?.motion).toBe('moving');
  expect(await moving()).toEqual([true, true, true]);
});

test('on an agent a hold is a lockout that outlasts a resume and its own restart', async () => {
  const { fleet, key, env, open } = await setUp({ version: '0.5.3' });
  await fleet.add('arm-1');
  const dataDir = scratch();
  const words = [
    '--id',
    'planner',
    '--home',
    scratch(),
    '--data-dir',
    dataDir,
    '--sessions',
    scratch(),
    `--admin=${key}`,
  ];
  const launch = (...more: string[]) =>
    spawnAgent([...words, ...more, '--', 'sleep', '300'], { ...process.env, ...fleet.variables('planner'), ...env });
  let agent = launch();
  onTestFinished(async () => void (await agent.end()));
  await expect.poll(agent.printed).toContain('Running as pid');
  const { leader } = recordFileIn(join(dataDir, 'agents/planner')).read() as RunRecord;
  let operator = await open(2);
  const start = () => operator.do('startRun', { peer: 'planner', args: { reason: 'go' } });

  const { id } = await operator.do('placeHold', { target: { kind: 'peer', name: 'planner' }, reason: 'bad prompt' });
  await expect.poll(() => operator.rows.get('planner')?.hold).toMatchObject({ state: 'held', enforcedBy: 'agent' });
  expect(isAlive(leader)).toBe(false);
  await confirmedStop(operator);
  expect((await operator.do('resume', { reason: 'clear' })).outcome).toBe('confirmed');
  expect(await start()).toMatchObject({ ok: false, code: 'held' });

  await operator.close();
  await agent.end();
  agent = launch('--start');
  await expect.poll(agent.printed).toMatch(/stopped/i);
  operator = await open(2);
  expect(await start()).toMatchObject({ ok: false, code: 'held' });
  expect(agent.printed()).not.toContain('Running as pid');

  await operator.do('releaseHold', { id });
  await expect.poll(start, { interval: 1000 }).toMatchObject({ ok: true });
});

test('a camera is subscribed to only while a screen asks for it', async () => {
  const { fleet, open } = await setUp({ version: '0.5.3', env: { STRANDS_MESH_CAMERA_HZ: '5' } });
  const robot = await fleet.add('arm-1', 'camera');
  const operator = await open(1);
  const subscribed = () => robot.call('has_subscriber', { key: 'strands/arm-1/camera/front' });
  const look = () => operator.do('watchCamera', { watcher: 'w', peer: 'arm-1', camera: 'front' });
  await expect.poll(async () => (await operator.do('peerDetail', { peer: 'arm-1' })).cameras).toEqual(['front']);
  expect(await subscribed()).toBe(false);

  await expect.poll(look).toMatchObject({ frame: { width: 64, height: 48 } });
  expect(await subscribed()).toBe(true);
  await operator.do('leaveCamera', { watcher: 'w' });
  await expect.poll(subscribed).toBe(false);

  // A screen that dies just stops asking.
  await expect.poll(look).toMatchObject({ frame: { width: 64 } });
  await expect.poll(subscribed).toBe(false);

  await expect.poll(look).toMatchObject({ frame: { width: 64 } });
  await robot.kill();
  await expect.poll(look).toMatchObject({ frame: null });
});
