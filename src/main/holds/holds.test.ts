import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { TestConsole } from '../../../test-support/console.ts';
import { simulatedFleet } from '../../../test-support/simulated-fleet.ts';
import { fleetDir } from '../settings/fleet-choice.ts';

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
  expect(day.summary.shift.holds).toMatchObject({ outcome: 'unsafe', headline: 'Held, but not seen at rest: arm-2' });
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

test('hold and holds exit with 1 for a peer that goes on moving or is silent, though a console enforces', async () => {
  const world = await simulatedFleet();
  const day = await world.open();
  const { robot } = world.fleet.peer('arm-1');
  robot.fault = 'false-ok';
  const failsWith = (text) => ({ code: 1, stdout: expect.stringContaining(text) });
  const held = await world.run(['hold', 'arm-1', '--reason', 'jam']);
  expect(held).toMatchObject(failsWith('Not seen at rest: arm-1. Use the hardware stop.'));
  expect(held.stdout).not.toContain('No console is running');
  expect(await world.run(['holds'])).toMatchObject(failsWith('Held, but at work: arm-1'));
  robot.fault = 'frozen';
  await expect.poll(stateOn(day)).toBe('unconfirmed');
  expect(await world.run(['holds'])).toMatchObject(failsWith('Held, but not being heard: arm-1'));
}, 90_000);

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

test('a damaged hold file is never read as "no holds", and spoils no other hold', async () => {
  const world = await simulatedFleet();
  let day = await world.open();
  await day.do('placeHold', { target: ARM, reason: 'jam' });
  const folder = join(fleetDir(world.dirs.day, world.env.STRANDS_MESH_NAMESPACE), 'holds');
  const file = join(folder, readdirSync(folder)[0]);
  await day.do('placeHold', { target: { ...ARM, name: 'arm-2' }, reason: 'jam' });
  await day.close();
  writeFileSync(file, '{"type": "ho');
  day = await world.open();
  await expect.poll(stateOn(day, 'arm-2')).toBe('held');
  const missing = expect.stringContaining(`A hold may be missing: ${file}`);
  expect(day.summary.shift.holds).toMatchObject({ outcome: 'doubtful', advice: missing });
  expect((await day.do('handover')).items.map(({ text }) => text)).toContainEqual(missing);
  expect(await world.run(['holds'])).toMatchObject({ code: 1, stderr: missing });
  rmSync(file);
  await expect.poll(() => day.summary.shift.holds).toMatchObject({ headline: 'Held and at rest: arm-2' });
});

test('the command line holds and releases a group, without waiting for a spare that is away', async () => {
  const world = await simulatedFleet();
  const day = await world.open();
  await day.do('changeRoster', { id: 'arm-1', groups: ['Cell A'] });
  await day.do('changeRoster', { id: 'spare', groups: ['Cell A'], service: 'out-of-service' });
  expect(await world.run(['hold', '--group', 'Cell B', '--reason', 'jam'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Its groups are: Cell A.'),
  });
  expect(await world.run(['hold', '--group', 'cell a', '--reason', 'jam'])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('held on their return: spare'),
  });
  expect(world.fleet.peers.filter(({ robot }) => !robot.running)).toEqual([world.fleet.peer('arm-1')]);
  const listed = async (command) =>
    JSON.parse((await world.run([command, '--group', 'Cell A', '--json'])).stdout).peers.map(({ id }) => id);
  expect(await Promise.all(['peers', 'roster'].map(listed))).toEqual([['arm-1'], ['arm-1', 'spare']]);
  expect((await world.run(['release', '--group', 'Cell A', '--yes'])).code).toBe(0);
  await expect.poll(() => day.summary.shift.holds).toBeNull();
}, 90_000);

test('a console does not leave a fleet while it enforces a hold there', async () => {
  const day = await (await simulatedFleet()).open();
  await day.do('placeHold', { target: ARM, reason: 'loose cable' });
  await expect(day.do('openDemo')).rejects.toThrow('Release it before leaving');
  await expect.poll(stateOn(day)).toBe('held');
});
