import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { generateX25519Identity, identityToRecipient } from 'age-encryption';
import * as fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CLI } from '../../../test-support/console.ts';
import { profileSchema } from '../../shared/profile.ts';
import { sha256Of } from '../audit/durable.ts';
import { note, scratchDir, START, summaries, tamper } from '../audit/testing/fixtures.ts';
import { chooseFleet, saveProfile } from '../settings/fleet-choice.ts';
import { openWorkstation } from '../workstation.ts';
import { Backups } from './backups.ts';
import { readContainer, writeContainer } from './container.ts';
import { restoreBackup } from './restore.ts';
import { nextRunAt, readSettings } from './settings.ts';
import { FILES } from './shelf.ts';
import { PASSPHRASE as passphrase, setUpCheaply } from './test-settings.ts';

vi.setConfig({ testTimeout: 120_000 });
const env = { ALLSTOP_KEY_STORE: 'file', ALLSTOP_OPERATOR: 'day-shift' };

function workstationAt(dir: string) {
  const workstation = openWorkstation(dir, env, { passive: true });
  onTestFinished(() => workstation.history.close());
  return workstation;
}

const backupsOf = (workstation: ReturnType<typeof workstationAt>) =>
  new Backups(workstation, { dataDir: workstation.dir, env, fleet: 'default' });

async function backedUp(fill: (workstation: ReturnType<typeof workstationAt>) => unknown = () => undefined) {
  const workstation = workstationAt(scratchDir());
  await fill(workstation);
  const backups = backupsOf(workstation);
  const folder = await setUpCheaply(workstation.dir);
  return { ...workstation, backups, first: await backups.backUp(), folder };
}

const filesUnder = (dir: string) =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'));

test('a restore brings back history, archives, settings and keys, and owns up to what came after', async () => {
  const outside = join(scratchDir(), 'console.pem');
  writeFileSync(outside, 'certificate text');
  const workstation = workstationAt(scratchDir());
  const { history, keys, dir } = workstation;
  history.record(note('long ago', { at: START }));
  history.record(note('opened', { kind: 'console.started', detail: { role: 'console', consoleId: 'c' } }));
  history.record(note('up', { kind: 'link.up' }));
  await history.attach({ incident: 'i', name: 'a', mediaType: 'text/plain', content: Buffer.from('capture') });
  await history.tasks.archive(START + 1, null);
  await keys.set('a secret nobody listed', 'open sesame');
  await saveProfile(dir, profileSchema.parse({ tls: { ca: outside, cert: outside, key: outside } }));
  mkdirSync(join(dir, 'fleets/lab'), { recursive: true });
  writeFileSync(join(dir, 'fleets/lab/unheard-of.json'), '{"new":true}');
  const first = await backupsOf(workstation).setUp({ folder: scratchDir(), passphrase, everyHours: 24, keep: 2 });
  const folder = dirname(first.path);
  expect(first).toMatchObject({ problem: null, notes: [] });
  expect(filesUnder(folder).join()).not.toMatch(/open sesame|long ago|PRIVATE KEY|AGE-SECRET/);
  expect(filesUnder(dir).join()).not.toMatch(/seven pallets|AGE-SECRET/);
  const inBackup = JSON.parse(readFileSync(join(dir, 'history/checkpoint.json'), 'utf8'));
  await history.recordDurably(note('after the backup'));
  await history.tasks.seal();
  const later = history.checkpoint()!;
  rmSync(outside);

  const dataDir = join(scratchDir(), 'new');
  const report = await restoreBackup({ backup: folder, passphrase: passphrase.normalize('NFD'), dataDir, env });
  expect(report).toMatchObject({
    verdict: 'intact',
    publicKey: later.publicKey,
    notes: [],
  });
  // As a kill while moving in would leave it.
  mkdirSync(join(dataDir, '.restoring-killed'));
  renameSync(join(dataDir, 'history'), join(dataDir, '.restoring-killed/history'));
  writeFileSync(join(dataDir, '.restoring-killed/restore-ready.json'), JSON.stringify(report));
  expect(await restoreBackup({ backup: folder, passphrase, dataDir, env })).toEqual(report);
  const restored = workstationAt(dataDir);
  expect(await restored.keys.get('a secret nobody listed')).toBe('open sesame');
  expect(readFileSync(join(dataDir, 'fleets/lab/unheard-of.json'), 'utf8')).toBe('{"new":true}');
  expect(readFileSync(chooseFleet(dataDir, {}).profile!.tls!.cert, 'utf8')).toBe('certificate text');
  expect(String(await restored.history.attachment('i', 'a'))).toBe('capture');
  expect(await summaries(restored.history, { kinds: ['history.restored'] })).toHaveLength(1);
  expect((await restored.history.actions.historyGaps({})).at(-1)).toMatchObject({
    from: first.at,
    cause: 'not-running',
  });
  expect(backupsOf(restored).status()).toMatchObject({ nextAt: null, problem: expect.stringMatching(/restored/) });
  expect((await restored.history.tasks.keys()).publicKey).not.toBe(later.publicKey);

  const witnesses = [inBackup, later].map((checkpoint) => ({ witness: 'night-shift', checkpoint }));
  const truth = {
    verdict: 'intact',
    lost: [{ after: first.records, seq: later.seq }],
    headline: expect.stringContaining(`lacks at least ${later.seq - first.records} later records`),
  };
  expect(await restored.history.tasks.verify({}, witnesses)).toMatchObject(truth);
  await restored.history.tasks.archive(Date.now() + 1000, null);
  expect(await restored.history.tasks.verify({}, witnesses)).toMatchObject(truth);
});

test('a wrong passphrase, a damaged backup or a folder in use changes nothing', async () => {
  const { first, dir } = await backedUp(({ dir }) => saveProfile(dir, profileSchema.parse({})));
  const parent = scratchDir();
  const request = { backup: first.path, passphrase, dataDir: join(parent, 'new'), env };
  await expect(restoreBackup({ ...request, passphrase: 'another passphrase' })).rejects.toThrow(/passphrase is wrong/);
  await expect(restoreBackup({ ...request, dataDir: dir })).rejects.toThrow(/only into an empty/);
  const [data, label] = [FILES.data, FILES.label].map((name) => join(first.path, name));
  writeFileSync(data, readFileSync(data).subarray(0, -1));
  await expect(restoreBackup(request)).rejects.toThrow(/damaged/);
  // Whoever can alter the data can alter the label to match.
  writeFileSync(label, JSON.stringify({ format: 1, mark: '', sha256: await sha256Of(data) }));
  await expect(restoreBackup(request)).rejects.toThrow(/damaged/);
  expect(readdirSync(parent)).toEqual([]);
});

test('only our own older backups are pruned, and none while the new one does not verify', async () => {
  const { backups, folder, first, dir } = await backedUp(({ history }) => history.record(note('first')));
  const foreign = join(folder, 'backup-20200101T000000000Z');
  cpSync(first.path, foreign, { recursive: true });
  const second = await backups.backUp();
  const third = await backups.backUp();
  expect(third.pruned).toEqual([basename(first.path)]);
  const kept = [foreign, second.path, third.path].map((path) => basename(path));
  expect(readdirSync(folder).sort()).toEqual(kept);
  tamper(dir, "UPDATE records SET summary = 'fine' WHERE seq = 1");
  const fourth = await backups.backUp();
  expect(backups.status().problem).toMatch(/does not verify.*Record 1/);
  expect(readdirSync(folder).sort()).toEqual([...kept, basename(fourth.path)]);
});

test('a drive that is away is a failure, and no folder is made in its place', async () => {
  const { backups, folder, history, dir } = await backedUp();
  const away = join(scratchDir(), 'away');
  renameSync(folder, away);
  await expect(backups.backUp()).rejects.toThrow(/Is its drive connected/);
  expect(readdirSync(dirname(folder))).toEqual([]);
  expect(await summaries(history, { kinds: ['backup.failed'] })).toHaveLength(1);
  renameSync(away, folder);
  await backups.backUp();
  expect(backups.status().problem).toBeNull();
  const schedule = { passphrase, everyHours: 1, keep: 1 };
  await expect(backups.setUp({ ...schedule, folder: join(dir, 'history') })).rejects.toThrow(/outside the data folder/);
  await expect(backups.setUp({ ...schedule, folder: away })).rejects.toThrow(/no folder/);
  // A clock that was once far ahead must not put backups off.
  expect(nextRunAt(readSettings(dir)!, { last: backups.status().last, failure: null }, START)).toBe(START);
});

test('a backup that is killed half way never looks like one, and is cleared by the next', async () => {
  const { backups, folder, first, dir } = await backedUp();
  // Sparse, so it costs nothing to make, and far too long to be packed before the kill.
  writeFileSync(join(dir, 'large'), '');
  truncateSync(join(dir, 'large'), 1e9);
  const child = spawn(process.execPath, [CLI, '--data-dir', dir, 'backup', 'now'], { env: { ...process.env, ...env } });
  const exited = once(child, 'exit');
  await expect.poll(() => readdirSync(folder), { interval: 5, timeout: 60_000 }).toHaveLength(2);
  child.kill('SIGKILL');
  await exited;
  expect(readdirSync(folder).sort()).toEqual([basename(first.path), expect.stringMatching(/\.part$/)]);
  rmSync(join(dir, 'large'));
  const next = await backups.backUp();
  expect(readdirSync(folder).sort()).toEqual([basename(first.path), basename(next.path)]);
});

test('any files come back as they went in, and none lands outside the folder', async () => {
  const identity = await generateX25519Identity();
  const recipients = [await identityToRecipient(identity)];
  const contents = { at: 1, host: 'desk', fleet: 'default', secrets: { key: 'value' }, named: {}, notes: [] };
  async function roundTrip(files: Map<string, string | Buffer>) {
    const dir = scratchDir();
    await writeContainer(join(dir, 'packed'), recipients, { contents, files }, () => undefined);
    expect(await readContainer(join(dir, 'packed'), identity, join(dir, 'out'), () => undefined)).toEqual(contents);
    return join(dir, 'out');
  }
  const name = fc.string({ unit: 'grapheme', maxLength: 12 }).map((text) => text.replace(/[/\0]/g, ''));
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(name, fc.uint8Array({ maxLength: 2000, size: 'max' }))), async (made) => {
      const source = scratchDir();
      const files = made.map(([text, bytes], index) => {
        writeFileSync(join(source, String(index)), bytes);
        return [`${'deep/'.repeat(index * 4)}${index}${text}`, join(source, String(index))] as const;
      });
      const out = await roundTrip(new Map(files));
      for (const [path, from] of files) expect(readFileSync(join(out, path))).toEqual(readFileSync(from));
    }),
    { seed: 8, numRuns: 20 },
  );
  await expect(roundTrip(new Map([['../escaped', Buffer.from('x')]]))).rejects.toThrow(/damaged/);
});
