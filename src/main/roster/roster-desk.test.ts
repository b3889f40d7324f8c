import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { confirmedStop, simulatedFleet } from '../../../test-support/simulated-fleet.ts';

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
