/** A whole console on real Zenoh, with the command line as another process on its data folder. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { allstop } from '../../../test-support/console.ts';
import { confirmedStop, simulatedFleet } from '../../../test-support/simulated-fleet.ts';
import { reviewState } from '../../shared/incident-words.ts';
import { historyPaths } from '../audit/paths.ts';
import { scratchDir } from '../audit/testing/fixtures.ts';

vi.setConfig({ testTimeout: 180_000 });

test("the command line marks a near miss from the open console's buffer, and stops nothing", async () => {
  const world = await simulatedFleet(3);
  const day = await world.open();
  await expect.poll(() => [...day.rows.values()].some(({ motion }) => motion === 'moving')).toBe(true);
  const moving = [...day.rows.values()].find(({ motion }) => motion === 'moving').id;
  await day.do('changeRoster', { id: moving, label: 'By the door' });

  const marked = await world.run(['incident', 'mark', 'swung', 'wide', '--at', '0s', '--json']);
  expect(marked.code).toBe(0);
  const { id, marking, attachments } = JSON.parse(marked.stdout);
  const pieces = attachments.map(({ sha256 }) =>
    JSON.parse(gunzipSync(readFileSync(join(historyPaths(world.dirs.day).attachments, sha256)))),
  );
  const kept = pieces.flatMap(({ peers }) => peers.filter((peer) => peer.id === moving));
  expect(kept.flatMap(({ changes }) => changes.map(([, fields]) => fields.motion))).toContain('moving');
  expect(kept.flatMap(({ motion }) => motion.times).length).toBeGreaterThan(3);
  const detail = await day.do('incidentDetail', { incident: id });
  expect(detail).toMatchObject({ kind: 'near-miss', title: 'swung wide', lanes: [] });
  expect(marking.kept.to).toBeGreaterThanOrEqual(detail.openedAt);
  expect(world.truth().join()).not.toContain('locked');
  expect((await day.kinds()).filter((kind) => kind.startsWith('stop.'))).toEqual([]);

  // It takes in what was recorded before it, and nothing that came after.
  await confirmedStop(day);
  const kinds = (await day.do('searchHistory', { incident: id })).map(({ kind }) => kind);
  expect(kinds).toEqual(expect.arrayContaining(['roster.changed', 'incident.marked']));
  expect(kinds).not.toContain('stop.pressed');

  await day.close();
  const later = await world.run(['incident', 'mark', 'after closing']);
  expect([later.code, later.stdout]).toEqual([0, expect.stringMatching(/\[Near miss].*after closing\nKept \d/)]);
  expect((await world.run(['audit', 'verify'])).stdout).toMatch(/^Intact/);
});

test('a review only adds records, shows a change after sign-off, and needs the signed-in operator', async () => {
  const world = await simulatedFleet(1);
  const day = await world.open();
  const lead = { name: 'shift-lead', passphrase: 'the lead passphrase' };
  await day.do('addOperator', lead);
  await day.do('signOut');
  const { id: incident, openedBy } = await day.do('markIncident', { title: 'close call' });
  expect(openedBy).toBe('unattributed');
  const review = async () => (await day.do('incidentDetail', { incident })).review;
  const signOff = async (revision) =>
    day.do('signOffIncident', { incident, revision: revision ?? (await review()).revision });
  await expect(day.do('setIncidentCause', { incident, text: 'x' })).rejects.toThrow('Sign in');
  await expect(signOff()).rejects.toThrow('Sign in to sign off');

  await day.do('signIn', lead);
  await expect(signOff()).rejects.toThrow('Give a cause');
  await day.do('setIncidentCause', { incident, text: 'worn brake' });
  const { revision: seen } = await review();
  await day.do('addIncidentAction', { incident, text: 'replace it' });
  await day.do('addIncidentAction', { incident, text: 'check the rest' });
  await day.do('changeIncidentAction', { incident, number: 1, state: 'done' });
  await expect(day.do('changeIncidentAction', { incident, number: 3, state: 'done' })).rejects.toThrow('no action 3');
  await expect(signOff(seen)).rejects.toThrow('has just changed');
  await signOff();
  await day.do('setIncidentCause', { incident, text: 'worn brake' });
  expect(reviewState(await review())).toBe('Signed off, 1 action open');

  await day.do('setIncidentCause', { incident, text: 'wrong payload' });
  await day.do('addIncidentNote', { incident, text: 'weighed it' });
  expect(await review()).toMatchObject({
    cause: { text: 'wrong payload' },
    actions: [{ text: 'replace it', state: 'done' }, { state: 'open' }],
    signOff: {
      by: 'shift-lead',
      changes: [{ summary: 'Cause changed to: wrong payload' }, { summary: 'weighed it' }],
    },
  });
  expect(await day.do('searchHistory', { kinds: ['incident.cause'] })).toMatchObject([
    { summary: 'After sign-off: Cause changed to: wrong payload' },
    { summary: 'Cause: worn brake' },
  ]);
  const out = join(scratchDir(), 'report.html');
  await world.run(['audit', 'export', '--incident', 'last', '--format', 'html', '--out', out]);
  expect(readFileSync(out, 'utf8')).toMatch(/<h1>Near miss[^]*Changed after sign-off[^]*Action 1, done[^]*worn brake/);

  // The console's sign-in does not serve the command line, and --yes is no passphrase.
  const command = (input) => allstop(world.dirs.day, world.env, ['incident', 'sign-off', 'last', '--yes'], input);
  expect(await command('')).toMatchObject({ code: 1, stderr: expect.stringContaining('passphrase of shift-lead') });
  expect(await command(lead.passphrase)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Signed off by shift-lead'),
  });
  expect(reviewState(await review())).toBe('Signed off, 1 action open');
});

test('a drill is labelled on the console that ran it, on one that heard it, and on the command line', async () => {
  const world = await simulatedFleet(2);
  const [day, night] = [await world.open('day'), await world.open('night')];
  await night.do('enrolOperator', { name: 'day-shift', publicKey: world.signers.day.publicKey });
  await expect.poll(() => day.summary.consoles.filter(({ publicKey }) => publicKey)).toHaveLength(1);
  const accepted = (await day.do('checkDrill')).doubts.map(({ id }) => id);
  expect((await day.do('runDrill', { accepted, warningS: 3 })).outcome).toBe('passed');
  for (const desk of [day, night]) expect(await desk.do('listIncidents', {})).toMatchObject([{ kind: 'drill' }]);
  expect((await world.run(['incident', 'list'])).stdout).toContain('[Drill] by day-shift');
});
