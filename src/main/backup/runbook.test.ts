/** The runbook of docs/backups.md, by its own commands, against peers, an agent and a second console on a real mesh. */
import { X509Certificate } from 'node:crypto';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { allstop, TestConsole } from '../../../test-support/console.ts';
import { confirmedStop, simulatedFleet } from '../../../test-support/simulated-fleet.ts';
import { spawnAgent } from '../../cli/agent/test-desk.ts';
import { TestAuthority } from '../../mesh/test-certificates.ts';
import type { LossReport } from '../../shared/backup.ts';
import { scratchDir } from '../audit/testing/fixtures.ts';
import { certificateFinding } from './outstanding.ts';
import { readState, STATE_FILE } from './settings.ts';
import { PASSPHRASE as passphrase, setUpCheaply } from './test-settings.ts';

const patiently = { timeout: 60_000 };

test(
  'a stop from the backup halts nobody, and the lost key is shut out step by step',
  { timeout: 300_000 },
  async () => {
    const world = await simulatedFleet(2);
    const lostKey = world.signers.day.publicKey;
    const [day, night] = [await world.open('day'), await world.open('night')];
    await day.do('enrolOperator', { name: 'night-shift', publicKey: world.signers.night.publicKey });
    await night.do('enrolOperator', { name: 'day-shift', publicKey: lostKey });
    await confirmedStop(day);
    await setUpCheaply(day.dataDir);
    const { path } = await day.do('backUpNow');
    // Its release is known to no console that is left, so only the restore can keep the stop from coming back.
    await night.close();
    expect((await day.do('resume', { reason: 'cleared' })).outcome).toBe('confirmed');
    await day.close();

    const dataDir = join(scratchDir(), 'new');
    const run = (words: string[], input = '') => allstop(dataDir, world.env, words, input);
    expect(await run(['backup', 'restore', path], passphrase)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/disputed/),
    });
    const restored = new TestConsole(dataDir, world.env);
    onTestFinished(() => restored.close());
    await expect.poll(() => [restored.summary.peers.live, restored.outcome], patiently).toEqual([2, 'disputed']);
    await expect.poll(() => restored.alarmKinds, patiently).toContain('backup-failing');
    expect(world.truth()).toEqual(world.all('idle'));
    await restored.close();
    expect(await run(['audit', 'verify'])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/Intact[^]*restored from/),
    });

    // The colleague has been away, so starts afresh rather than with the stop that it held.
    renameSync(join(world.dirs.night, 'fleets'), join(world.dirs.night, 'old-fleets'));
    const colleague = await world.open('night');
    const agentEnv = { ...process.env, ...world.env };
    const agentData = ['--data-dir', scratchDir()];
    const agent = spawnAgent(['--id', 'arm-1', '--home', scratchDir(), `--admin=${lostKey}`, ...agentData], agentEnv);
    onTestFinished(async () => void (await agent.end()));
    await expect
      .poll(() => colleague.do('listKeys', { peer: 'arm-1', args: {} }), patiently)
      .toMatchObject({ code: 'forbidden' });

    async function standing() {
      const { code, stdout } = await run(['lost', 'status', '--json']);
      const { items } = JSON.parse(stdout) as LossReport;
      expect(code).toBe(1);
      return Object.fromEntries(
        items.map(({ what, subject, state }) => [`${what} ${subject.replace(/ \(.*/, '')}`, state]),
      );
    }
    expect((await run(['roster', 'set', 'in-storage', '--service', 'out-of-service'])).code).toBe(0);
    expect((await run(['lost', 'declare', '--reason', 'left on a train'])).stdout).toContain(lostKey);
    expect(await standing()).toMatchObject({
      'agent arm-1': 'outstanding',
      'console night-shift': 'outstanding',
      'console this console': 'outstanding',
      'resume arm-1': 'outstanding',
      'resume in-storage': 'outstanding',
    });

    expect(await run(['lost', 'revoke', '--yes'])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/arm-1 +revoked/),
    });
    // The agent now turns the key away, and that is as good as its word.
    expect(await run(['lost', 'revoke', '--yes'])).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/arm-1 +not-enrolled/),
    });
    const { publicKey } = JSON.parse((await run(['lost', 'replace-key', '--yes', '--json'])).stdout);
    expect(await run(['lost', 'declare', '--reason', 'again'])).toMatchObject({ code: 1 });
    expect((await allstop(world.dirs.night, {}, ['operators', 'revoke', 'day-shift'])).code).toBe(0);
    expect(await standing()).toMatchObject({
      'agent arm-1': 'unknown',
      'console night-shift': 'done',
      'console this console': 'done',
      'resume this console': 'done',
      'resume arm-1': 'outstanding',
    });

    const onPeer = (...words: string[]) => allstop(agentData[1], {}, ['agent', ...words, '--id', 'arm-1']);
    expect((await onPeer('revoke', `--key=${lostKey}`)).code).toBe(0);
    expect((await onPeer('enrol', `--admin=${publicKey}`)).code).toBe(0);
    expect((await onPeer('keys')).stdout).toMatch(new RegExp(`revoked.*${lostKey}|${lostKey}.*revoked`));
    await colleague.close();
    expect(await standing()).toMatchObject({ 'agent arm-1': 'done', 'console night-shift': 'unknown' });
  },
);

test('an open console backs up when one is due, and alarms while the drive is away', { timeout: 180_000 }, async () => {
  const world = await simulatedFleet(1);
  const { day: dir } = world.dirs;
  const drive = scratchDir();
  expect((await allstop(dir, {}, ['backup', 'set-up', drive, '--every', '1'], `${passphrase}\n`)).code).toBe(0);
  const last = readState(dir).last!;
  writeFileSync(join(dir, STATE_FILE), JSON.stringify({ last: { ...last, at: last.at - 3_600_000 }, failure: null }));
  const day = await world.open('day');
  await expect.poll(() => readState(dir).last?.path, patiently).not.toBe(last.path);

  const failing = () => day.alarms.find(({ kind }) => kind === 'backup-failing')?.active ?? false;
  const away = join(scratchDir(), 'away');
  renameSync(drive, away);
  expect((await world.run(['backup', 'now'])).code).toBe(1);
  await expect.poll(failing, patiently).toBe(true);
  renameSync(away, drive);
  await day.do('backUpNow');
  await expect.poll(failing, patiently).toBe(false);
});

test('a certificate is done only when it is from a new authority that is trusted here', () => {
  const [old, fresh] = [new TestAuthority(scratchDir()), new TestAuthority(scratchDir())];
  const read = (path: string) => new X509Certificate(readFileSync(path));
  const showing = (authority: TestAuthority) => ({
    sig: { cert: read(authority.issue('arm-1').STRANDS_MESH_TLS_CERT).raw.toString('base64') },
  });
  const state = (presence: Record<string, unknown>, signs = true, isLive = true) =>
    certificateFinding({ presence, signs, isLive }, [read(old.ca)])[0];
  const [stale, renewed] = [old, fresh].map(showing);
  expect([state(stale), state(stale, false)]).toEqual(['outstanding', 'outstanding']);
  expect(state(renewed)).toBe('done');
  expect([state(renewed, false), state(renewed, true, false), state({})]).toEqual(Array(3).fill('unknown'));
});
