import { expect, test } from 'vitest';
import type { TestConsole } from '../../../test-support/console.ts';
import { simulatedFleet } from '../../../test-support/simulated-fleet.ts';

const ARM = { kind: 'peer', name: 'arm-1' } as const;
const stateOn =
  (operator: TestConsole, id = 'arm-1') =>
  () =>
    operator.rows.get(id)?.hold?.state;

test('another console shows a hold, and takes its release only from an enrolled operator', async () => {
  const world = await simulatedFleet();
  const [day, night] = [await world.open('day'), await world.open('night')];
  const { id } = await day.do('placeHold', { target: ARM, reason: 'loose cable' });
  await expect
    .poll(() => night.rows.get('arm-1')?.hold)
    .toMatchObject({
      state: 'held',
      enforcedBy: 'console',
      holds: [{ owner: 'day-shift', ownerProven: false, reason: 'loose cable' }],
    });
  await day.do('releaseHold', { id });
  await expect.poll(stateOn(day)).toBe('releasing');
  expect(stateOn(night)()).toBe('held');
  await night.do('enrolOperator', { name: 'day-shift', publicKey: world.signers.day.publicKey });
  await expect.poll(() => [stateOn(day)(), stateOn(night)()]).toEqual([undefined, undefined]);
  expect(await night.kinds()).toEqual(expect.arrayContaining(['hold.heard', 'hold.released']));
});

test('a console that was away catches up on a release, and stops nothing for it', async () => {
  const world = await simulatedFleet();
  const day = await world.open('day');
  let night = await world.open('night');
  await night.do('enrolOperator', { name: 'day-shift', publicKey: world.signers.day.publicKey });
  const { id } = await day.do('placeHold', { target: ARM, reason: 'loose cable' });
  await expect.poll(stateOn(night)).toBe('held');
  await night.close();
  await day.do('releaseHold', { id });
  world.fleet.peer('arm-1').robot.running = true;
  night = await world.open('night');
  await expect.poll(() => night.kinds()).toContain('hold.released');
  expect((await night.do('listRoster')).holds).toEqual([]);
  expect(world.truth()).toEqual(world.all('working'));
});

test('a peer that goes on moving, falls silent or is cut off never reads as held', async () => {
  const world = await simulatedFleet();
  const day = await world.open();
  world.fleet.peer('arm-2').robot.fault = 'false-ok';
  for (const name of ['arm-1', 'arm-2', 'rover-1'])
    await day.do('placeHold', { target: { ...ARM, name }, reason: 'x' });
  await expect
    .poll(() => ['arm-1', 'arm-2', 'rover-1'].map((id) => stateOn(day, id)()))
    .toEqual(['held', 'active', 'held']);
  expect(day.alarmKinds).toContain('held-peer-active');
  world.fleet.peer('arm-1').robot.fault = 'frozen';
  await expect.poll(stateOn(day)).toBe('unconfirmed');
  await world.end();
  await expect
    .poll(() => day.rows.get('rover-1')?.hold)
    .toMatchObject({ state: 'unconfirmed', detail: expect.stringContaining('link is down') });
});

test('the command says when no console enforces its hold, and a console takes it up from the data folder', async () => {
  const world = await simulatedFleet();
  expect(await world.run(['hold', 'arm-1', '--reason', 'jam'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('No console is running'),
  });
  const { robot } = world.fleet.peer('arm-1');
  expect(robot.running).toBe(false);
  robot.running = true;
  const day = await world.open();
  await expect.poll(stateOn(day)).toBe('held');
  expect(robot.running).toBe(false);
  expect(await world.run(['hold', 'arm-2', '--reason', 'jam'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('the console'),
  });
  expect((await world.run(['holds'])).stdout).toMatch(/arm-1.*jam\narm-2.*jam/);
  expect((await world.run(['release', 'arm-1', '--yes'])).code).toBe(0);
  await expect.poll(() => [stateOn(day)(), stateOn(day, 'arm-2')()]).toEqual([undefined, 'held']);
});

test('with nobody signed in a hold can be placed, but not released', async () => {
  const world = await simulatedFleet();
  const day = await world.open();
  const operator = { name: 'day-shift', passphrase: 'example passphrase for the day' };
  await day.do('addOperator', operator);
  await day.do('signOut');
  const { id, owner } = await day.do('placeHold', { target: ARM, reason: 'jam' });
  expect(owner).toBe('unattributed');
  await expect(day.do('releaseHold', { id })).rejects.toThrow('Sign in');
  await expect(day.do('changeRoster', { id: 'arm-1', service: 'retired' })).rejects.toThrow('Sign in');
  await expect.poll(stateOn(day)).toBe('held');
  await day.do('signIn', operator);
  await day.do('releaseHold', { id });
  await expect.poll(stateOn(day)).toBeUndefined();
});
