import { readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as breathe, setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { listen } from '../../test-support/listener.ts';
import { confirmedStop, simulatedFleet } from '../../test-support/simulated-fleet.ts';
import { DEMO_NAMESPACE } from '../demo/network.ts';
import { ESTOP_KEY, RESUME_KEY } from '../mesh/keys.ts';
import { canonicalJson } from '../mesh/python-json.ts';
import { signAssertion } from '../mesh/resume-proof.ts';
import { fleetDir } from './settings/fleet-choice.ts';

async function twoConsoles({ enrolled }: { enrolled: boolean }) {
  const world = await simulatedFleet();
  const [day, night] = [await world.open('day'), await world.open('night')];
  if (enrolled) {
    await day.do('enrolOperator', { name: 'night-shift', publicKey: world.signers.night.publicKey });
    await night.do('enrolOperator', { name: 'day-shift', publicKey: world.signers.day.publicKey });
  }
  await expect.poll(() => [day.summary.consoles.length, night.summary.consoles.length]).toEqual([1, 1]);
  return { world, day, night };
}

test('each shows the other and who holds the stop, neither keeps the other sending, and one resume releases both', async () => {
  const { world, day, night } = await twoConsoles({ enrolled: true });
  const wire = listen(world.env);
  await confirmedStop(day);
  await expect
    .poll(() => night.summary.stop)
    .toMatchObject({ outcome: 'confirmed', total: 4, held: [{ operator: 'day-shift', local: false }] });
  await expect
    .poll(() => night.summary.consoles)
    .toMatchObject([{ operator: 'day-shift', holdsStop: true, enrolled: true }]);

  await world.fleet.restart(world.fleet.peer('arm-1'));
  await expect.poll(world.truth).toEqual(world.all('locked'));
  await expect.poll(() => [day.outcome, night.outcome]).toEqual(['confirmed', 'confirmed']);
  await sleep(1500);
  const sent = () => wire.texts().filter((text) => !text.includes('"mac"')).length;
  const before = sent();
  await sleep(1500);
  expect(sent()).toBe(before);

  expect((await night.do('resume', { reason: 'cleared' })).outcome).toBe('confirmed');
  await expect.poll(() => day.summary.stop).toBeNull();
  await sleep(1500);
  expect(world.truth()).toEqual(world.all('idle'));
  expect([...day.alarmKinds, ...night.alarmKinds].filter((kind) => kind !== 'stop-unconfirmed')).toEqual([]);
});

test('two operators corroborate as verified, and only as claimed once one is revoked', async () => {
  const { world, day, night } = await twoConsoles({ enrolled: true });
  await day.do('revokeOperator', { publicKey: world.signers.night.publicKey });
  await confirmedStop(day);
  await sleep(600);
  await confirmedStop(night);
  await expect.poll(() => night.alarmKinds).toContain('corroborated-verified');
  await expect.poll(() => day.alarmKinds).toContain('corroborated-claimed');
  expect(day.alarmKinds).not.toContain('corroborated-verified');
});

test('a console that starts during a stop takes it up and can resume it', async () => {
  const world = await simulatedFleet();
  await confirmedStop(await world.open('day'));
  const night = await world.open('night');
  await expect.poll(() => night.outcome).toBe('confirmed');
  expect((await night.do('resume', { reason: 'cleared' })).outcome).toBe('confirmed');
  expect(world.truth()).toEqual(world.all('idle'));
});

test.for([true, false])(
  'a console that was away halts no resumed fleet (the resumer is enrolled: %s)',
  async (enrolled) => {
    const { world, day, night } = await twoConsoles({ enrolled });
    await confirmedStop(day);
    await expect.poll(() => night.outcome).toBe('confirmed');
    await day.close();
    await night.do('resume', { reason: 'cleared' });
    for (const { robot } of world.fleet.peers) robot.running = true;

    const back = await world.open('day');
    await expect.poll(() => back.outcome).toBe(enrolled ? undefined : 'disputed');
    await sleep(1200);
    expect(world.truth()).toEqual(world.all('working'));
    if (enrolled) return;
    expect(back.summary.stop!.headline).toContain('has not restarted');
    expect(back.alarmKinds).toContain('stop-disputed');
    await confirmedStop(back);
    expect(world.truth()).toEqual(world.all('locked'));
  },
);

test.for([5, 11])('after %i minutes off, with no record, a stop holds only up to ten', async (minutes) => {
  const world = await simulatedFleet();
  const day = await world.open();
  await confirmedStop(day);
  await day.close();
  for (const peer of [...world.fleet.peers]) await world.fleet.restart(peer);
  const folder = join(fleetDir(world.dirs.day, DEMO_NAMESPACE), 'stops');
  const then = new Date(Date.now() - minutes * 60_000);
  for (const path of readdirSync(folder).map((name) => join(folder, name))) {
    writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), at: then.getTime() }));
    utimesSync(path, then, then);
  }
  const back = await world.open();
  await expect.poll(() => back.outcome).toBe(minutes > 10 ? 'disputed' : 'confirmed');
  await sleep(1000);
  expect(world.truth()).toEqual(world.all(minutes > 10 ? 'working' : 'locked'));
});

test('a repeat of a released stop neither latches nor alerts', async () => {
  const world = await simulatedFleet();
  const day = await world.open();
  await confirmedStop(day);
  const stopId = day.summary.stop!.held[0]!.id;
  const other = world.fleet.dial();
  const repeat = () =>
    other.put(
      ESTOP_KEY,
      JSON.stringify({
        peer_id: 'other',
        t: Date.now() / 1000,
        source_zid: other.wireId,
        allstop: { stop_id: stopId, repeat: true },
      }),
    );
  await sleep(600);
  const resumed = day.do('resume', { reason: 'cleared' });
  repeat();
  expect((await resumed).outcome).not.toBe('cancelled');
  if (day.summary.stop) await day.do('resume', { reason: 'again' });
  await sleep(600);
  repeat();
  await expect.poll(() => day.summary.peers.locked).toBe(4);
  expect(day.summary.stop).toBeNull();
  expect(day.alarmKinds).toEqual([]);
});

test('a flood of bad proofs does not make the console miss a good one', async () => {
  const { world, day, night } = await twoConsoles({ enrolled: true });
  await confirmedStop(day);
  await expect.poll(() => night.outcome).toBe('confirmed');
  for (const { robot } of world.fleet.peers) robot.fault = 'frozen';
  const stranger = world.fleet.dial();
  for (let count = 0; count < 200; count++) {
    await sleep(1);
    stranger.put(
      RESUME_KEY,
      JSON.stringify({ peer_id: 'stranger', t: Date.now() / 1000, source_zid: stranger.wireId, assertion: { v: 1 } }),
    );
  }
  await expect.poll(() => day.alarms.find(({ kind }) => kind === 'resume-bad-proof')?.count).toBeGreaterThan(100);
  for (const { robot } of world.fleet.peers) robot.fault = 'none';
  await expect.poll(() => [day.outcome, night.outcome]).toEqual(['confirmed', 'confirmed']);
  await night.do('resume', { reason: 'cleared' });
  await expect.poll(() => day.kinds()).toContain('resume.heard');
  await expect.poll(() => day.summary.stop).toBeNull();
});

test(
  '100,000 replays from 10,000 issuers make a few alarms, no growth in memory, and a stop that lands',
  { timeout: 180_000 },
  async () => {
    const world = await simulatedFleet();
    const day = await world.open();
    const stranger = world.fleet.dial();
    const original = { peer_id: 'arm-1', t: Date.now() / 1000 + 50, source_zid: stranger.wireId };
    setFlagsFromString('--expose-gc');
    const collect = runInNewContext('gc') as () => void;
    const heapAfterCollection = () => (collect(), process.memoryUsage().heapUsed);
    const replays = () =>
      day.alarms.filter(({ kind }) => kind === 'stop-replay').reduce((sum, { count }) => sum + count, 0);
    const flood = async (upTo: number) => {
      // Zenoh drops what a busy link cannot carry, so this goes on until the console has really judged that many.
      for (let sent = 0; replays() < upTo && sent < 10 * upTo; sent++) {
        stranger.put(ESTOP_KEY, JSON.stringify({ ...original, peer_id: `issuer-${sent % 10_000}` }));
        if (sent % 20 === 0) await breathe();
      }
      expect(replays()).toBeGreaterThanOrEqual(upTo);
    };

    await flood(20_000);
    const warm = heapAfterCollection();
    await expect.poll(world.truth).toEqual(world.all('locked'));
    for (const { robot } of world.fleet.peers) robot.running = true;
    const flooding = flood(100_000);
    await confirmedStop(day);
    await flooding;
    expect(world.truth()).toEqual(world.all('locked'));
    expect(heapAfterCollection() - warm).toBeLessThan(8_000_000);
    expect(day.alarms.filter(({ kind }) => kind === 'stop-replay')).toHaveLength(4);
    expect(day.alarms.length).toBeLessThan(10);
    expect((await day.kinds()).length).toBeLessThan(500);
  },
);

test.for(['slow peers', 'a command in between'])('an old stop halts no resumed fleet, given %s', async (twist) => {
  const { world, day, night } = await twoConsoles({ enrolled: false });
  await confirmedStop(day);
  await expect.poll(() => night.outcome).toBe('confirmed');
  await day.close();
  await night.do('resume', { reason: 'cleared' });
  await night.close();
  for (const { robot } of world.fleet.peers)
    Object.assign(robot, { running: true, fault: twist === 'slow peers' ? 'frozen' : 'none' });
  if (twist !== 'slow peers') await world.run(['peers']);
  const opening = world.open('day');
  await sleep(1500);
  for (const { robot } of world.fleet.peers) robot.fault = 'none';
  const back = await opening;
  await expect.poll(() => back.outcome).toBe('disputed');
  await back.close();
  expect((await world.open('day')).outcome).toBe('disputed');
  expect(world.truth()).toEqual(world.all('working'));
});

test('a resume does not release a stop that its operator had not seen', async () => {
  const { world, day, night } = await twoConsoles({ enrolled: true });
  await confirmedStop(day);
  const shown = day.summary.stop!.held.map(({ id }) => id);
  await sleep(600);
  await confirmedStop(night);
  await expect.poll(() => day.summary.stop!.held.length).toBe(2);
  await expect(day.do('resume', { reason: 'cleared', shown })).rejects.toThrow('a new stop came');

  const resumed = world.run(['resume', '--reason', 'cleared', '--yes']);
  await expect.poll(async () => (await day.kinds()).filter((kind) => kind === 'console.started').length).toBe(2);
  await night.do('stop');
  expect((await resumed).code).toBe(1);
  await expect.poll(world.truth).toEqual(world.all('locked'));
});

test("a resume for one peer leaves the others' stop held, and a moving robot's alarm up", async () => {
  const world = await simulatedFleet();
  const day = await world.open();
  const link = world.fleet.dial();
  world.fleet.peer('arm-1').robot.fault = 'false-ok';
  await day.do('stop');
  await expect.poll(() => day.summary.stop?.headline).toBe('3 of 4 stopped; still moving: arm-1');
  const assertion = signAssertion(world.signers.day.privateKey, world.fleet.peer('arm-2').mesh.lockout!.epoch, [
    'arm-2',
  ]);
  link.put(
    RESUME_KEY,
    JSON.stringify({ peer_id: 'other', t: Date.now() / 1000, source_zid: link.wireId, assertion: '@' }).replace(
      '"@"',
      canonicalJson(assertion),
    ),
  );
  await expect.poll(() => day.summary.stop).toMatchObject({ outcome: 'disputed', useHardwareStop: true });
  expect(day.alarms.find(({ kind }) => kind === 'moving-after-stop')?.active).toBe(true);
});

test('a stop for one site does not halt another that shares its namespace and data folder', async () => {
  const [here, there] = [await simulatedFleet(), await simulatedFleet()];
  const day = await here.open();
  await here.run(['stop', '--wait', '2'], there.env);
  expect(there.truth()).toEqual(there.all('locked'));
  await day.close();
  const back = await here.open();
  await expect.poll(() => back.summary.stop?.headline).toContain('another address');
  expect(here.truth()).toEqual(here.all('working'));
});
