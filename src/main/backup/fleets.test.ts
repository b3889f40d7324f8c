/** Backups where a data folder holds several fleets, and of everything that a working console keeps. */
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { allstop, TestConsole } from '../../../test-support/console.ts';
import { simulatedFleet } from '../../../test-support/simulated-fleet.ts';
import { profileSchema, type ProfileInput } from '../../shared/profile.ts';
import { note, scratchDir, summaries } from '../audit/testing/fixtures.ts';
import { activeHome, homeOf } from '../data-dir.ts';
import { profilePath, saveProfile } from '../settings/fleet-choice.ts';
import { TestReceiver } from '../webhook/test-receiver.ts';
import { openWorkstation } from '../workstation.ts';
import { Backups } from './backups.ts';
import { restoreBackup } from './restore.ts';
import { readState } from './settings.ts';
import { PASSPHRASE as passphrase, setUpCheaply } from './test-settings.ts';

vi.setConfig({ testTimeout: 120_000 });
const env = { ALLSTOP_KEY_STORE: 'file' };
const patiently = { timeout: 60_000 };

function open(dataDir: string, fleet: string) {
  const workstation = openWorkstation(homeOf(dataDir, env, fleet).dir, env, { passive: true });
  onTestFinished(() => workstation.history.close());
  return { ...workstation, backups: new Backups(workstation, { dataDir, env, fleet }) };
}

async function saved(dataDir: string, fleet: string, profile: ProfileInput = {}) {
  const opened = open(dataDir, fleet);
  await saveProfile(opened.dir, profileSchema.parse({ name: fleet, ...profile }));
  await opened.keys.set('whose', fleet);
  await opened.history.recordDurably(note(`in ${fleet}`));
  return opened;
}

const restore = (backup: string, dataDir: string) => restoreBackup({ backup, passphrase, dataDir, env });
const profileIn = (dir: string) => JSON.parse(readFileSync(profilePath(dir), 'utf8'));

test('each fleet comes back in its own place, with every file that its profile names', async () => {
  const [old, outside, fresh] = [scratchDir(), scratchDir(), join(scratchDir(), 'new')];
  const [ca, cert, key, aclFile] = ['ca', 'cert', 'key', 'acl'].map((name) => {
    writeFileSync(join(outside, name), `the ${name}`);
    return join(outside, name);
  });
  const gone = join(outside, 'gone');
  const top = await saved(old, 'default', { gateway: ['wss://gateway:10000'], tls: { ca, cert: gone, key: '' } });
  const lab = await saved(old, 'lab', { connect: ['hub:7447'], routers: true, tls: { ca, cert, key }, aclFile });
  const [topFolder, labFolder] = [await setUpCheaply(top.dir), await setUpCheaply(lab.dir)];
  expect((await top.backups.backUp()).notes).toEqual([expect.stringContaining(gone)]);
  expect((await lab.backups.backUp()).notes).toEqual([]);
  rmSync(outside, { recursive: true });

  const { dir } = await restore(labFolder, fresh);
  expect(activeHome(fresh, {})).toMatchObject({ id: 'lab', dir });
  const { tls, aclFile: rules, ...rest } = profileIn(dir);
  const texts = [tls.ca, tls.cert, tls.key, rules].map((path) => readFileSync(path, 'utf8'));
  expect(texts).toEqual(['the ca', 'the cert', 'the key', 'the acl']);
  expect(rest).toMatchObject({ connect: ['hub:7447'], routers: true });
  expect(await restore(topFolder, fresh)).toMatchObject({ fleet: 'default', verdict: 'intact' });
  expect(activeHome(fresh, {}).id).toBe('lab');
  expect(profileIn(fresh)).toMatchObject({
    gateway: ['wss://gateway:10000'],
    tls: { ca: expect.stringContaining(fresh), cert: gone, key: '' },
  });
  for (const fleet of ['default', 'lab']) {
    const { keys, history } = open(fresh, fleet);
    expect([await keys.get('whose'), await summaries(history, { kinds: ['peer'] })]).toEqual([fleet, [`in ${fleet}`]]);
  }
  await expect(restore(labFolder, fresh)).rejects.toThrow(/only into an empty/);

  // Where Allstop has been opened with no fleet, its keys are left alone. Nor does one fleet's backup hold another.
  const opened = scratchDir();
  // Without this, a checkout opens the demo.
  mkdirSync(join(opened, 'profiles'));
  const installed = new TestConsole(opened, { ALLSTOP_FLEET: 'default' });
  onTestFinished(() => installed.close());
  const { operatorPublicKey } = await installed.do('settings');
  await expect.poll(() => [installed.summary.mode, operatorPublicKey]).toEqual(['unconfigured', expect.any(String)]);
  expect(await installed.do('restoreBackup', { backup: topFolder, passphrase })).toMatchObject({ fleet: 'restored' });
  expect([activeHome(opened, {}).id, await installed.do('settings')]).toMatchObject([
    'restored',
    { operatorPublicKey },
  ]);
  expect(readdirSync(activeHome(opened, {}).dir)).not.toContain('profiles');

  // A further fleet never takes the stop button from the one in use.
  const inUse = scratchDir();
  await saved(inUse, 'default');
  await restore(labFolder, inUse);
  expect(activeHome(inUse, {}).id).toBe('default');
});

test('a console backs up the fleets that it is not showing, and alarms for one that is left out or failing', async () => {
  const world = await simulatedFleet(1);
  const dataDir = world.dirs.day;
  const [lab, yard] = [await saved(dataDir, 'lab'), await saved(dataDir, 'yard')];
  await Promise.all([setUpCheaply(dataDir), setUpCheaply(lab.dir)]);
  const day = await world.open();
  const alarm = () => day.alarms.find(({ kind, active }) => kind === 'backup-failing' && active)?.latest;
  await expect.poll(alarm, patiently).toMatch(/"yard": Another saved fleet is backed up, and this one is not/);
  expect(await world.run(['backup', 'status'])).toMatchObject({ code: 1, stdout: expect.stringMatching(/yard/) });
  await yard.backups.turnOff();
  await expect
    .poll(() => [dataDir, lab.dir].map((dir) => readState(dir).last?.problem), patiently)
    .toEqual([null, null]);
  await expect.poll(alarm, patiently).toBeUndefined();
  await day.close();

  // With no console open, a scheduler's command sees to them too.
  const folder = await setUpCheaply(yard.dir);
  renameSync(folder, `${folder}-away`);
  expect(await world.run(['backup', 'now'])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Backed up[^]*"yard".*Is its drive connected/),
  });
});

test('the roster, holds, near misses, operators and webhook come back, and none acts on its own', async () => {
  const [world, receiver] = [await simulatedFleet(2), await TestReceiver.start()];
  onTestFinished(() => receiver.close());
  const day = await world.open();
  const [peer] = day.rows.keys();
  await day.do('importRoster', { base64: btoa('id,label\nnever-seen,Dock crane\n') });
  await day.do('placeHold', { target: { kind: 'peer', name: peer }, reason: 'loose gripper' });
  const { id: incident } = await day.do('markIncident', { title: 'a pallet slid' });
  await day.do('setIncidentCause', { incident, text: 'wet floor' });
  await day.do('setWebhook', receiver.target);
  const { publicKey } = await day.do('addOperator', { name: 'day-shift', passphrase });
  const folder = await setUpCheaply(day.dataDir);
  const marked = () => day.do('incidentDetail', { incident });
  await expect.poll(async () => (await marked()).attachments).not.toEqual([]);
  const { attachments } = await marked();
  await day.do('backUpNow');
  await day.close();

  const dataDir = join(scratchDir(), 'new');
  const { code, stdout } = await allstop(dataDir, world.env, ['backup', 'restore', folder], passphrase);
  expect([code, stdout]).toEqual([0, expect.stringMatching(new RegExp(`holds on ${peer}[^]*webhook`))]);
  receiver.received.length = 0;
  const restored = new TestConsole(dataDir, world.env);
  onTestFinished(() => restored.close());
  await expect.poll(() => restored.alarmKinds).toContain('webhook-failing');
  expect(receiver.received).toEqual([]);
  const { lines, holds } = await restored.do('listRoster');
  expect([JSON.stringify(lines), holds]).toEqual([expect.stringContaining('Dock crane'), []]);
  const nearMiss = await restored.do('incidentDetail', { incident });
  for (const words of ['a pallet slid', 'wet floor']) expect(JSON.stringify(nearMiss)).toContain(words);
  expect(nearMiss.attachments).toEqual(expect.arrayContaining(attachments));
  await expect(restored.do('declareLoss', { reason: 'left on a train' })).rejects.toThrow(/Sign in/);
  await restored.do('signIn', { name: 'day-shift', passphrase });
  expect(await restored.do('declareLoss', { reason: 'left on a train' })).toContain(publicKey);

  // The runbook's way to new keys for named operators.
  await expect(restored.do('replaceLostKey')).rejects.toThrow(/Remove them all/);
  await restored.do('removeOperator', { name: 'day-shift' });
  await restored.do('replaceLostKey');
  expect((await restored.do('addOperator', { name: 'day-shift', passphrase })).publicKey).not.toBe(publicKey);
  const { items } = await restored.do('lossReport');
  expect(items.filter(({ subject }) => subject === 'this console').map(({ state }) => state)).toEqual(['done', 'done']);
});
