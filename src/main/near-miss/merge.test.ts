import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { historyActions } from '../../shared/history.ts';
import { find, note, scratchDir, START, tamper } from '../audit/testing/fixtures.ts';
import { openWorkstation } from '../workstation.ts';
import { readRecords } from './read-bundle.ts';
import { startMerge } from './start-merge.ts';

vi.setConfig({ testTimeout: 120_000 });
const DAY = 86_400_000;

function desk(name, records) {
  const workstation = openWorkstation(scratchDir(), { ALLSTOP_KEY_STORE: 'file', ALLSTOP_OPERATOR: name });
  onTestFinished(() => workstation.history.close());
  for (const record of records) workstation.history.record(record);
  return workstation;
}

const stop = (kind, at, state, { incident = 'stop-1', peer = 'arm-1' } = {}) => [
  note(kind, { kind, at, incident, detail: { stopId: incident, repeat: false } }),
  note(`${peer} ${state}`, {
    kind: 'stop.peer',
    at: at + 50,
    severity: state === 'stopped' ? 'info' : 'critical',
    incident,
    peer,
    detail: { state },
    raw: Buffer.from('é'),
  }),
  note(`outcome ${state}`, { kind: 'stop.outcome', at: at + 60, incident, detail: { outcome: state } }),
];
const ours = () => desk('day-shift', stop('stop.pressed', START, 'no-answer'));

async function exported({ history }, format, filter = {}) {
  const path = join(scratchDir(), 'out');
  await history.tasks.export(historyActions.exportHistory.parse({ format, filter }), path);
  return { path, text: readFileSync(path, 'utf8'), publicKey: (await history.tasks.keys()).publicKey };
}
const merge = (into, { path, publicKey }, more = {}) =>
  startMerge(into, { incident: 'stop-1', path, publicKey, anyway: false, ...more });
const detailOf = ({ history }) => history.actions.incidentDetail({ incident: 'stop-1' });

test('a merge adds labelled entries once, and never changes what this console saw', async () => {
  const day = ours();
  const night = desk('night-shift', [
    ...stop('stop.heard', START + 3_600_000, 'stopped'),
    ...stop('stop.pressed', START - 7 * DAY, 'stopped', { incident: 'last week' }),
    note('started', { kind: 'console.started', at: START - 5000, detail: { role: 'console', consoleId: 'x' } }),
  ]);
  const before = await detailOf(day);
  const bundle = await exported(night, 'bundle');
  expect(await merge(day, bundle)).toMatchObject({ added: 4, leftOut: 3, doubts: [] });

  const after = await detailOf(day);
  const own = ({ lanes, outcome, milestones, gaps }) => [lanes, outcome, milestones, gaps.map(({ cause }) => cause)];
  expect(own(after)).toEqual(own(before));
  expect(after.merges).toMatchObject([{ by: 'day-shift', publicKey: bundle.publicKey, clockAheadMs: 3_600_000 }]);
  expect(after.merged.map(({ kind }) => kind)).toEqual(['merged.stop.heard', 'merged.stop.outcome']);
  expect(await day.history.actions.listIncidents({ limit: 9 })).toHaveLength(1);
  const [{ seq }] = await find(day.history, { kinds: ['merged.stop.peer'] });
  expect(await day.history.actions.historyRecord({ seq })).toMatchObject({
    source: 'merged',
    rawBase64: 'w6k=',
    summary: expect.stringMatching(/^\[From night-shift on .+] arm-1 stopped$/),
  });

  expect(await merge(day, await exported(night, 'bundle'))).toMatchObject({ added: 0, known: 4 });
  expect((await detailOf(day)).records).toBe(after.records);
  const { text: report } = await exported(day, 'html', { incident: 'stop-1' });
  expect(report).toMatch(/Other consoles[^]*clocks may differ: it timed the same stop 60 min later[^]*arm-1 stopped/);

  // Merged back, it must not hand night-shift its own records as day-shift's.
  const back = await exported(day, 'bundle', { incident: 'stop-1' });
  expect(back.text).toContain('arm-1 stopped');
  expect(await merge(night, back)).toMatchObject({ added: 4, leftOut: 4 });
  expect((await detailOf(night)).merged.map(({ summary }) => summary).join()).toContain('] arm-1 no-answer');
  await expect(merge(day, back)).rejects.toThrow('this very history');
  expect((await day.history.tasks.verify()).verdict).toBe('intact');
});

test('an altered bundle, or one under another key, is refused even when asked to merge anyway', async () => {
  const day = ours();
  const bundle = await exported(desk('night-shift', stop('stop.heard', START, 'refused')), 'bundle');
  const otherKey = (await day.history.tasks.keys()).publicKey;
  await expect(merge(day, bundle, { publicKey: otherKey, anyway: true })).rejects.toThrow('signed by another key');
  writeFileSync(bundle.path, bundle.text.replaceAll('refused', 'stopped'));
  await expect(merge(day, bundle, { anyway: true })).rejects.toThrow('changed since it was signed');
  expect((await detailOf(day)).records).toBe(3);

  const lastLine = bundle.text.lastIndexOf('\n', bundle.text.length - 2) + 1;
  const checked = {
    bytes: Buffer.byteLength(bundle.text.slice(0, lastLine)),
    ...JSON.parse(bundle.text.slice(lastLine)),
  };
  await expect(readRecords({ step() {} }, bundle.path, checked)).rejects.toThrow('changed while it was being read');
});

test('a bundle in doubt is refused with every reason, and merged anyway only as unverified', async () => {
  const day = ours();
  const foreign = desk('elsewhere', stop('stop.pressed', START + DAY, 'stopped', { incident: 'x', peer: 'welder' }));
  await foreign.history.tasks.seal();
  tamper(foreign.dir, "UPDATE records SET actor = 'somebody' WHERE seq = 1");
  const bundle = { ...(await exported(foreign, 'bundle', { incident: 'x' })), publicKey: null };
  await expect(merge(day, bundle)).rejects.toThrow(/No public key.*did not verify.*of this incident.*peers is known/);
  expect((await detailOf(day)).records).toBe(3);
  expect((await merge(day, bundle, { anyway: true })).doubts).toHaveLength(4);
  const entries = await find(day.history, { kinds: ['merged'] });
  expect(entries.map(({ summary }) => summary)).toEqual(
    Array(3).fill(expect.stringMatching(/^\[UNVERIFIED, from else/)),
  );
});
