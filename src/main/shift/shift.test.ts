import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { allstop } from '../../../test-support/console.ts';
import { listen } from '../../../test-support/listener.ts';
import { confirmedStop, simulatedFleet } from '../../../test-support/simulated-fleet.ts';
import { stopEnvelope } from '../../mesh/envelopes.ts';
import { newHexId } from '../../mesh/ids.ts';
import { BROADCAST_KEY, ESTOP_KEY } from '../../mesh/keys.ts';

const DAY = { name: 'day-shift', passphrase: 'the day passphrase' };
const LEAD = { name: 'shift-lead', passphrase: 'the lead passphrase' };
const locks = (world) => world.fleet.peers.map(({ mesh }) => Boolean(mesh.lockout));
const shownOn = (desk) => desk.summary.stop.held.map(({ id }) => id);
const records = (desk, kind) => desk.do('searchHistory', { kinds: [kind] });

async function twoConsoles() {
  const world = await simulatedFleet(3);
  const [day, night] = [await world.open('day'), await world.open('night')];
  await day.do('enrolOperator', { name: 'night-shift', publicKey: world.signers.night.publicKey });
  await night.do('enrolOperator', { name: 'day-shift', publicKey: world.signers.day.publicKey });
  for (const desk of [day, night]) await expect.poll(() => desk.summary.consoles).toMatchObject([{ enrolled: true }]);
  return { world, day, night };
}

async function requireTwo(desk) {
  await desk.do('addOperator', DAY);
  await desk.do('addOperator', LEAD);
  await desk.do('setShiftPolicy', { twoOperators: true });
}

async function drill(desk) {
  const accepted = (await desk.do('checkDrill')).doubts.map(({ id }) => id);
  return desk.do('runDrill', { accepted, warningS: 3 });
}

test("with nobody signed in a stop is unattributed, no resume goes, and another console's is believed", async () => {
  const { world, day, night } = await twoConsoles();
  await day.do('addOperator', DAY);
  await day.do('signOut');
  expect(await day.do('checkReadiness')).toMatchObject({ ready: true });
  await confirmedStop(day);
  expect(await records(day, 'stop.pressed')).toMatchObject([{ actor: 'unattributed' }]);
  await expect(day.do('resume', { reason: 'clear' })).rejects.toThrow('Sign in');
  await expect(day.do('rotateHistoryKey')).rejects.toThrow('Sign in');
  await expect(day.do('startRun', { peer: 'any', args: { reason: 'go' } })).rejects.toThrow('Sign in');
  const refused = await world.run(['resume', '--reason', 'clear', '--yes']);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('passphrase of day-shift')]);
  expect(locks(world)).toEqual([true, true, true]);

  await night.do('resume', { reason: 'clear' });
  await expect.poll(() => day.summary.stop).toBeNull();
  expect(locks(world)).toEqual([false, false, false]);
});

test('an approval is for one resume of the stops shown, and a new stop or time voids it', async () => {
  const { world, day, night } = await twoConsoles();
  await requireTwo(day);
  await confirmedStop(day);
  const ask = () => day.do('requestApproval', { purpose: 'resume', reason: 'clear', shown: shownOn(day) });
  const resume = (reason = 'clear') => day.do('resume', { reason });
  await expect(resume()).rejects.toThrow('second operator');

  let { id } = await ask();
  await expect(day.do('approveHere', { id, ...DAY })).rejects.toThrow('somebody else');
  await day.do('approveHere', { id, ...LEAD });
  await expect(resume('another reason')).rejects.toThrow('second operator');
  await confirmedStop(day);
  await expect(resume()).rejects.toThrow('a new stop came');

  ({ id } = await ask());
  await expect.poll(() => night.summary.shift.toApprove.map((request) => request.id)).toContain(id);
  await night.do('approveRequest', { id });
  await expect.poll(() => day.summary.shift.request?.approvedBy).toBe('night-shift');
  expect(locks(world)).toEqual([true, true, true]);
  expect((await resume()).outcome).toBe('confirmed');
  expect(locks(world)).toEqual([false, false, false]);
  expect(await records(day, 'resume.requested')).toMatchObject([
    { actor: 'day-shift', summary: 'Asked to resume, approved by night-shift: clear' },
  ]);

  await expect(drill(day)).rejects.toThrow('second operator must approve this drill');
  ({ id } = await day.do('requestApproval', { purpose: 'drill', reason: 'Drill', shown: [] }));
  await day.do('approveHere', { id, ...LEAD });
  onTestFinished(() => void vi.restoreAllMocks());
  vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 301_000);
  await expect.poll(() => day.summary.shift.requestEnded).toContain('expired');
}, 90_000);

test('two commands on two workstations make one resume, and a handover records what is open', async () => {
  const { world, day, night } = await twoConsoles();
  await requireTwo(day);
  await confirmedStop(day);
  await day.do('addShiftNote', { text: 'The gripper of arm-1 sticks' });
  const shown = (await day.do('handover')).items.map(({ id }) => id);
  const handOver = { to: LEAD.name, passphrase: LEAD.passphrase, note: 'Cell 3 is open' };
  await expect(day.do('handOver', { ...handOver, shown: [] })).rejects.toThrow('since you looked');
  await day.do('handOver', { ...handOver, shown });
  await expect.poll(() => day.summary.operator).toBe('shift-lead');
  expect((await records(day, 'shift.handover'))[0].summary).toMatch(
    /^Handed over from day-shift to shift-lead with 1 stop, 0 holds, \d+ alarms?, 1 note: Cell 3 is open$/,
  );
  expect((await day.do('handover')).items.filter(({ kind }) => kind === 'note')).toEqual([]);

  const words = ['--as', 'day-shift', 'resume', '--reason', 'clear', '--yes'];
  const resuming = allstop(world.dirs.day, world.env, words, DAY.passphrase);
  await expect.poll(() => night.summary.shift.toApprove, { timeout: 40_000 }).toHaveLength(1);
  const [{ id }] = night.summary.shift.toApprove;
  const approved = await allstop(world.dirs.night, world.env, ['approve', id.slice(0, 8), '--yes']);
  expect([approved, await resuming]).toMatchObject([{ code: 0 }, { code: 0 }]);
  expect(approved.stderr).toMatch(/Stopped by: day-shift at .*\nUnlocks: arm-1, /);
  expect(locks(world)).toEqual([false, false, false]);
}, 120_000);

test('a drill is announced, marked on both consoles, approved by two, and its proofs outlast a restart', async () => {
  const { world, day, night } = await twoConsoles();
  await requireTwo(day);
  const { id } = await day.do('requestApproval', { purpose: 'drill', reason: 'Drill', shown: [] });
  await day.do('approveHere', { id, ...LEAD });
  const running = drill(day);
  await expect.poll(() => night.summary.shift.drill).toMatchObject({ by: 'day-shift', verified: true });
  await expect.poll(() => locks(world)).toEqual([true, true, true]);
  expect(await running).toMatchObject({ outcome: 'passed', peers: { length: 3 } });
  await expect.poll(() => night.summary.stop).toBeNull();
  expect(locks(world)).toEqual([false, false, false]);
  const [{ incident, summary }] = await records(day, 'stop.pressed');
  expect(summary).toContain('as a drill');
  for (const desk of [day, night]) expect(await records(desk, 'drill.started')).toMatchObject([{ incident }]);
  expect(await night.kinds()).not.toContain('drill.interrupted');
  await day.close();
  const proved = { stopProvedAt: expect.any(Number), resumeProvedAt: expect.any(Number) };
  const reopened = await world.open('day', { STRANDS_MESH_RESUME_PUBLIC_KEY: world.signers.night.publicKey });
  const { peers, checks } = await reopened.do('checkReadiness');
  expect(peers).toMatchObject([proved, proved, proved]);
  expect(checks.at(-1)).toMatchObject({ ok: false, detail: expect.stringContaining('does not list shift-lead,') });
}, 90_000);

test('no real stop is ever resumed by a drill, and none is started over one', async () => {
  const { world, day, night } = await twoConsoles();
  const wire = listen(world.env);
  const staleStop = () => {
    const terms = { stopId: newHexId(), epoch: newHexId(), repeat: false, acknowledged: 0 };
    const { text } = stopEnvelope({ id: 'arm-9', wireId: wire.link.wireId, signer: null }, terms);
    wire.link.put(ESTOP_KEY, JSON.stringify({ ...JSON.parse(text), t: 1 }));
  };
  const stopWhoseLockoutIsLost = async () => {
    for (let repeat = 0; repeat < 5; repeat++) {
      wire.link.put(
        BROADCAST_KEY,
        JSON.stringify({ sender_id: 'shell', turn_id: newHexId(), command: { action: 'stop' } }),
      );
      await sleep(60);
    }
  };
  const realStops = [
    () => night.do('stop'),
    () => day.do('stopPeer', { peer: [...day.rows.keys()][0] }),
    staleStop,
    stopWhoseLockoutIsLost,
  ];
  for (const press of realStops) {
    const sent = (await records(day, 'resume.sent')).length;
    const running = drill(day);
    await expect.poll(() => day.summary.shift.drill?.holdsStop && day.outcome, { timeout: 20_000 }).toBe('confirmed');
    await press();
    expect((await running).outcome).toBe('interrupted');
    await expect(drill(day)).rejects.toThrow('never starts over');
    expect([locks(world), (await records(day, 'resume.sent')).length]).toEqual([[true, true, true], sent]);
    await day.do('resume', { reason: 'clear' });
    await expect.poll(async () => (await day.do('checkDrill')).blockers, { timeout: 20_000 }).toEqual([]);
  }
  const running = drill(day);
  await expect.poll(() => day.summary.shift.drill).not.toBeNull();
  await day.do('stop');
  expect(await running).toMatchObject({ outcome: 'cancelled', peers: [] });
  await expect.poll(() => locks(world)).toEqual([true, true, true]);
}, 150_000);
