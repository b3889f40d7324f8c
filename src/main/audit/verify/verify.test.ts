import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Witness } from '../../../mesh/witness/witness.ts';
import { Refusal } from '../../../shared/refusal.ts';
import { openKeyStore } from '../../keys/open-key-store.ts';
import { historyPaths } from '../paths.ts';
import { secretsIn } from '../secrets.ts';
import { CHAIN_START, headOf, MAC_LENGTH, signedRows, soundPageAfter } from '../store/chain.ts';
import { openForWriting } from '../store/database.ts';
import { macWith } from '../store/mac.ts';
import { find, note, open, scratchDir, START, tamper, write } from '../testing/fixtures.ts';
import { checkIndexes } from './indexes.ts';
import { Links } from './links.ts';

const records = (count, word = 'event') =>
  Array.from({ length: count }, (_, index) =>
    note(`${word} ${index + 1}`, {
      at: START + index * 1000,
      peer: 'arm-1',
      actor: 'day-shift',
      incident: 'i',
      detail: { index },
      raw: Buffer.from('raw'),
      wireId: 'ab',
      claimedAt: START,
    }),
  );

async function tenRecords() {
  const dir = scratchDir();
  await write(dir, records(10));
  return dir;
}

const verify = (dir, options = {}) => open(dir, { passive: true, ...options }).tasks.verify();
const secretsOf = (dir, pattern) =>
  readdirSync(join(dir, 'keys'))
    .filter((name) => pattern.test(name))
    .map((name) => join(dir, 'keys', name));

test('an untouched history is intact, and says what that does not cover', async () => {
  const result = await verify(await tenRecords());
  expect(result).toMatchObject({
    verdict: 'intact',
    records: 10,
    verifiedThrough: 10,
    firstBadSeq: null,
    checkpoint: { seq: 10 },
  });
  expect(result.notes.join()).toMatch(/No witness/);
});

test('any text and bytes verify after the trip through SQLite', async () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string({ unit: fc.constantFrom(...'\0\x01\b\t\n\f\r\x1f\x7f"\\/\u2028\ufeff', '\ud800', '\udc00') }),
  );
  const record = fc.record(
    {
      kind: text,
      summary: text,
      peer: text,
      actor: text,
      incident: text,
      wireId: text,
      raw: fc.uint8Array(),
      at: fc.double(),
      claimedAt: fc.double(),
      detail: fc.dictionary(text, fc.anything()),
    },
    { requiredKeys: ['kind', 'summary'] },
  );
  const dir = scratchDir();
  await write(
    dir,
    (await fc.sample(record, { seed: 7, numRuns: 1500 })).map((fields) => ({ severity: 'info', ...fields })),
  );
  expect(await verify(dir)).toMatchObject({ verdict: 'intact', records: 1500 });
});

describe('names the first bad record', () => {
  const edits = ['kind', 'severity', 'peer', 'actor', 'incident', 'summary', 'wire_id', 'origin', 'detail'].map(
    (column) => `${column} = 'x'`,
  );
  const cases = [
    ...[
      ...edits,
      'claimed_at = 1',
      "raw = x'00'",
      'raw = NULL',
      'position = position + (1 << 20)',
      'position = position + 1',
      'mac = zeroblob(32)',
      "mac = x''",
      "key_id = 'x'",
    ].map((edit) => [edit, `UPDATE records SET ${edit} WHERE seq = 4`, 4]),
    ['a deleted row', 'DELETE FROM records WHERE seq = 4', 4],
    ['a deleted first row', 'DELETE FROM records WHERE seq = 1', 1],
    [
      'a deleted row with the rest renumbered',
      'DELETE FROM records WHERE seq = 4; UPDATE records SET seq = seq - 1 WHERE seq > 4',
      4,
    ],
    [
      'an inserted row',
      `UPDATE records SET seq = -seq - 1 WHERE seq > 3; UPDATE records SET seq = -seq WHERE seq < 0;
      INSERT INTO records (position, seq, key_id, mac, kind, severity, summary) SELECT 5, 4, key_id, mac, kind, severity, 'forged' FROM records WHERE seq = 5`,
      4,
    ],
    [
      'an appended row',
      "INSERT INTO records (position, seq, key_id, mac, kind, severity, summary) SELECT 5, 11, key_id, mac, kind, severity, 'forged' FROM records WHERE seq = 10",
      11,
    ],
    [
      'a row before the first',
      "INSERT INTO records (position, seq, key_id, mac, kind, severity, summary) VALUES (5, 0, 'k', x'00', 'k', 'info', 'forged')",
      null,
    ],
    [
      'reordered rows',
      'UPDATE records SET seq = -seq WHERE seq IN (4, 5); UPDATE records SET seq = 9 + seq WHERE seq < 0',
      4,
    ],
    ['a cut tail', 'DELETE FROM records WHERE seq > 7', 8],
    ['an emptied table', 'DELETE FROM records', 1],
  ];

  test('in a page that is checked as a whole, just as in one that is checked record by record', async () => {
    const dir = await tenRecords();
    const secrets = secretsIn(openKeyStore(dir, { ALLSTOP_KEY_STORE: 'file' }));
    const connection = openForWriting(historyPaths(dir).database);
    onTestFinished(() => connection.database.close());
    const key = await secrets.chainKey(headOf(connection).keyId);
    const second = { seq: 2, mac: signedRows(connection, 1)[0].slice(0, MAC_LENGTH) };
    expect(soundPageAfter(connection, second, key.id, macWith(key.secret))).toEqual({
      seq: 10,
      mac: headOf(connection).mac,
    });
    async function problems(pages) {
      const links = new Links(secrets, CHAIN_START);
      await links.take(signedRows(connection, 0, pages ? 2 : Infinity));
      while (pages && (await links.takePage(connection)) > 0);
      return [links.problems, links.previous];
    }
    const shifted = `UPDATE records SET mac = unhex(hex(mac) || (SELECT substr(hex(mac), 1, 2) FROM records WHERE seq = 5)) WHERE seq = 4;
      UPDATE records SET mac = substr(mac, 2) WHERE seq = 5`;
    const atTheEnd = ["key_id = 'x'", "mac = x''", 'raw = zeroblob(100000)', 'seq = 11'].map(
      (edit) => `UPDATE records SET ${edit} WHERE seq = 10`,
    );
    for (const sql of [...cases.map(([, edit]) => edit), shifted, ...atTheEnd]) {
      connection.database.exec(`BEGIN; DROP TRIGGER no_update; DROP TRIGGER no_delete; ${sql}`);
      expect(await problems(true), sql).toEqual(await problems(false));
      connection.database.exec('ROLLBACK');
    }
  });

  test.each(cases)('%s', async (_, sql, firstBadSeq) => {
    const dir = await tenRecords();
    tamper(dir, sql);
    const onTampered = vi.fn();
    const result = await verify(dir, { onTampered });
    expect(result).toMatchObject({ verdict: 'broken', firstBadSeq });
    if (firstBadSeq !== null) expect(result.verifiedThrough).toBe(firstBadSeq - 1);
    expect(onTampered).toHaveBeenCalledWith(result.headline);
  });
});

describe('covers what the screens read besides the records', () => {
  const unindex = `INSERT INTO search (search, rowid, summary, detail, kind, severity, peer, actor, incident)
    SELECT 'delete', position, summary, detail, kind, severity, peer, actor, incident FROM searchable WHERE seq = 4`;
  function hideFromIndex(database) {
    const sql = database.prepare("SELECT sql FROM sqlite_schema WHERE name = 'by_peer'").pluck().get();
    database.exec(`DROP INDEX by_peer; ${sql} AND seq != 4; PRAGMA writable_schema = ON`);
    database.prepare("UPDATE sqlite_schema SET sql = ? WHERE name = 'by_peer'").run(sql);
  }
  test.each([
    ['a record taken out of the search index', unindex, /search index/],
    [
      'a word planted in the search index',
      "INSERT INTO search (rowid, summary) SELECT position, 'planted' FROM records WHERE seq = 4",
      /search index/,
    ],
    ['an emptied search index', "INSERT INTO search (search) VALUES ('delete-all')", /search index/],
    ['a record taken out of an index', hideFromIndex, /index of the records/],
    ['a changed count', 'UPDATE tallies SET count = count - 1 WHERE span = 60000', /histogram/],
    ['a planted count', "INSERT INTO tallies VALUES (60000, 0, 'k', 'info', 1)", /histogram/],
    [
      'a trigger that drops records',
      'CREATE TRIGGER mute BEFORE INSERT ON records BEGIN SELECT RAISE(IGNORE); END',
      /structure/,
    ],
    ['a dropped index', 'DROP INDEX by_seq', /damaged/],
  ])('%s', async (_, edit, headline) => {
    const dir = await tenRecords();
    tamper(dir, edit);
    expect(await verify(dir)).toMatchObject({ verdict: 'broken', headline: expect.stringMatching(headline) });
  });

  test('any change to the counts, among records of mixed kinds, severities and minutes', async () => {
    const dir = scratchDir();
    const severities = ['info', 'warning', 'info', 'critical', 'info'];
    await write(
      dir,
      Array.from({ length: 40 }, (_, index) =>
        note('x', { at: START + index ** 2 * 5000, kind: `k${index % 3}`, severity: severities[index % 5] }),
      ),
    );
    const connection = openForWriting(historyPaths(dir).database);
    onTestFinished(() => connection.database.close());
    const problems = () => checkIndexes(connection, { step() {} });
    expect(problems()).toEqual([]);
    const tallies = connection.all('SELECT * FROM tallies');
    const edits = [
      'DELETE FROM tallies',
      ...['count = count + 1', "kind = 'other'", 'start = start + 1', 'start = start + (15 << 44)']
        .concat("severity = iif(severity = 'info', 'warning', 'info')")
        .map((change) => `UPDATE OR REPLACE tallies SET ${change}`),
    ];
    // One row, and then a kind's whole hour, which leaves the two spans agreeing with each other.
    const places = tallies.flatMap(({ span, start, kind, severity }) => [
      `span = ${span} AND start = ${start} AND kind = '${kind}' AND severity = '${severity}'`,
      ...(span === 3_600_000 ? [`kind = '${kind}' AND start >= ${start} AND start < ${start + span}`] : []),
    ]);
    for (const sql of edits.flatMap((edit) => places.map((place) => `${edit} WHERE ${place}`))) {
      connection.database.exec(`BEGIN; ${sql}`);
      expect(problems(), sql).toMatchObject([{ message: expect.stringContaining('histogram') }]);
      connection.database.exec('ROLLBACK');
    }
  });

  test('attachments downloaded side by side come whole, and each download checks the file afresh', async () => {
    const dir = scratchDir();
    const history = open(dir);
    const contents = { a: Buffer.alloc(500_000, 'abcdefg'), b: Buffer.alloc(700_000, '1234567') };
    for (const [name, content] of Object.entries(contents))
      await history.attach({ incident: 'i', name, mediaType: 'text/plain', content });
    const chunk = (name, offset) => history.actions.attachmentChunk({ incident: 'i', name, offset });
    async function download(name, offset = 0) {
      const { base64, next } = await chunk(name, offset);
      return atob(base64) + (next === null ? '' : await download(name, next));
    }
    expect(await Promise.all([download('a'), download('b')])).toEqual([String(contents.a), String(contents.b)]);
    await chunk('a', 0);
    rmSync(historyPaths(dir).attachments, { recursive: true });
    await expect(download('a')).rejects.toThrow(/altered/);
  });

  test('an altered attachment', async () => {
    const dir = scratchDir();
    const history = open(dir);
    await history.attach({
      incident: 'i',
      name: 'telemetry',
      mediaType: 'application/json',
      content: Buffer.from('[1]'),
    });
    expect(String(await history.attachment('i', 'telemetry'))).toBe('[1]');
    expect((await history.tasks.verify()).verdict).toBe('intact');
    const folder = historyPaths(dir).attachments;
    writeFileSync(join(folder, readdirSync(folder)[0]), '[2]');
    await expect(history.attachment('i', 'telemetry')).rejects.toThrow(/altered/);
    expect((await history.tasks.verify()).headline).toMatch(/Broken: The attachment/);
  });
});

describe('stays broken after the console has written over the damage', () => {
  async function olderCopy(dir, part) {
    const copy = join(scratchDir(), 'copy');
    cpSync(historyPaths(dir)[part], copy, { recursive: true });
    await write(dir, records(3, 'later'));
    rmSync(historyPaths(dir)[part], { recursive: true });
    cpSync(copy, historyPaths(dir)[part], { recursive: true });
  }
  test.each([
    ['a missing database', (dir) => rmSync(historyPaths(dir).database)],
    ['a database cut to nothing', (dir) => writeFileSync(historyPaths(dir).database, '')],
    ['a missing history folder', (dir) => rmSync(historyPaths(dir).folder, { recursive: true })],
    ['an older database put back', (dir) => olderCopy(dir, 'database')],
    ['an older folder put back with its checkpoint', (dir) => olderCopy(dir, 'folder')],
    ['a missing checkpoint', (dir) => rmSync(historyPaths(dir).checkpoint)],
    [
      'an edited checkpoint',
      (dir) =>
        writeFileSync(
          historyPaths(dir).checkpoint,
          readFileSync(historyPaths(dir).checkpoint, 'utf8').replace('"seq":10', '"seq":9'),
        ),
    ],
  ])('%s', async (_, damage) => {
    const dir = await tenRecords();
    await damage(dir);
    expect((await verify(dir)).verdict).toBe('broken');
    const onTampered = vi.fn();
    const history = open(dir, { onTampered });
    for (const record of records(20, 'after')) history.record(record);
    await history.close();
    expect(onTampered).toHaveBeenCalledOnce();
    expect((await verify(dir)).verdict).toBe('broken');
  });

  test.each([
    ['a tail cut', (dir) => tamper(dir, 'DELETE FROM records WHERE seq > 10')],
    ['a folder deleted', (dir) => rmSync(historyPaths(dir).folder, { recursive: true })],
  ])('%s under a running console', async (_, damage) => {
    const dir = await tenRecords();
    const history = open(dir);
    await history.recordDurably(note('lost'));
    damage(dir);
    await history.recordDurably(note('after'));
    expect(await find(history, { kinds: ['history.broken'] })).toHaveLength(1);
    expect((await history.tasks.verify()).verdict).toBe('broken');
  });
});

test('only a witness catches a history rewritten by someone who holds the keys', async () => {
  const dir = scratchDir();
  const witness = await Witness.open(scratchDir(), expect.unreachable);
  const onCheckpoint = (checkpoint) => witness.offer(JSON.parse(JSON.stringify(checkpoint)));
  const askWitnesses = async (key) =>
    [...witness.checkpointsOf(key), { forged: true }].map((checkpoint) => ({ witness: 'arm-1', checkpoint }));
  async function writeAll(word, count) {
    const history = open(dir, { onCheckpoint });
    for (const record of records(count, word)) history.record(record);
    await history.close();
  }
  await writeAll('true', 10);
  expect(await verify(dir, { askWitnesses })).toMatchObject({
    verdict: 'intact',
    witnessed: { seq: 10, witness: 'arm-1' },
  });

  for (const path of [historyPaths(dir).folder, ...secretsOf(dir, /checkpoint/)]) rmSync(path, { recursive: true });
  await writeAll('false', 12);
  expect((await verify(dir)).verdict).toBe('intact');
  expect(await verify(dir, { askWitnesses })).toMatchObject({
    verdict: 'broken',
    verifiedThrough: 0,
    headline: expect.stringContaining('held by arm-1'),
  });
  await witness.close();
});

test('a long history verifies across a rotation and large records, and an edit deep in it is named', async () => {
  const dir = scratchDir();
  await write(dir, records(4500));
  const history = open(dir);
  await history.actions.rotateHistoryKey();
  for (let index = 0; index < 20; index++) history.record(note('large', { raw: Buffer.alloc(1 << 20, index) }));
  for (const record of records(4500)) history.record(record);
  await history.close();
  expect(await verify(dir)).toMatchObject({ verdict: 'intact', records: 9021 });
  tamper(dir, "UPDATE records SET wire_id = 'x' WHERE seq = 8000");
  expect(await verify(dir)).toMatchObject({ verdict: 'broken', firstBadSeq: 8000 });
});

test('records verify across key rotations', async () => {
  const dir = await tenRecords();
  const history = open(dir);
  const { keyId } = await history.actions.rotateHistoryKey();
  await history.recordDurably(note('after'));
  expect((await history.actions.historyRecord({ seq: 12 })).keyId).toBe(keyId);
  expect((await history.actions.historyRecord({ seq: 10 })).keyId).not.toBe(keyId);
  expect(await history.tasks.verify()).toMatchObject({ verdict: 'intact', records: 12 });
});

describe('cannot verify', () => {
  test.each([/history-key-/, /signing-key/, /secret/])('with %s lost, yet goes on recording', async (pattern) => {
    const dir = await tenRecords();
    for (const path of secretsOf(dir, pattern)) rmSync(path);
    expect((await verify(dir)).verdict).toBe('unverifiable');
    const history = open(dir);
    await history.recordDurably(note('after'));
    expect((await history.tasks.verify()).verdict).toBe('unverifiable');
  });

  test('the records of a lost key, even after a new key has taken over', async () => {
    const dir = await tenRecords();
    for (const path of secretsOf(dir, /history-key-/)) rmSync(path);
    await write(dir, records(2));
    expect(await verify(dir)).toMatchObject({ verdict: 'unverifiable', records: 13, verifiedThrough: 0 });
  });

  test('with the key store locked', async () => {
    const keys = { get: () => Promise.reject(new Refusal('The key store is locked.')) };
    expect((await verify(await tenRecords(), { keys })).headline).toBe('Cannot verify: The key store is locked.');
  });

  test('a folder with no history, and creates none', async () => {
    const dir = scratchDir();
    expect((await verify(dir)).headline).toBe('Cannot verify: There is no history here.');
    expect(readdirSync(dir)).not.toContain('history');
  });
});
