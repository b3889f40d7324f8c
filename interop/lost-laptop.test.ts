/** The last steps of the runbook in docs/backups.md, against unmodified peers. */
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Router } from '../site/router.ts';
import { scratch } from '../src/agent/test-support.ts';
import { restoreBackup } from '../src/main/backup/restore.ts';
import { PASSPHRASE as passphrase, setUpCheaply } from '../src/main/backup/test-settings.ts';
import { vacantPort } from '../src/mesh/test-support.ts';
import type { LossReport } from '../src/shared/backup.ts';
import { allstop, TestConsole } from '../test-support/console.ts';
import { confirmedStop } from '../test-support/simulated-fleet.ts';
import { RealFleet, RealPeer } from './fleet.ts';

type Variables = Record<string, string>;

async function open(dataDir: string, env: Variables, peers: number) {
  const opened = new TestConsole(dataDir, env);
  onTestFinished(() => opened.close());
  await expect.poll(() => opened.summary.peers.live).toBe(peers);
  return opened;
}

/** Returns the console of the new machine. */
async function restoreAndDeclare(lost: TestConsole, env: Variables, peers: number) {
  const dataDir = join(scratch(), 'new');
  const backup = await setUpCheaply(lost.dataDir);
  await lost.do('backUpNow');
  await lost.close();
  await restoreBackup({ backup, passphrase, dataDir, env: { ALLSTOP_KEY_STORE: 'file' } });
  const restored = await open(dataDir, env, peers);
  await restored.do('declareLoss', { reason: 'left on a train' });
  return restored;
}

async function states(desk: TestConsole, what: LossReport['items'][number]['what']) {
  const { items } = await desk.do('lossReport');
  return Object.fromEntries(items.flatMap((item) => (item.what === what ? [[item.subject, item.state]] : [])));
}

test('a peer left on the old override code stays outstanding', async () => {
  const fleet = await RealFleet.create({
    version: '0.5.2',
    tls: true,
    env: { STRANDS_MESH_OVERRIDE_CODE: 'the-new-override-code' },
  });
  onTestFinished(() => fleet.close());
  const env = { ...fleet.variables(), ALLSTOP_RESUME_SCHEME: 'override-code' };
  await fleet.add('arm-1');
  await fleet.add('arm-2', 'arm', { env: { STRANDS_MESH_OVERRIDE_CODE: 'the-old-override-code' } });
  const lost = await open(scratch(), env, 2);
  await lost.do('setOverrideCode', { code: 'the-old-override-code' });
  const desk = await restoreAndDeclare(lost, env, 2);
  const [resumes, certificates] = await Promise.all([states(desk, 'resume'), states(desk, 'certificate')]);
  expect(resumes).toMatchObject({ 'this console': 'outstanding' });
  expect(certificates).toEqual({ 'this console': 'outstanding', 'arm-1': 'unknown', 'arm-2': 'unknown' });
  await desk.do('setOverrideCode', { code: 'the-new-override-code' });
  await confirmedStop(desk);
  await desk.do('resume', { reason: 'proving the new code' });
  await expect
    .poll(() => states(desk, 'resume'))
    .toEqual({ 'this console': 'done', 'arm-1': 'done', 'arm-2': 'outstanding' });
});

test('after the certificate step, the lost machine no longer gets in', { timeout: 300_000 }, async () => {
  const [lostDir, root] = [scratch(), scratch()];
  const address = `127.0.0.1:${await vacantPort()}`;
  const folderOf = (site: string, name: string) => join(root, site, 'members', name);
  async function succeeds(dataDir: string, ...words: string[]) {
    const result = await allstop(dataDir, {}, words);
    expect(result).toMatchObject({ code: 0 });
    return result.stdout;
  }
  function connect(dataDir: string, site: string, name: string) {
    const files = { ca: 'ca.pem', cert: 'member.pem', key: 'member.key', acl: 'acl.json5' };
    const options = Object.entries(files).map(([option, file]) => `--${option}=${join(folderOf(site, name), file)}`);
    return allstop(dataDir, {}, ['connect', address, '--routers', ...options]);
  }
  async function startRouter(site: string) {
    const folder = folderOf(site, 'router-1');
    const router = await Router.start({ folder, config: 'zenohd.json5', listen: `tls/${address}` });
    onTestFinished(() => router.kill());
    return router;
  }
  async function startRobot(site: string) {
    const script = ['--norc', '-c', '. "$1/mesh.env" && env', 'bash', folderOf(site, 'arm-1')];
    const printed = execFileSync('bash', script, { env: { PATH: process.env.PATH }, encoding: 'utf8' });
    const env = Object.fromEntries(
      [...printed.matchAll(/^((?:STRANDS|ZENOH)_\w+)=(.*)$/gm)].map((line) => line.slice(1)),
    );
    const robot = new RealPeer('arm-1', 'arm', '0.5.3', { ...env, STRANDS_MESH_AUDIT_DIR: scratch() });
    onTestFinished(() => robot.kill());
    await robot.state();
    return robot;
  }
  const members = ['--router', address, '--robot', 'arm-1=127.0.0.1', '--console', 'desk'];
  const site = join(root, 'plant');
  await succeeds(lostDir, 'site', 'init', site, ...members);
  const router = await startRouter('plant');
  let [robot] = await Promise.all([startRobot('plant'), connect(lostDir, 'plant', 'desk')]);
  let desk = await restoreAndDeclare(await open(lostDir, {}, 1), {}, 1);
  const { dataDir } = desk;
  const { keys, items } = await desk.do('lossReport');
  expect(items.filter(({ what }) => what === 'certificate')).toMatchObject([{ state: 'outstanding' }]);
  const newKey = await desk.do('replaceLostKey');
  await desk.close();

  // A router that knows the new name, and has yet to forget the old.
  await succeeds(dataDir, 'site', 'add', site, '--console', 'desk-2', `--resume-key=${newKey}`);
  await router.restart();
  await succeeds(dataDir, 'site', 'remove', site, 'desk', `--resume-key=${keys[0]}`);
  await connect(dataDir, 'plant', 'desk-2');
  desk = await open(dataDir, {}, 1);
  expect(await states(desk, 'certificate')).toEqual({ 'this console': 'done', [`tls/${address}`]: 'outstanding' });

  await Promise.all([robot.kill(), router.restart()]);
  robot = await startRobot('plant');
  // Whoever has the laptop keeps the old rules, which name it.
  const lost = new TestConsole(lostDir, {});
  onTestFinished(() => lost.close());
  await expect.poll(() => lost.summary.link.state).toBe('up');
  await lost.do('stop');
  await expect.poll(() => lost.outcome).toMatch(/unconfirmed|nothing-sent/);
  expect([lost.summary.peers.live, await robot.state()]).toMatchObject([0, { moving: true, locked: false }]);
  await lost.close();
  await confirmedStop(desk);
  expect((await desk.do('resume', { reason: 'proving the new keys' })).outcome).toBe('confirmed');
  await desk.close();
  expect(await succeeds(dataDir, 'lost', 'status')).toContain('5 of 5 checks done');

  // Had the site's own folder been on the laptop too, only a new authority would do.
  await Promise.all([
    robot.kill(),
    router.kill(),
    succeeds(dataDir, 'site', 'init', join(root, 'plant-2'), ...members),
  ]);
  await startRouter('plant-2');
  await Promise.all([startRobot('plant-2'), connect(dataDir, 'plant-2', 'desk')]);
  desk = await open(dataDir, {}, 1);
  // It is live from its first telemetry, and shows its certificate only with its next heartbeat.
  await expect.poll(() => states(desk, 'certificate')).toEqual({ 'this console': 'done', 'arm-1': 'done' });
  expect(await allstop(lostDir, {}, ['peers'])).toMatchObject({ code: 1 });
});
