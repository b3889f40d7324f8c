/** One shift, played on two consoles and the command line against unmodified peers, and proved from the peers' side. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test as base } from '../e2e/support/fixture.ts';
import { alarmRow, button, consoleStatus, openScreen, peerRow, stopBanner, stopFleet } from '../e2e/support/screens.ts';
import { card, identify, passphraseOf, submit } from '../e2e/shift-steps.ts';
import { allstop } from '../test-support/console.ts';
import { RealFleet } from './fleet.ts';

const CODE = 'example-override-code';
const RECOVERY = 'seven pallets in the cafe';
const [DAY, NIGHT] = ['day-shift', 'night-shift'];
const CELL = ['arm-2', 'arm-3'];
const REST = ['arm-1', 'arm-4'];
const ROSTER = 'id,location,groups\narm-1,Bay 1,\narm-2,Bay 2,Cell A\narm-3,Bay 2,Cell A\narm-4,Bay 3,\n';

const test = base.extend<{ fleet: RealFleet }>({
  fleet: async ({}, use) => {
    // The last release that resumes by a code.
    const fleet = await RealFleet.create({ version: '0.5.2', env: { STRANDS_MESH_OVERRIDE_CODE: CODE } });
    await use(fleet);
    await fleet.close();
  },
});

test('a shift: a hold, a restart, a handover, a drill, two operators and a restore', async ({ fleet, launch }) => {
  test.setTimeout(600_000);
  const env = { ...fleet.variables(), ALLSTOP_RESUME_SCHEME: 'override-code' };
  const at = (name: string) => join(fleet.folder, name);
  const run = async (where: string, words: string[], input: string[] = [], exits = 0) => {
    const { code, stdout, stderr } = await allstop(at(where), env, words, input.join('\n'));
    expect(code, `${words.join(' ')}\n${stdout}${stderr}`).toBe(exits);
    return stdout;
  };
  const runAs = (name: string, where: string, words: string[], input: string[] = [], exits = 0) =>
    run(where, ['--as', name, ...words], [passphraseOf(name), ...input], exits);
  const open = async (where: string, operator = '') => {
    const opened = await launch({ dataDir: at(where), env: { ...env, ALLSTOP_OPERATOR: operator } });
    await expect(consoleStatus(opened.page)).toContainText('4 live');
    return opened;
  };
  const those = (state: 'moving' | 'locked') => async () => {
    const states = await fleet.states();
    return [...fleet.peers.keys()].filter((_, index) => states[index]![state]).sort();
  };
  const [moving, locked] = [those('moving'), those('locked')];
  const everyone = [...CELL, ...REST].sort();
  const onlyTheRestCanWork = async () => {
    await fleet.work();
    await expect.poll(moving).toEqual(REST);
  };
  const restart = (id: string) =>
    fleet
      .peer(id)
      .kill()
      .then(() => fleet.add(id));

  await test.step('the site is set up, with one peer left on an old code', async () => {
    const peers = async () => {
      await fleet.addAll({ 'arm-1': 'arm', 'arm-2': 'arm', 'arm-3': 'arm' });
      await fleet.add('arm-4', 'arm', { env: { STRANDS_MESH_OVERRIDE_CODE: 'last-year' } });
    };
    const workstations = async () => {
      await Promise.all(['desk', 'office'].map((where) => run(where, ['key', 'set-code'], [CODE])));
      await run('desk', ['shift', 'add', DAY], [passphraseOf(DAY)]);
      const { members } = JSON.parse(
        await runAs(DAY, 'desk', ['shift', 'add', NIGHT, '--json'], [passphraseOf(NIGHT)]),
      );
      for (const { name, publicKey } of members) await run('office', ['operators', 'enrol', name, publicKey]);
      await runAs(DAY, 'desk', ['operators', 'enrol', 'supervisor', (await run('office', ['key'])).trim()]);
      await runAs(DAY, 'desk', ['shift', 'policy', '--two-operators', 'on']);
    };
    await Promise.all([peers(), workstations()]);
    writeFileSync(at('roster.csv'), ROSTER);
    expect(await runAs(DAY, 'desk', ['roster', 'import', at('roster.csv')])).toContain('4 added');
  });
  const deskConsole = await open('desk');
  const [desk, { page: office }] = [deskConsole.page, await open('office', 'supervisor')];

  await test.step('a group is held while the others work', async () => {
    await openScreen(desk, 'Sign in');
    await identify(desk, 'Operator', DAY, 'Sign in');
    await expect(card(desk, 'Signed in')).toContainText(DAY);
    await openScreen(desk, 'Fleet');
    await button(desk, 'Roster').click();
    expect(await moving()).toEqual(everyone);
    await button(desk, 'Hold the group Cell A…').click();
    await submit(desk, { 'Reason for the hold': 'Guard is open' }, 'Hold the group Cell A');
    for (const page of [desk, office]) await expect(stopBanner(page)).toContainText('Held and at rest: arm-2, arm-3');
    expect([await moving(), await locked()]).toEqual([REST, []]);
    await expect(peerRow(office, 'arm-2')).toContainText('console enforces');
    expect(await run('office', ['holds'])).toMatch(/the group Cell A +arm-2, arm-3 +day-shift +20.* Guard is open/);
  });

  await test.step('a held robot restarts at work, and is stopped again', async () => {
    const restarted = await restart('arm-2');
    await expect.poll(moving).toEqual(REST);
    expect((await restarted.state()).stops).not.toEqual([]);
    for (const page of [desk, office]) {
      await openScreen(page, 'Alarms');
      await expect(alarmRow(page, 'Held peer at work').filter({ hasText: 'arm-2' })).toBeVisible();
    }
    expect((await fleet.states(CELL)).map(({ stops }) => stops)).toEqual([[], []]);
  });

  await test.step('the handover shows the hold, the alarm and a note', async () => {
    await expect(stopBanner(desk)).toContainText('Held and at rest: arm-2, arm-3');
    await openScreen(desk, 'Shift');
    await submit(desk, { 'Note for the next shift': 'arm-2 lost power once' }, 'Add the note');
    for (const text of ['Guard is open (day-shift)', 'Held peer at work: arm-2', 'arm-2 lost power once'])
      await expect(desk.getByRole('table', { name: 'What is open' })).toContainText(text);
    await submit(desk, { 'Who takes over': NIGHT, 'Their passphrase': passphraseOf(NIGHT) }, 'Hand over');
    await expect(card(desk, 'Signed in')).toContainText(NIGHT);
  });

  await test.step('a drill finds the peer with the wrong code', async () => {
    const words = ['drill', '--yes', '--anyway', '--warning', '3', '--second', DAY];
    expect(await runAs(NIGHT, 'desk', words, [passphraseOf(DAY)], 1)).toContain('Drill failed on arm-4; 3 of 4');
    expect([await moving(), await locked()]).toEqual([[], ['arm-4']]);
    for (const peer of fleet.peers.values())
      expect(await peer.changes()).toContainEqual(expect.objectContaining({ moving: false, locked: true }));
    await openScreen(desk, 'Readiness');
    const line = (id: string) => card(desk, 'Peers').getByRole('row', { name: id });
    await expect(line('arm-4')).toContainText(/did not accept the override code.*needs a restart/);
    await expect(line('arm-1')).not.toContainText('Never');
    expect(await run('office', ['audit', 'search', '--kind', 'drill.started'])).toContain('a drill by night-shift');

    await restart('arm-4');
    await expect(stopBanner(desk)).not.toContainText('Stop confirmed');
    await onlyTheRestCanWork();
  });

  await test.step('a real stop takes two operators to resume, and the hold outlasts it', async () => {
    await expect(consoleStatus(office)).toContainText('4 live');
    await stopFleet(office);
    expect([await moving(), await locked()]).toEqual([[], everyone]);
    await expect(stopBanner(desk)).toContainText(/Stop confirmed.*Held by supervisor/);
    await button(stopBanner(desk), 'Resume…').click();
    await desk.getByLabel('Reason').fill('Bay 3 is clear');
    await desk.getByRole('checkbox').check();
    await button(desk, 'Ask a second operator').click();
    await expect(button(desk, 'Resume the fleet')).toBeDisabled();

    await openScreen(office, 'Approve');
    const request = office.getByRole('region', { name: 'Another console asks for approval' });
    await expect(request).toContainText(/night-shift.*Bay 3 is clear.*supervisor at.*arm-1, arm-2, arm-3, arm-4/);
    await button(request, 'Approve the resume').click();
    await expect(card(desk, 'Second operator')).toContainText('Approved by supervisor');
    expect(await locked()).toEqual(everyone);
    await button(desk, 'Resume the fleet').click();
    await expect(card(desk, 'Latest resume')).toContainText(/Resume confirmed.*stay held: arm-2, arm-3/);
    expect([await moving(), await locked()]).toEqual([[], []]);
    await expect(stopBanner(office)).toContainText('Held and at rest');
    await onlyTheRestCanWork();
  });

  await test.step('restored into an empty folder, the history verifies and the keys still work', async () => {
    await deskConsole.close();
    mkdirSync(at('vault'));
    const { path } = JSON.parse(await runAs(NIGHT, 'desk', ['backup', 'set-up', at('vault'), '--json'], [RECOVERY]));
    await run('spare', ['backup', 'restore', path], [RECOVERY]);
    expect(JSON.parse(await run('spare', ['audit', 'verify', '--json']))).toMatchObject({ verdict: 'intact' });
    const records = JSON.parse(await run('spare', ['audit', 'search', '--limit', '1000', '--json']));
    expect(records.map(({ kind, actor, summary }) => `${kind} by ${actor}: ${summary}`)).toEqual(
      expect.arrayContaining([
        'hold.placed by day-shift: Held the group Cell A: Guard is open',
        expect.stringMatching(/^hold.breached .*: arm-2 /),
        expect.stringMatching(/^shift.handover by day-shift: .* to night-shift with 0 stops, 1 hold, .* 1 note$/),
        expect.stringMatching(/^drill.report by night-shift: Drill failed on arm-4/),
        'resume.requested by night-shift: Asked to resume, approved by supervisor: Bay 3 is clear',
      ]),
    );

    // The other console has kept the hold meanwhile, and takes its release from the restored operator.
    await onlyTheRestCanWork();
    await runAs(NIGHT, 'spare', ['release', '--group', 'Cell A', '--yes']);
    await expect(stopBanner(office)).toContainText('No stop is held');
    await fleet.work();
    await openScreen(office, 'Fleet');
    await expect(peerRow(office, 'arm-2')).toContainText('Moving');
    expect(await moving()).toEqual(everyone);
  });
});
