import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { copyFileSync, cpSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { historyActions } from '../../../shared/history.ts';
import { toEntry } from '../entry.ts';
import type { History } from '../history.ts';
import { historyPaths } from '../paths.ts';
import { find, note, open, scratchDir, START, summaries, tamper, write } from '../testing/fixtures.ts';
import { spool } from '../write/spool.ts';

const MINUTE = 60_000;
const at = (minute: number) => START + minute * MINUTE;
const minutes = (count: number) =>
  Array.from({ length: count }, (_, minute) =>
    note(`minute ${minute}`, {
      at: at(minute),
      detail: { noise: createHash('sha512').update(String(minute)).digest('hex') },
    }),
  );
const verify = (dir: string) => open(dir, { passive: true }).tasks.verify();

async function exported(history: History, archive?: number) {
  const path = join(scratchDir(), 'out');
  await history.tasks.export(historyActions.exportHistory.parse({ format: 'jsonl', archive }), path);
  const lines = readFileSync(path, 'utf8').split('\n');
  return lines.filter((line) => line !== '' && !line.includes('"kind":"history.'));
}

async function archived(folder: string | null = null) {
  const dir = scratchDir();
  await write(dir, minutes(20));
  const history = open(dir, { passive: true });
  await history.tasks.archive(at(10), folder);
  const [{ path, name }] = await history.tasks.archives();
  await history.close();
  return { dir, path: path!, name };
}

test('wherever the chain is cut, it verifies and every record reads as it did', { timeout: 120_000 }, async () => {
  const record = fc.record({
    summary: fc.string({ unit: 'binary' }),
    raw: fc.option(fc.uint8Array(), { nil: undefined }),
  });
  const cuts = fc.array(fc.integer({ min: 0, max: 14 }), { minLength: 1, maxLength: 2 });
  await fc.assert(
    fc.asyncProperty(fc.array(record, { minLength: 8, maxLength: 12 }), cuts, async (records, chosen) => {
      const history = open(scratchDir(), { passive: true });
      for (const [minute, { summary, raw }] of records.entries())
        history.record(note(summary, { at: at(minute), raw, detail: { summary } }));
      const before = await exported(history);
      for (const cut of chosen) await history.tasks.archive(at(cut), null);
      const after = [];
      for (const { number } of await history.tasks.archives()) after.push(...(await exported(history, number)));
      expect([...after, ...(await exported(history))]).toEqual(before);
      const archived = Math.min(Math.max(...chosen), records.length);
      expect(await history.tasks.verify()).toMatchObject({ verdict: 'intact', archived });
      await history.close();
    }),
    { seed: 8, numRuns: 3 },
  );
});

test.each(['INCREMENTAL', 'NONE'])('the space comes back from a database whose auto_vacuum is %s', async (mode) => {
  const dir = scratchDir();
  await write(dir, minutes(6000));
  const { database } = historyPaths(dir);
  if (mode === 'NONE') new Sqlite(database).exec('PRAGMA auto_vacuum = NONE; VACUUM').close();
  const full = statSync(database).size;
  const history = open(dir);
  const { bytesBefore, bytesAfter } = await history.tasks.archive(at(5990), scratchDir());
  expect(statSync(database).size).toBeLessThan(full / 20);
  expect(bytesAfter).toBeLessThan(bytesBefore / 8);
  expect(await summaries(history, { text: 'minute' })).toHaveLength(10);
  expect(await history.tasks.verify()).toMatchObject({ verdict: 'intact', archived: 5990 });
});

test('a missing or altered archive is named, and one that has moved is found in the data folder', async () => {
  const { dir, path, name } = await archived(scratchDir());
  const good = readFileSync(path);
  writeFileSync(path, Buffer.from(good).fill(~good[40], 40, 41));
  expect(await verify(dir)).toMatchObject({ verdict: 'broken', headline: expect.stringContaining(name) });
  await expect(exported(open(dir, { passive: true }), 1)).rejects.toThrow(/altered/);
  rmSync(path);
  expect(await verify(dir)).toMatchObject({
    verdict: 'unverifiable',
    verifiedThrough: 0,
    headline: expect.stringContaining(`${name} (records 1 to 10) is missing`),
  });
  const moved = scratchDir();
  writeFileSync(join(moved, name), good);
  renameSync(moved, historyPaths(dir).archives);
  expect((await verify(dir)).verdict).toBe('intact');
});

test('without the key, a cut head does not pass for an archive', async () => {
  const { dir, path, name } = await archived();
  const sealed = await open(dir, { passive: true }).actions.historyRecord({ seq: 21 });
  const [real] = sealed.detail!.archives as object[];
  const { mac } = await open(dir, { passive: true }).actions.historyRecord({ seq: 15 });
  const forged = { ...sealed.detail, archives: [{ ...real, last: 15, lastMac: mac }] };
  const attempts: ((copy: string) => unknown)[] = [
    () => undefined,
    (copy) =>
      tamper(copy, (db) => db.prepare('UPDATE records SET detail = ? WHERE seq = 21').run(JSON.stringify(forged))),
    // The spool is the one way to have a record signed without the key.
    async (copy) => {
      await spool(historyPaths(copy).spool, [toEntry(note('x', { kind: 'history.archived', detail: forged }))]);
      await open(copy).tasks.seal();
    },
  ];
  for (const attempt of attempts) {
    const copy = scratchDir();
    cpSync(dir, copy, { recursive: true });
    await attempt(copy);
    tamper(copy, 'DELETE FROM records WHERE seq <= 15');
    // With the archive away, the forger would hope for "cannot verify".
    rmSync(join(historyPaths(copy).archives, name));
    const { problems } = await verify(copy);
    expect(problems.filter(({ seq, verdict }) => seq !== null && verdict === 'broken')).not.toEqual([]);
    copyFileSync(path, join(historyPaths(copy).archives, name));
    expect((await verify(copy)).verdict).toBe('broken');
  }
});

test('a history that does not verify, or a folder that is not there, archives nothing', async () => {
  const dir = scratchDir();
  await write(dir, minutes(5));
  await expect(open(dir).tasks.archive(at(3), join(dir, 'drive'))).rejects.toThrow(/no folder/);
  tamper(dir, "UPDATE records SET summary = 'fine' WHERE seq = 2");
  await expect(open(dir).tasks.archive(at(3), null)).rejects.toThrow(/Record 2 has been edited/);
  expect(await find(open(dir))).toHaveLength(5);
});

test('a stop stays whole, attachments go with their records, and an idle console sees no break', async () => {
  const dir = scratchDir();
  const tampered: string[] = [];
  const idle = open(dir, { onTampered: (message) => tampered.push(message) });
  idle.record(note('old stop', { kind: 'stop.pressed', incident: 'old', at: at(0) }));
  await idle.attach({ incident: 'old', name: 'a', mediaType: 'text/plain', content: Buffer.from('old capture') });
  await idle.tasks.seal();
  const witnessed = idle.checkpoint();
  const history = open(dir, { passive: true });
  history.record(note('long stop', { kind: 'stop.pressed', incident: 'long' }));
  history.record(note('its end', { kind: 'stop.released', incident: 'long', at: Date.now() + 2 * MINUTE }));

  const { archive } = await history.tasks.archive(Date.now() + MINUTE, null);
  expect(archive).toMatchObject({ first: 1, last: 2 });
  expect(readdirSync(historyPaths(dir).attachments)).toEqual([]);
  const unpacked = scratchDir();
  await history.tasks.unpackArchive(1, unpacked);
  expect(String(await open(unpacked, { passive: true }).attachment('old', 'a'))).toBe('old capture');

  await idle.recordDurably(note('later'));
  const verification = await idle.tasks.verify({}, [{ witness: 'shelf', checkpoint: witnessed }]);
  expect(verification).toMatchObject({ verdict: 'intact', witnessed: { seq: 2 } });
  expect(tampered).toEqual([]);
});

test('a kill at any stage loses nothing, and the next run finishes the job', { timeout: 180_000 }, async () => {
  const original = scratchDir();
  await write(original, minutes(6500));
  async function killAt(phase: string) {
    const dir = scratchDir();
    cpSync(original, dir, { recursive: true });
    const script = join(import.meta.dirname, '../testing/archive-until.ts');
    const child = spawn(process.execPath, [script, dir, String(at(6400)), phase], { stdio: 'inherit' });
    expect(await once(child, 'exit')).toEqual([null, 'SIGKILL']);
    const history = open(dir, { passive: true });
    const found = await history.tasks.verify();
    expect(found.verdict).toBe('intact');
    expect(found.records).toBeGreaterThanOrEqual(6500);
    await history.tasks.archive(at(6400), null);
    expect(await history.tasks.verify()).toMatchObject({ verdict: 'intact', records: 6501, archived: 6400 });
    expect(readdirSync(historyPaths(dir).archives)).toHaveLength(1);
    await history.close();
  }
  await Promise.all(
    ['Writing the archive', 'Reading the archive back', 'Removing', 'Giving the space back'].map(killAt),
  );
});

test('archiving the start of a console that is still listening opens no gap', async () => {
  const history = open(scratchDir());
  history.record(note('opened', { kind: 'console.started', at: at(0), detail: { role: 'console', consoleId: 'c' } }));
  history.record(note('up', { kind: 'link.up', at: at(0) }));
  history.record(note('down', { kind: 'link.down', at: at(20) }));
  await history.tasks.archive(at(10), null);
  const gaps = await history.actions.historyGaps({ from: at(-5), to: at(30) });
  expect(gaps).toEqual([{ from: at(20), to: at(30), cause: 'link-down' }]);
});

test('records that came through the spool are archived by their own times', async () => {
  const dir = scratchDir();
  await spool(
    historyPaths(dir).spool,
    minutes(5).map((record) => toEntry(record)),
  );
  const { archive } = await open(dir).tasks.archive(at(3), null);
  expect(archive).toMatchObject({ last: 3, from: at(0), to: at(2) });
});
