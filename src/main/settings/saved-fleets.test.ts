import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { allstop, TestConsole } from '../../../test-support/console.ts';
import { confirmedStop, simulatedFleet } from '../../../test-support/simulated-fleet.ts';
import { profileSchema } from '../../shared/profile.ts';
import { activeHome } from '../data-dir.ts';
import { saveProfile } from './fleet-choice.ts';
import { choiceAt, SavedFleets } from './saved-fleets.ts';

const STOP = ['stop', '--wait', '20'];

/** Two fleets with one namespace and the same peer ids. North is the data folder's first, and South has been added. */
async function twoFleets() {
  const [north, south] = [await simulatedFleet(4), await simulatedFleet(2)];
  const dir = north.dirs.day;
  const profileOf = (name: string, { env }: typeof north) =>
    profileSchema.parse({
      name,
      security: 'none',
      namespace: env.STRANDS_MESH_NAMESPACE,
      connect: [`127.0.0.1:${env.STRANDS_MESH_PORT}`],
    });
  const profiles = { north: profileOf('North', north), south: profileOf('South hall', south) };
  const fleets = new SavedFleets(dir, {});
  await saveProfile(dir, profiles.north);
  await fleets.add(profiles.south);
  function open() {
    const operator = new TestConsole(dir, {});
    onTestFinished(() => operator.close());
    return operator;
  }
  return { north, south, dir, profiles, fleets, open, run: (...words: string[]) => allstop(dir, {}, words) };
}

const shown = ({ summary }: TestConsole) => [summary.fleetName, summary.peers.live, summary.peers.total];

test('a console stops only the active fleet, never leaves a held stop, and keeps each fleet apart', async () => {
  const { north, south, profiles, open } = await twoFleets();
  const operator = open();
  await expect.poll(() => shown(operator)).toEqual(['North', 4, 4]);
  await operator.do('setOverrideCode', { code: 'for the north only' });
  const { operatorPublicKey } = await operator.do('settings');

  // The press comes while the switch is already under way.
  const switching = operator.do('switchFleet', { id: 'south-hall' });
  const stopping = confirmedStop(operator);
  await expect(switching).rejects.toThrow('A stop is held on North');
  await stopping;
  await expect(operator.do('switchFleet', { id: 'south-hall' })).rejects.toThrow('A stop is held on North');
  await expect(operator.do('openDemo')).rejects.toThrow('A stop is held on North');
  for (const edit of [{ connect: profiles.south.connect }, { namespace: 'another' }]) {
    await expect(operator.do('connectFleet', { ...profiles.north, ...edit })).rejects.toThrow('A stop is held');
  }
  expect([north.truth(), south.truth()]).toEqual([north.all('locked'), south.all('working')]);

  await operator.do('resume', { reason: 'aisle cleared' });
  await expect.poll(async () => (await operator.do('savedFleets')).fleets[0]!.stopHeld).toBe(false);
  await operator.do('switchFleet', { id: 'south-hall' });
  await expect.poll(() => shown(operator)).toEqual(['South hall', 2, 2]);
  const settings = await operator.do('settings');
  expect(settings.overrideCode).toBe('missing');
  expect(settings.operatorPublicKey).not.toBe(operatorPublicKey);
  expect(await operator.kinds()).not.toContain('stop.pressed');
  await confirmedStop(operator);
  expect([north.truth(), south.truth()]).toEqual([north.all('idle'), south.all('locked')]);

  await operator.close();
  const reopened = open();
  await expect.poll(() => [reopened.summary.fleetName, reopened.outcome]).toEqual(['South hall', 'confirmed']);
});

test('commands name the fleet they stop, and reach another without leaving a held stop', async () => {
  const { north, south, run, open } = await twoFleets();
  const operator = open();
  expect((await run('fleets', 'use', 'south HALL')).code).toBe(0);
  expect((await run('fleets')).stdout).toMatch(/^\* +south-hall +South hall/m);
  expect(shown(operator)[0]).toBe('North');
  await operator.close();

  expect(await run(...STOP)).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Fleet: South hall \(tcp/) });
  expect(await run('fleets', 'use', 'North')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('A stop is held on South hall'),
  });
  expect(await run('stop', '--fleet', 'Nroth')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Nothing sent'),
  });
  expect([north.truth(), south.truth()]).toEqual([north.all('working'), south.all('locked')]);

  const stopped = await run(...STOP, '--fleet', 'North', '--json');
  expect(JSON.parse(stopped.stdout)).toMatchObject({ fleet: { name: 'North' }, outcome: 'confirmed', total: 4 });
  expect(north.truth()).toEqual(north.all('locked'));
  expect((await run('fleets', 'remove', 'North')).stderr).toContain('A stop is held on North');
  expect((await run('fleets', 'remove', 'south-hall')).stderr).toContain('is the active fleet');
  expect((await run('audit', 'search', 'started on')).stdout).toContain('South hall');
}, 150_000);

test('fleets add saves routers and gateways, and refuses what cannot work', async () => {
  const { run, fleets, south } = await twoFleets();
  const address = `127.0.0.1:${south.env.STRANDS_MESH_PORT}`;
  const add = (name: string, ...words: string[]) => run('fleets', 'add', '--name', name, '--unencrypted', ...words);
  expect((await add('Mixed', address, `ws://${address}`)).stderr).toContain('not both');
  expect((await add('north', address)).stderr).toContain('Another saved fleet');
  await add('Routed', `${address},localhost:${south.env.STRANDS_MESH_PORT}`, '--routers');
  await add('Bridged', `ws://${address}`);
  expect(fleets.list().map(({ id }) => id)).toEqual(['default', 'bridged', 'routed', 'south-hall']);
  expect(choiceAt(fleets.home('routed')).settings).toMatchObject({ routers: true, connect: { length: 2 } });
  expect(choiceAt(fleets.home('bridged')).settings).toMatchObject({ gateway: [`ws://${address}/`], connect: [] });
});

test('a broken profile or a lost choice never becomes another fleet or the demo', async () => {
  const { north, dir, fleets, open, run } = await twoFleets();
  const [profile, choice] = [join(fleets.home('south-hall').dir, 'profile.json'), join(dir, 'active-fleet')];
  await fleets.remember('south-hall');
  const damages = [
    () => writeFileSync(profile, '{'),
    () => rmSync(profile),
    ...['', '..', 'gone'].map((text) => () => writeFileSync(choice, text)),
    () => rmSync(choice),
  ];
  for (const damage of damages) {
    damage();
    expect(choiceAt(activeHome(dir, {}))).toMatchObject({ settings: null, firstRun: false });
  }
  expect(await run('stop')).toMatchObject({ code: 2, stdout: expect.stringContaining('Nothing sent') });
  const operator = open();
  expect((await operator.do('stop')).headline).toMatch(/^Nothing sent/);
  await operator.do('switchFleet', { id: 'default' });
  await expect.poll(() => shown(operator)).toEqual(['North', 4, 4]);
  expect(north.truth()).toEqual(north.all('working'));
});

test("variables describe the first fleet only, and a removed fleet's folder is never reused", async () => {
  const { north, dir, fleets, profiles } = await twoFleets();
  await fleets.remember('south-hall');
  const env = { ...north.env, STRANDS_MESH_OVERRIDE_CODE: 'for the north only', STRANDS_MESH_CMD_RATE_HZ: '5' };
  for (const naming of [env, { STRANDS_MESH_LOCAL_DEV: '1' }, { STRANDS_MESH_AUTH_MODE: 'none' }]) {
    expect(activeHome(dir, naming).id).toBe('default');
  }
  for (const idle of [
    { STRANDS_MESH_MULTICAST: '0', ALLSTOP_ROUTERS: '0', STRANDS_MESH_LOCAL_DEV: '0' },
    { STRANDS_MESH_MULTICAST: '1', ALLSTOP_ROUTERS: '1', STRANDS_MESH_LOCAL_DEV: 'false' },
    { STRANDS_MESH_AUTH_MODE: 'mtls', ZENOH_CONNECT: ' ' },
  ]) {
    expect(activeHome(dir, idle).id).toBe('south-hall');
  }
  const named = activeHome(dir, { ...env, ALLSTOP_FLEET: 'south-hall' });
  expect(named.env).toEqual({ ALLSTOP_FLEET: 'south-hall', STRANDS_MESH_CMD_RATE_HZ: '5' });

  await fleets.remember('default');
  const removed = await fleets.remove(fleets.home('default'), 'South hall');
  expect([fleets.list().length, existsSync(removed.dir)]).toEqual([1, true]);
  expect((await fleets.add(profiles.south)).id).toBe('south-hall-2');
  for (const [name, id] of [
    ['../..', 'fleet'],
    ['Default!', 'default-2'],
  ]) {
    expect((await fleets.add({ ...profiles.south, name: name! })).id).toBe(id);
  }
});
