import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { allstop, CLI } from '../../test-support/console.ts';
import { confirmedStop, simulatedFleet } from '../../test-support/simulated-fleet.ts';

const STOP = ['stop', '--wait', '20'];
const RESUME = ['resume', '--reason', 'aisle cleared', '--yes'];

function lasting(dataDir: string, env: object, words: string[]) {
  const child = spawn(process.execPath, [CLI, '--data-dir', dataDir, ...words], { env: { ...process.env, ...env } });
  let printed = '';
  child.stdout.on('data', (chunk) => (printed += chunk));
  onTestFinished(() => void child.kill('SIGKILL'));
  return { child, printed: () => printed };
}

test('peers, doctor, stop, resume and audit search do the main job', async () => {
  const world = await simulatedFleet();
  expect(await world.run(['peers'])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/arm-1 .* running +moving +unlocked/),
  });
  expect(await world.run(['doctor'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('A stop would reach all 4 peers'),
  });
  expect(world.truth()).toEqual(world.all('working'));

  const stopped = await world.run([...STOP, '--json']);
  expect([stopped.code, JSON.parse(stopped.stdout)]).toMatchObject([
    0,
    { outcome: 'confirmed', stopped: 4, locked: 4 },
  ]);
  expect(world.truth()).toEqual(world.all('locked'));

  expect((await world.run(['resume', '--yes'])).code).toBe(2);
  expect(await world.run(['resume', '--reason', 'no terminal'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--yes'),
  });
  expect(world.truth()).toEqual(world.all('locked'));
  expect((await world.run(RESUME)).code).toBe(0);
  expect(world.truth()).toEqual(world.all('idle'));
  expect((await world.run(['audit', 'search', 'aisle cleared'])).stdout).toContain('resume.requested');
});

test('doctor names a silent peer and a wrong clock', async () => {
  const world = await simulatedFleet();
  await world.run(['peers']);
  world.fleet.peer('arm-2').robot.fault = 'frozen';
  world.fleet.peer('rover-1').robot.fault = 'slow-clock';
  const { code, stdout } = await world.run(['doctor']);
  expect(stdout).toMatch(/arm-2 +NO .*does not answer/);
  expect(stdout).toMatch(/rover-1 +NO .*clock is 20 s behind/);
  expect(code).toBe(1);
});

test('stop never succeeds with no settings, no link or no peers', async () => {
  const world = await simulatedFleet();
  expect(await allstop(world.dirs.day, {}, ['stop'])).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('Nothing sent'),
  });
  expect(await world.run(['stop', '--dmeo'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Nothing sent'),
  });
  const badPort = await world.run(['stop'], { STRANDS_MESH_PORT: 'seven' });
  expect(badPort).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('Nothing sent'),
    stderr: expect.stringContaining('STRANDS_MESH_PORT'),
  });
  const elsewhere = await world.run(['stop', '--wait', '2'], { STRANDS_MESH_NAMESPACE: 'another' });
  expect(elsewhere).toMatchObject({ code: 1, stdout: expect.stringContaining('no peers were found') });
  expect(world.truth()).toEqual(world.all('working'));
  await world.end();
  expect(await world.run(['stop', '--wait', '2'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Nothing sent[^]*nothing is listening/),
  });
});

test.for([
  [['stop'], { STRANDS_MESH_CMD_RATE_HZ: 'fast' }, 'STRANDS_MESH_CMD_RATE_HZ'],
  [['stop', '--wait', 'soon'], {}, '--wait'],
] as const)('%j with %j still stops the fleet, and names the mistake', async ([words, env, named]) => {
  const world = await simulatedFleet();
  expect(await world.run([...words], env)).toMatchObject({ code: 2, stderr: expect.stringContaining(named) });
  expect(world.truth()).toEqual(world.all('locked'));
});

test('stop --peer stops that peer and no other', async () => {
  const world = await simulatedFleet();
  expect(await world.run([...STOP, '--peer', 'arm-2'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('not a lockout'),
  });
  expect(world.truth()).toEqual(['working', 'idle', 'working', 'working']);
  expect((await world.run([...STOP, '--peer', 'nobody'])).code).toBe(1);
});

test('the command line and a running console share one stop and one resume', async () => {
  const world = await simulatedFleet();
  const operator = await world.open();
  expect((await world.run(STOP)).code).toBe(0);
  await expect
    .poll(() => operator.summary.stop)
    .toMatchObject({ outcome: 'confirmed', total: 4, held: [{ local: true }] });
  await confirmedStop(operator);
  expect((await world.run(RESUME)).code).toBe(0);
  await expect.poll(() => operator.summary.stop).toBeNull();
  await sleep(1000);
  expect(world.truth()).toEqual(world.all('idle'));
  expect(operator.alarmKinds).toEqual([]);
});

test('stop works beside a frozen console, and watch prints what happens', async () => {
  const world = await simulatedFleet();
  const watch = lasting(world.dirs.day, world.env, ['watch']);
  await expect.poll(watch.printed).toContain('4 live');
  watch.child.kill('SIGSTOP');
  expect((await world.run(STOP)).stdout).toContain('All 4 peers stopped and locked out');
  watch.child.kill('SIGCONT');
  await expect.poll(watch.printed).toContain('All 4 peers stopped and locked out');
  world.fleet.dial().put('strands/safety/estop', JSON.stringify({ peer_id: '\u001b[2Jodd', t: 1, source_zid: 'ab' }));
  await expect.poll(watch.printed).toContain('Mismatched Zenoh id');
  expect(watch.printed()).not.toContain('\u001b');
  watch.child.kill('SIGTERM');
  expect(await once(watch.child, 'exit')).toEqual([0, null]);
});

test('demo runs a fleet that only --demo reaches', async () => {
  const { dirs } = await simulatedFleet(1);
  const demo = lasting(dirs.night, {}, ['demo', '--peers', '3']);
  await expect.poll(demo.printed).toContain('3 simulated peers');
  expect((await allstop(dirs.night, {}, ['stop'])).stdout).toContain('Nothing sent');
  expect(await allstop(dirs.night, {}, ['--demo', ...STOP])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('All 3 peers'),
  });
  expect((await allstop(dirs.night, {}, ['audit', 'search', 'arm-1'])).stdout).not.toContain('arm-1');
  demo.child.kill('SIGINT');
  expect(await once(demo.child, 'exit')).toEqual([0, null]);
});

test('connect saves a profile that stop then uses, and operators are enrolled by their printed key', async () => {
  const world = await simulatedFleet();
  const run = (...words: string[]) => allstop(world.dirs.day, {}, words);
  const { STRANDS_MESH_PORT: port, STRANDS_MESH_NAMESPACE: namespace } = world.env;
  expect(await run('connect', `127.0.0.1:${port}`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('CA certificate'),
  });
  expect((await run('connect', `127.0.0.1:${port}`, '--unencrypted', '--namespace', namespace)).stdout).toContain(
    '4 live peers',
  );
  expect((await run(...STOP)).code).toBe(0);

  expect((await run('key')).stdout.trim()).toBe(world.signers.day.publicKey);
  expect((await run('operators', 'enrol', 'night-shift', `-${'A'.repeat(42)}=`)).stdout).toMatch(
    /night-shift +enrolled/,
  );
  expect((await run('operators', 'revoke', 'night-shift')).stdout).toMatch(/night-shift +revoked/);
});
