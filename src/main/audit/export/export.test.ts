import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { McapStreamReader } from '@mcap/core';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { CHUNK_BYTES, historyActions } from '../../../shared/history.ts';
import { note, open, robotLine, scratchDir, START, tamper } from '../testing/fixtures.ts';
import { verifyBundle } from './bundle.ts';

async function incidentHistory(dir = scratchDir()) {
  const history = open(dir);
  const incident = 'stop-1';
  history.record(note('unrelated', { at: START }));
  history.record(note('=HYPERLINK("x")', { at: START + 1, kind: 'stop.pressed', incident, actor: '@day-shift' }));
  history.record(
    note('<script>alert(1)</script>', {
      at: START + 2,
      kind: 'stop.peer',
      incident,
      peer: '<img src=x>',
      detail: { state: 'no-answer' },
      raw: Buffer.from('é'),
    }),
  );
  await history.attach({ incident, name: 'telemetry', mediaType: 'application/json', content: Buffer.from('[1,2]') });
  return history;
}

async function exported(history, format, filter = { incident: 'stop-1' }) {
  const path = join(scratchDir(), 'out');
  const report = await history.tasks.export(historyActions.exportHistory.parse({ format, filter }), path);
  return { ...report, path, content: readFileSync(path), text: readFileSync(path, 'utf8') };
}

async function finished(history, { id }) {
  const job = async () => (await history.actions.historyJobs()).find((listed) => listed.id === id);
  await expect.poll(async () => (await job()).state).not.toBe('running');
  return job();
}

async function upload(history, content) {
  const { upload } = await history.actions.beginUpload({ name: '../../mesh_audit.jsonl' });
  for (let offset = 0; offset < content.length; offset += CHUNK_BYTES) {
    const base64 = content.toString('base64', offset, offset + CHUNK_BYTES);
    await history.actions.uploadChunk(historyActions.uploadChunk.parse({ upload, offset, base64 }));
  }
  return upload;
}

test('each format holds the filtered records, and keeps their text as text', async () => {
  const history = await incidentHistory();
  const jsonl = (await exported(history, 'jsonl')).text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(jsonl).toMatchObject([
    { seq: 2, time: '2026-06-01T00:00:00.001Z' },
    { rawBase64: 'w6k=' },
    { kind: 'incident.attachment' },
  ]);

  const { text: csv } = await exported(history, 'csv');
  expect(csv).toContain(`"'@day-shift"`);
  expect(csv).toContain(`"'=HYPERLINK(""x"")"`);
  expect(csv.trim().split('\r\n')).toHaveLength(4);

  const { text: html } = await exported(history, 'html');
  expect(html).not.toMatch(/<script|<img/);
  expect(html).toContain('<tr class="critical"><td>&#60;img src=x&#62;</td><td>no-answer</td>');

  const reader = new McapStreamReader({ validateCrcs: true });
  reader.append((await exported(history, 'mcap')).content);
  const parts = [];
  for (let part; (part = reader.nextRecord());) parts.push(part);
  expect(reader.done()).toBe(true);
  const data = (type) =>
    parts.filter((part) => part.type === type).map((part) => JSON.parse(Buffer.from(part.data).toString()));
  expect(data('Message').slice(0, 2)).toMatchObject([
    { seq: 2 },
    { level: 2, timestamp: { sec: START / 1000, nsec: 1e6 } },
  ]);
  expect(data('Attachment')).toEqual([[1, 2]]);
});

test('a bundle verifies in an empty data folder with only the public key', async () => {
  const history = await incidentHistory();
  const { path } = await exported(history, 'bundle');
  const { publicKey } = await history.actions.historyKeys();
  const empty = scratchDir();
  const elsewhere = open(empty, { passive: true }).tasks;
  expect(await elsewhere.verifyBundle(path, publicKey)).toMatchObject({
    verdict: 'intact',
    contents: { records: 3, attachments: 1, filter: 'incident stop-1' },
  });
  expect(readdirSync(empty)).toEqual([]);
  expect((await elsewhere.verifyBundle(path)).verdict).toBe('unverifiable');
  expect((await history.tasks.verifyBundle(path)).verdict).toBe('intact');
  const forged = await exported(await incidentHistory(), 'bundle');
  expect((await elsewhere.verifyBundle(forged.path, publicKey)).headline).toMatch(/Broken: .* another key/);
});

test('any change to a bundle is caught', async () => {
  const history = await incidentHistory();
  const { path, content } = await exported(history, 'bundle');
  const { publicKey } = await history.actions.historyKeys();
  const place = fc.oneof(
    fc.nat(content.length - 1),
    fc.nat(220).map((back) => content.length - 1 - back),
  );
  await fc.assert(
    fc.asyncProperty(place, fc.nat(300), fc.uint8Array({ maxLength: 2 }), async (at, cut, added) => {
      const changed = Buffer.concat([content.subarray(0, at), added, content.subarray(at + cut)]);
      fc.pre(!changed.equals(content));
      writeFileSync(path, changed);
      expect((await verifyBundle({ step() {} }, { path, publicKey })).verdict).toBe('broken');
    }),
    { seed: 8, numRuns: 300 },
  );
});

test('a bundle made from an altered history says so', async () => {
  const dir = scratchDir();
  const history = await incidentHistory(dir);
  await history.recordDurably(note('last'));
  tamper(dir, "UPDATE records SET actor = 'night-shift' WHERE seq = 2");
  const { path, warning } = await exported(history, 'bundle');
  expect(warning).toMatch(/Record 2/);
  expect((await history.tasks.verifyBundle(path, (await history.actions.historyKeys()).publicKey)).verdict).toBe(
    'broken',
  );
});

test('a screen uploads, imports, exports and downloads through jobs, by id alone', async () => {
  const dir = scratchDir();
  const history = open(dir);
  const log = Buffer.from(Array.from({ length: 3000 }, (_, index) => robotLine(index + 1)).join('\n'));
  const imported = await finished(history, await history.actions.importLogs({ uploads: [await upload(history, log)] }));
  expect(imported.result).toMatchObject({ verdict: 'intact', added: 3000 });

  const job = await finished(
    history,
    await history.actions.exportHistory(historyActions.exportHistory.parse({ format: 'bundle' })),
  );
  const pieces = [];
  for (let offset = 0; offset !== null;) {
    const chunk = await history.actions.exportChunk({ job: job.id, offset });
    pieces.push(Buffer.from(chunk.base64, 'base64'));
    offset = chunk.next;
  }
  const checked = await finished(
    history,
    await history.actions.verifyBundle({ upload: await upload(history, Buffer.concat(pieces)) }),
  );
  expect(checked.result).toMatchObject({ verdict: 'intact', contents: { records: 3001 } });

  await expect(history.actions.exportChunk({ job: '../../keys/store', offset: 0 })).rejects.toThrow(/not ready/);
  expect((await finished(history, await history.actions.importLogs({ uploads: ['../../keys/store'] }))).error).toMatch(
    /expired/,
  );
  await history.actions.endHistoryJob({ job: job.id });
  expect(readdirSync(join(dir, 'history-transfers'), { recursive: true })).toHaveLength(1);
});

test('a cancelled export leaves no file', async () => {
  const history = open(scratchDir());
  for (let index = 0; index < 20_000; index++) history.record(note(`event ${index}`));
  const folder = scratchDir();
  const request = historyActions.exportHistory.parse({ format: 'csv' });
  await expect(history.tasks.export(request, join(folder, 'out'), { signal: AbortSignal.abort() })).rejects.toThrow(
    'Cancelled.',
  );
  expect(readdirSync(folder)).toEqual([]);
  const job = await history.actions.exportHistory(request);
  await history.actions.endHistoryJob({ job: job.id });
  expect((await finished(history, job)).state).toBe('cancelled');
});
