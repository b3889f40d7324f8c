import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Refusal } from '../../shared/refusal.ts';
import { openKeyStore } from '../keys/open-key-store.ts';
import { toEntry } from './entry.ts';
import { historyPaths } from './paths.ts';
import { secretsIn } from './secrets.ts';
import { Chain } from './store/chain.ts';
import { openForWriting } from './store/database.ts';
import { find, note, open, scratchDir, START, summaries, tamper, write } from './testing/fixtures.ts';
import { asRefusal } from './thread.ts';
import { Pulse } from './write/pulse.ts';
import { WriteQueue } from './write/queue.ts';
import { Sampler } from './write/sampler.ts';

function lock(dir) {
  const database = new Sqlite(historyPaths(dir).database);
  database.exec('BEGIN IMMEDIATE');
  return () => database.close();
}

test('keeps raw evidence as it was when recorded, and is append-only', async () => {
  const dir = scratchDir();
  const history = open(dir);
  const raw = Buffer.from([0xff, 0, 1]);
  const detail = { state: 'stopped' };
  history.record(note('reply', { raw, detail, wireId: 'ab', claimedAt: START + 0.4, at: START + 5 }));
  raw.fill(0);
  detail.state = 'changed';
  expect(await history.actions.historyRecord({ seq: 1 })).toMatchObject({
    rawBase64: '/wAB',
    detail: { state: 'stopped' },
    wireId: 'ab',
    claimedAt: START,
    at: START + 5,
  });
  const database = new Sqlite(historyPaths(dir).database);
  expect(() => database.exec('DELETE FROM records')).toThrow(/append-only/);
  database.close();
});

test('while the database is locked, records wait and an announced action is refused and never written', async () => {
  const dir = scratchDir();
  await write(dir, [note('first')]);
  const unlock = lock(dir);
  const history = open(dir);
  history.record(note('stop'));
  await expect(history.recordDurably(note('resume'))).rejects.toThrow(Refusal);
  expect(history.status()).toMatchObject({ state: 'failing', detail: expect.stringContaining('locked') });
  unlock();
  await expect.poll(() => history.status()).toMatchObject({ state: 'writing', pending: 0 });
  expect(await summaries(history)).toEqual(['stop', 'first']);
});

test('what cannot be written by closing time is written once by the next openers', async () => {
  const dir = scratchDir();
  await write(dir, [note('first')]);
  const unlock = lock(dir);
  await write(dir, [note('stop', { raw: Buffer.from('x') })]);
  unlock();
  const [history] = [open(dir), open(dir)];
  await expect.poll(() => summaries(history, { kinds: ['peer'] })).toEqual(['stop', 'first']);
  expect(await history.tasks.verify()).toMatchObject({ verdict: 'intact', records: 3 });
  expect(await history.actions.historyRecord({ seq: 2 })).toMatchObject({ source: 'spooled', rawBase64: 'eA==' });
});

test('a full database loses nothing and leaves the chain whole', async () => {
  const dir = scratchDir();
  const connection = openForWriting(historyPaths(dir).database);
  const chain = new Chain(connection, secretsIn(openKeyStore(dir, { ALLSTOP_KEY_STORE: 'file' })));
  const append = (entries) =>
    chain
      .append(() => entries)
      .then(
        ({ head }) => ({ lastSeq: head.seq, judgedAt: Date.now() }),
        (error) => Promise.reject(asRefusal(error)),
      );
  const queue = new WriteQueue(append, () => undefined);
  connection.database.pragma('max_page_count = 30');
  for (let index = 0; index < 2000; index++) queue.add(toEntry(note(`reply ${index}`)));
  await expect
    .poll(() => queue.status)
    .toMatchObject({ state: 'failing', pending: 2000, detail: expect.stringContaining('disk is full') });
  connection.database.pragma('max_page_count = 100000');
  await expect.poll(() => queue.status).toMatchObject({ state: 'writing', pending: 0 });
  connection.database.close();
  expect(await open(dir).tasks.verify()).toMatchObject({ verdict: 'intact', records: 2000 });
});

test('when memory fills, stops are kept and the rest is counted', () => {
  const queue = new WriteQueue(
    () => new Promise(() => undefined),
    () => undefined,
  );
  const large = toEntry(note('chatter', { raw: Buffer.alloc(1024 * 1024) }));
  for (let index = 0; index < 100; index++) queue.add(large);
  queue.add(toEntry(note('pressed', { kind: 'stop.pressed' })));
  const owed = queue.abandon();
  expect(owed.slice(-2).map(({ kind }) => kind)).toEqual(['stop.pressed', 'history.overflowed']);
  expect(JSON.parse(owed.at(-1).detail).count + owed.length - 2).toBe(100);
});

test('a damaged database is kept until an operator sets it aside', async () => {
  const dir = scratchDir();
  await write(dir, [note('first')]);
  const junk = 'not a database '.repeat(500);
  writeFileSync(historyPaths(dir).database, junk);
  const history = open(dir);
  history.record(note('stop'));
  await expect.poll(() => history.status().detail).toMatch(/damaged/);
  expect((await open(dir, { passive: true }).tasks.verify()).verdict).toBe('broken');
  const { folder } = await history.actions.setHistoryAside({ reason: 'bad disk' });
  expect(readFileSync(join(folder, 'history.db'), 'utf8')).toBe(junk);
  expect(await summaries(history, { kinds: ['peer'] })).toEqual(['stop']);
  expect(await history.tasks.verify()).toMatchObject({
    verdict: 'intact',
    notes: expect.arrayContaining([expect.stringContaining('bad disk')]),
  });
});

test('a running console follows when a command sets its history aside', async () => {
  const dir = scratchDir();
  const running = open(dir);
  for (const word of ['a', 'b', 'c']) running.record(note(word));
  await running.tasks.verify();
  await running.recordDurably(note('d'));
  await open(dir, { passive: true }).actions.setHistoryAside({ reason: 'new site' });
  await running.recordDurably(note('after'));
  expect(await running.tasks.verify()).toMatchObject({ verdict: 'intact', records: 2 });
});

test('a database from a newer version is refused by name and left alone', async () => {
  const dir = scratchDir();
  await write(dir, [note('first')]);
  tamper(dir, 'PRAGMA user_version = 99');
  const before = readFileSync(historyPaths(dir).database);
  const history = open(dir);
  history.record(note('stop'));
  await expect
    .poll(() => history.status().detail)
    .toMatch(/history\.db was written by a newer Allstop \(history version 99/);
  await expect(find(history)).rejects.toThrow(/newer Allstop/);
  await history.close();
  expect(readFileSync(historyPaths(dir).database).equals(before)).toBe(true);
});

test('a locked key store delays records and never leads to a new key', async () => {
  const dir = scratchDir();
  await write(dir, [note('first')]);
  const real = openKeyStore(dir, {});
  let locked = true;
  const history = open(dir, {
    keys: { ...real, get: (name) => (locked ? Promise.reject(new Refusal('Locked.')) : real.get(name)) },
  });
  history.record(note('stop'));
  await expect.poll(() => history.status().detail).toBe('Locked.');
  locked = false;
  expect(await history.tasks.verify()).toMatchObject({ verdict: 'intact', records: 2 });
  expect(readdirSync(join(dir, 'keys')).filter((name) => name.startsWith('history-key-'))).toHaveLength(1);
});

test('an hour of flood in any number of groups is kept as few records that count it all', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const written = [];
  const sampler = new Sampler((record) => written.push(record));
  const junk = note('junk', { raw: Buffer.alloc(100_000) });
  for (let index = 0; index < 360_000; index++) {
    sampler.offer(`group ${index % 7919}`, junk);
    if (index % 100 === 0) vi.advanceTimersByTime(1000);
  }
  sampler.flush();
  expect(written.reduce((sum, { detail }) => sum + (detail?.count ?? 1), 0)).toBe(360_000);
  expect(written.length).toBeLessThan(4400);
  expect(written.reduce((sum, { raw }) => sum + (raw?.length ?? 0), 0)).toBeLessThanOrEqual(1200 * 4096);
});

test('gaps show when no console was listening, including after one was killed', async () => {
  const dir = scratchDir();
  const at = (second, kind, detail) => note(kind, { kind, at: START + second * 1000, detail });
  await write(dir, [
    ...[
      at(0, 'console.started', { role: 'console', consoleId: 'a' }),
      at(1, 'link.up'),
      at(5, 'link.down'),
      at(7, 'link.up'),
    ],
    at(8, 'console.paused', { consoleId: 'a', until: START + 9000 }),
  ]);
  await write(dir, [at(20, 'console.started', { role: 'command', consoleId: 'b' }), at(21, 'link.up')]);
  const deadPid = execFileSync(process.execPath, ['-p', 'String(process.pid)'], { encoding: 'utf8' }).trim();
  mkdirSync(historyPaths(dir).running, { recursive: true });
  const pulse = join(historyPaths(dir).running, `${deadPid}+a+`);
  writeFileSync(pulse, '');
  utimesSync(pulse, new Date(START + 10_000), new Date(START + 10_000));
  const history = open(dir);
  await expect.poll(() => find(history, { kinds: ['console.died'] })).toHaveLength(1);
  const gaps = await history.actions.historyGaps({ from: START, to: START + 30_000 });
  expect(gaps.map(({ from, to, cause }) => [(from - START) / 1000, (to - START) / 1000, cause])).toEqual([
    [0, 1, 'link-down'],
    [5, 7, 'link-down'],
    [8, 9, 'suspended'],
    [10, 30, 'not-running'],
  ]);
});

test('a listening console leaves a pulse, and removes the pulse on closing', async () => {
  const folder = scratchDir();
  const pulse = new Pulse(folder);
  await pulse.beat('a', START);
  await pulse.beat('a', START + 5000);
  expect(readdirSync(folder)).toHaveLength(1);
  await pulse.beat(null, START + 91_000);
  expect(readdirSync(folder)).toEqual([]);
});

test('a record that comes while closing, or after, reaches the history at the next opening', async () => {
  const dir = scratchDir();
  const history = open(dir);
  await history.recordDurably(note('before'));
  const closing = history.close();
  history.record(note('while closing'));
  await closing;
  history.record(note('after'));
  history.recordSample('peer', note('sampled after'));
  const next = open(dir);
  await next.recordDurably({ kind: 'console.started', severity: 'info', summary: 'again' });
  expect((await summaries(next, { kinds: ['peer'] })).sort()).toEqual([
    'after',
    'before',
    'sampled after',
    'while closing',
  ]);
});
