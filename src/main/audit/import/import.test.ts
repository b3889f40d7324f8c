import { createSecretKey } from 'node:crypto';
import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { float } from '../../../mesh/python-json.ts';
import { find, FLEET_KEY, note, open, robotLine, scratchDir, START, summaries } from '../testing/fixtures.ts';
import { findLogs } from './find-logs.ts';
import { readRow } from './robot-row.ts';

const lines = [
  robotLine(1, { speed: float(12) }),
  robotLine(2, { joint: float(NaN) }),
  robotLine(3, { task: 'größe 🦾', 10: 1, 9: 2 }),
];
const clean = `${lines.join('\n')}\n`;

async function importFiles(history, files) {
  const folder = scratchDir();
  for (const [suffix, content] of Object.entries(files)) writeFileSync(join(folder, `mesh_audit.${suffix}`), content);
  return history.tasks.importLogs(await findLogs([folder]));
}

test('logs past the size limit are refused before any row is taken', async () => {
  const history = open(scratchDir());
  const path = join(scratchDir(), 'mesh_audit.jsonl');
  writeFileSync(path, Array.from({ length: 5000 }, (_, index) => `${robotLine(index + 1, {})}\n`).join(''));
  truncateSync(path, 2 ** 31 + 1);
  await expect(history.tasks.importLogs(await findLogs([path]))).rejects.toThrow('at most 2 GiB');
  expect(await find(history, {})).toEqual([]);
});

test('files as people bring them give the same rows as clean ones, and add nothing twice', async () => {
  const history = open(scratchDir());
  history.record(note('ours', { at: START + 2500 }));
  expect(await importFiles(history, { jsonl: clean })).toMatchObject({
    verdict: 'intact',
    rows: 3,
    added: 3,
    verified: 3,
  });
  expect((await summaries(history, { to: START + 9000 })).indexOf('ours')).toBe(1);
  for (const files of [
    { jsonl: clean.replaceAll('\n', '\r\n') },
    { jsonl: `\ufeff${clean.replaceAll('\n', '\n\n  \n')}` },
    { jsonl: clean.trim() },
    { 'jsonl.gz': gzipSync(clean) },
    { jsonl: clean.replaceAll('":', '": ').replace('\\u00f6', 'ö').replace('12.0', '1.20e1') },
    { 'old.jsonl': lines[0], 'jsonl-20260601.gz': gzipSync(lines[1]), jsonl: lines[2] },
    { 'jsonl.10': lines[0], 'jsonl.2.gz': gzipSync(lines[1]), jsonl: lines[2], 'seq.json': '{"arm-1":3}' },
  ]) {
    expect(await importFiles(history, files)).toMatchObject({
      verdict: 'intact',
      rows: 3,
      added: 0,
      known: 3,
      verified: 3,
    });
  }
  expect(await history.tasks.verify()).toMatchObject({ verdict: 'intact', records: 5 });
});

test.each([
  ['a torn last line', { jsonl: clean.slice(0, -20) }, 'unreadable', 3],
  ['an altered row', { jsonl: clean.replace('12.0', '13.0') }, 'bad-signature', 1],
  ['a float made whole', { jsonl: clean.replace('12.0', '12') }, 'bad-signature', 1],
  ['a removed row', { jsonl: `${lines[0]}\n${lines[2]}` }, 'gap', 2],
  ['a cut tail, given the counter', { jsonl: clean, 'seq.json': '{"arm-1":5}' }, 'gap', null],
  ['an unsigned row', { jsonl: clean + robotLine(4, {}, 'arm-1', null) }, 'unsigned', 4],
  ['a failure mark', { jsonl: clean.replace(/"sig":"\w+"/, '"sig":"SIGN_FAILED"') }, 'bad-signature', 1],
  ['a reused number', { jsonl: clean + robotLine(3) }, 'reused-seq', 4],
  ['an enormous line', { jsonl: `${'x'.repeat(2_000_000)}\n${clean}` }, 'unreadable', 1],
  [
    'deep nesting',
    { jsonl: clean + lines[0].replace('12.0', '['.repeat(50_000) + ']'.repeat(50_000)) },
    'unreadable',
    4,
  ],
  ['a cut gzip file', { 'jsonl.gz': gzipSync(clean).subarray(0, 12) }, 'unreadable', 1],
])('names the line of %s', async (_, files, kind, line) => {
  const report = await importFiles(open(scratchDir()), files);
  expect(report).toMatchObject({ verdict: 'broken', problems: [{ kind, line }] });
});

test('rows written out of order are no gap', async () => {
  expect((await importFiles(open(scratchDir()), { jsonl: lines.toReversed().join('\n') })).verdict).toBe('intact');
});

test('with no key nothing counts as verified, until the key is stored', async () => {
  const history = open(scratchDir(), { env: {} });
  expect(await importFiles(history, { jsonl: clean })).toMatchObject({
    verdict: 'unverifiable',
    unchecked: 3,
    verified: 0,
  });
  await history.actions.setFleetAuditKey({ key: FLEET_KEY });
  expect(await importFiles(history, { jsonl: clean })).toMatchObject({ verdict: 'intact', added: 0 });
  expect(await find(history, { text: FLEET_KEY.slice(-1) + ' fleet key', kinds: ['key'] })).toEqual([]);
});

test('a mangled line is never taken for a verified row that differs', async () => {
  const key = createSecretKey(FLEET_KEY, 'utf8');
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...lines),
      fc.nat(220),
      fc.nat(4),
      fc.string({ unit: fc.constantFrom(...'{}[]",:\\0123.eE-aN ') }),
      (line, at, cut, added) => {
        const row = readRow(line.slice(0, at) + added + line.slice(at + cut), key, 'file', 1);
        return typeof row === 'string' || row.signature !== 'verified' || row.id === readRow(line, key, 'file', 1).id;
      },
    ),
    { seed: 6, numRuns: 5000 },
  );
});

test('a peer that only the counters name is reported, and the order of files makes no new import', async () => {
  const history = open(scratchDir());
  const counters = { 'seq.json': '{"arm-1":3,"arm-9":40}' };
  const report = await importFiles(history, { 'jsonl.1': lines[0], jsonl: clean, ...counters });
  expect(report.headline).toContain('1 peer with no rows here, rotated out or removed: arm-9');
  await importFiles(history, { 'jsonl.1': clean, jsonl: lines[0], ...counters });
  expect(await summaries(history, { kinds: ['import.finished'] })).toHaveLength(1);
});
