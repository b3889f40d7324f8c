import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { confirmedStop, simulatedFleet } from '../../../test-support/simulated-fleet.ts';
import { fleetDir } from '../settings/fleet-choice.ts';

test('a peer that was never heard counts against a stop until it is out of service', async () => {
  const world = await simulatedFleet();
  const operator = await world.open();
  const file = join(world.dirs.day, 'roster.csv');
  writeFileSync(file, 'id,label\narm-8,Spare\narm 9,Bad\n');
  expect(await world.run(['roster', 'import', file])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Line 3'),
  });
  writeFileSync(file, 'id,label\narm-9,Spare\n');
  expect((await world.run(['roster', 'import', file])).stdout).toContain('1 added');
  await expect.poll(() => operator.rows.get('arm-9')).toMatchObject({ lastHeardAt: null, entry: { label: 'Spare' } });

  await operator.do('stop');
  await expect.poll(() => operator.summary.stop?.headline).toBe('4 of 5 stopped; no answer from arm-9');
  await operator.do('changeRoster', { id: 'arm-9', service: 'out-of-service' });
  await expect.poll(() => operator.summary.stop).toMatchObject({ outcome: 'confirmed', total: 4 });
  await operator.do('changeRoster', { id: 'arm-9', service: 'in-service' });
  await expect.poll(() => operator.summary.stop).toMatchObject({ outcome: 'unconfirmed', total: 5 });
  expect(await operator.kinds()).toEqual(
    expect.arrayContaining(['roster.changed', 'peer.out-of-service', 'peer.in-service']),
  );
});

test('a retired peer that is live is stopped, and cannot confirm the stop by falling silent', async () => {
  const world = await simulatedFleet();
  const operator = await world.open();
  await operator.do('changeRoster', { id: 'arm-1', service: 'retired' });
  await operator.do('changeRoster', { id: 'arm-2', service: 'out-of-service' });
  await confirmedStop(operator);
  expect(world.truth()).toEqual(world.all('locked'));
  world.fleet.peer('arm-1').robot.fault = 'frozen';
  await expect.poll(() => operator.rows.get('arm-1')?.liveness, { timeout: 30_000 }).toBe('lost');
  // A command beside the console comes to the same count, and leaves the console's alone.
  expect(await world.run(['stop', '--wait', '4'])).toMatchObject({ code: 1, stdout: expect.stringContaining('of 4') });
  expect(operator.summary.stop).toMatchObject({ outcome: 'unconfirmed', total: 4 });
  await operator.do('retirePeer', { peer: 'arm-1' });
  await expect.poll(() => operator.summary.stop).toMatchObject({ outcome: 'confirmed', total: 3 });
});

test("an entry, a hold and the history follow a rename, and the old id's next owner stays out", async () => {
  const world = await simulatedFleet();
  const operator = await world.open();
  await operator.do('changeRoster', { id: 'first', label: 'Left arm' });
  await operator.do('placeHold', { target: { kind: 'peer', name: 'first' }, reason: 'new gripper' });
  await operator.do('renamePeer', { from: 'first', to: 'second' });
  await expect(operator.do('renamePeer', { from: 'arm-2', to: 'other' })).rejects.toThrow('is live');
  await operator.do('renamePeer', { from: 'second', to: 'arm-1' });
  await expect
    .poll(() => operator.rows.get('arm-1'))
    .toMatchObject({ entry: { label: 'Left arm' }, hold: { state: 'held' } });
  expect(world.fleet.peer('arm-1').robot.running).toBe(false);
  expect(operator.rows.has('first')).toBe(false);

  await operator.do('changeRoster', { id: 'first', service: 'in-service' });
  const summaries = async (text = '') =>
    (await operator.do('searchHistory', { peer: 'arm-1', text })).map(({ summary }) => summary);
  expect(await summaries()).toEqual(expect.arrayContaining(['Added first to the roster', 'Renamed first to second']));
  expect(await summaries()).not.toContain('Put first in service');
  expect(await summaries('Added')).toEqual(['Added first to the roster']);
});

test('a second press withdraws "stopped" and "confirmed" from the incident', async () => {
  const world = await simulatedFleet();
  const operator = await world.open();
  await confirmedStop(operator);
  const incident = operator.summary.stop!.held[0]!.id;
  world.fleet.peer('arm-1').robot.fault = 'frozen';
  await operator.do('stop');
  const states = async (kind: string, field: string, peer?: string) => {
    const records = await operator.do('searchHistory', { incident, kinds: [kind], peer });
    const details = await Promise.all(records.map(({ seq }) => operator.do('historyRecord', { seq })));
    return details.map((record) => record.detail?.[field]).reverse();
  };
  await expect.poll(async () => (await states('stop.peer', 'state', 'arm-1')).join()).toContain('stopped,requested');
  await expect.poll(async () => (await states('stop.outcome', 'outcome')).join()).toContain('confirmed,in-progress');
});

test('the command line sets, renames and exports', async () => {
  const { run } = await simulatedFleet();
  expect((await run(['roster', 'set', 'spare', '--label', '=1+1', '--groups', 'a, b'])).code).toBe(0);
  expect((await run(['roster', 'rename', 'spare', 'arm-9'])).code).toBe(0);
  expect((await run(['roster', 'export'])).stdout).toContain(`"arm-9","'=1+1","","a, b","in-service"`);
  expect((await run(['roster'])).stdout).toMatch(/spare +Renamed to arm-9 +retired +never-heard +no/);
});

test('a peer out of service that vanishes at work stays counted, by a command too; one at rest does not', async () => {
  const world = await simulatedFleet();
  const operator = await world.open();
  const [working, resting] = ['arm-1', 'arm-2'].map((id) => world.fleet.peer(id).robot);
  resting.running = false;
  for (const id of ['arm-1', 'arm-2']) await operator.do('changeRoster', { id, service: 'out-of-service' });
  await expect.poll(() => operator.rows.get('arm-2')).toMatchObject({ activity: 'idle', motion: 'still' });
  working.fault = resting.fault = 'frozen';
  await expect.poll(() => operator.rows.has('arm-2'), { timeout: 40_000 }).toBe(false);

  const stop = await world.run(['stop', '--wait', '6']);
  expect(stop).toMatchObject({ code: 1, stdout: expect.stringContaining('2 of 3 stopped; no answer from arm-1') });
  await expect.poll(() => operator.summary.stop).toMatchObject({ outcome: 'unconfirmed', total: 3 });
  expect(working.running).toBe(true);
  await operator.do('changeRoster', { id: 'arm-1', service: 'out-of-service' });
  await expect
    .poll(() => operator.summary.stop)
    .toMatchObject({ outcome: 'confirmed', advice: expect.stringMatching(/not counted.*: arm-1, arm-2/) });
}, 90_000);

test('a damaged roster keeps a stop from being confirmed, and is not written over', async () => {
  const world = await simulatedFleet();
  const operator = await world.open();
  await operator.do('changeRoster', { id: 'arm-1', groups: ['Cell A'] });
  const file = join(fleetDir(world.dirs.day, world.env.STRANDS_MESH_NAMESPACE), 'register.json');
  const good = readFileSync(file, 'utf8');
  writeFileSync(file, good.slice(0, 20));
  await expect(operator.do('changeRoster', { id: 'arm-2' })).rejects.toThrow('register.json cannot be read');
  expect(await world.run(['hold', '--group', 'Cell A', '--reason', 'jam'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^\S+register\.json cannot be read/),
  });
  await operator.do('stop');
  await expect.poll(() => operator.summary.stop?.headline).toBe('4 of 4 stopped, but there may be more');
  expect([operator.outcome, world.truth()]).toEqual(['unconfirmed', world.all('locked')]);
  expect(readFileSync(file, 'utf8')).toBe(good.slice(0, 20));
  writeFileSync(file, good);
  await expect.poll(() => operator.outcome).toBe('confirmed');
});
