import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { historyActions, SEVERITIES } from '../../../shared/history.ts';
import { find, note, open, scratchDir, START, summaries } from '../testing/fixtures.ts';

const pick = (...values) => fc.constantFrom(...values);
const peer = pick('arm-1', 'arm-10', 'arm 1', '---');
const actor = pick('day-shift', 'night-shift');
const time = fc.oneof(
  fc.integer({ min: START, max: START + 20 }),
  fc.integer({ min: START, max: START + 3 * 86_400_000 }),
);
const filters = fc.record(
  {
    peer,
    actor,
    incident: pick('i1', 'i2'),
    text: pick('red', 'green red'),
    from: time,
    to: time,
    kinds: fc.subarray(['stop', 'peer.lost', 'none']),
    severities: fc.subarray([...SEVERITIES]),
  },
  { requiredKeys: [] },
);

async function filled() {
  const shape = {
    at: time,
    kind: pick('stop.reply', 'stop.peer', 'stopper', 'peer.lost'),
    severity: pick(...SEVERITIES),
    summary: pick('red', 'green', 'red green'),
  };
  const records = await fc.sample(
    fc.record({ ...shape, peer, actor, incident: pick('i1', 'i2') }, { requiredKeys: Object.keys(shape) }),
    { seed: 1, numRuns: 600 },
  );
  const history = open(scratchDir());
  for (const record of records) history.record(record);
  return { history, records: records.map((record, index) => ({ ...record, seq: index + 1 })) };
}

const matches = (filter) => (record) =>
  ['peer', 'actor', 'incident'].every((field) => filter[field] === undefined || filter[field] === record[field]) &&
  (filter.text?.split(' ') ?? []).every((word) => record.summary.includes(word)) &&
  record.at >= (filter.from ?? 0) &&
  record.at < (filter.to ?? Infinity) &&
  (!filter.kinds?.length || filter.kinds.some((kind) => `${record.kind}.`.startsWith(`${kind}.`))) &&
  (!filter.severities?.length || filter.severities.includes(record.severity));

test('any filter, paged or tailed, finds what a plain scan finds, in time order', async () => {
  const { history, records } = await filled();
  await fc.assert(
    fc.asyncProperty(filters, fc.option(fc.nat(600), { nil: undefined }), async (filter, afterSeq) => {
      const found = [];
      for (
        let page;
        (page = await find(history, { ...filter, afterSeq, limit: 37, beforeSeq: found.at(-1) })).length > 0;
      ) {
        found.push(...page.map(({ seq }) => seq));
      }
      const expected = records.filter(matches(filter)).filter(({ seq }) => seq > (afterSeq ?? 0));
      expect(found).toEqual(expected.sort((a, b) => b.at - a.at || b.seq - a.seq).map(({ seq }) => seq));
    }),
    { seed: 2, numRuns: 300 },
  );
  expect(await history.actions.historyFacets()).toMatchObject({
    peers: ['---', 'arm 1', 'arm-1', 'arm-10'],
    actors: ['day-shift', 'night-shift'],
  });
});

test('the histogram counts what a plain scan counts', async () => {
  const { history, records } = await filled();
  await fc.assert(
    fc.asyncProperty(filters, async (filter) => {
      const { from, bucketMs, buckets } = await history.actions.historyHistogram(
        historyActions.historyHistogram.parse({ ...filter, buckets: 20 }),
      );
      expect(buckets.length).toBeLessThanOrEqual(21);
      for (const [index, bucket] of buckets.entries()) {
        const inside = records.filter(
          matches({ ...filter, from: from + index * bucketMs, to: from + (index + 1) * bucketMs }),
        );
        for (const severity of SEVERITIES)
          expect(bucket[severity]).toBe(inside.filter((record) => record.severity === severity).length);
      }
    }),
    { seed: 3, numRuns: 150 },
  );
});

test('punctuation and query words are just text', async () => {
  const history = open(scratchDir());
  const texts = ['arm-3 said "halt"', 'arm-30 is NOT near', 'Café 100% -> ready', "it's peer:rover_7"];
  for (const text of texts) history.record(note(text));
  history.record(note('with detail', { detail: { error: 'line one\ngripper jammed' } }));
  const cases = {
    'arm-3': 0,
    '"halt': 0,
    NOT: 1,
    'cafe 100%': 2,
    '->': 2,
    "it's": 3,
    'peer:rover_7': 3,
    rov: 3,
    'peer:ROV': 3,
    caf: 2,
  };
  for (const [text, index] of Object.entries(cases)) expect(await summaries(history, { text })).toEqual([texts[index]]);
  expect(await summaries(history, { text: 'gripper' })).toEqual(['with detail']);
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string({ unit: pick(...'"*^:(){}+-\0\' a\\', 'NEAR', 'OR', '\ud800') }),
  );
  await fc.assert(
    fc.asyncProperty(text, async (typed) => Array.isArray(await find(history, { text: typed }))),
    { seed: 5, numRuns: 400 },
  );
});

test('an incident has a lane per peer, and a peer that moved again is not shown as stopped', async () => {
  const history = open(scratchDir());
  let at = START;
  const add = (incident, kind, rest = {}) => history.record(note(kind, { kind, incident, at: (at += 10), ...rest }));
  add('one', 'stop.pressed', { actor: 'day-shift' });
  for (const id of ['arm-1', 'arm-2']) add('one', 'stop.peer', { peer: id, detail: { state: 'stopped', ms: 20 } });
  add('one', 'stop.locked', { peer: 'arm-1', detail: { ms: 30 } });
  add('one', 'stop.outcome', { detail: { outcome: 'confirmed' } });
  for (let index = 0; index < 60; index++) add('one', 'stop.reply', { peer: 'arm-2' });
  add('one', 'stop.peer', { peer: 'arm-2', detail: { state: 'still-moving', ms: 900 } });
  add('one', 'stop.outcome', { detail: { outcome: 'unconfirmed' } });
  add('one', 'alarm.raised');
  add('one', 'stop.pressed', { actor: 'night-shift' });
  add('one', 'resume.requested', { actor: 'night-shift', detail: { reason: 'cell is clear' } });
  add('one', 'stop.released');
  add('two', 'stop.heard', { actor: 'rover-7' });
  await history.actions.addIncidentNote({ incident: 'one', text: 'brake worn' });
  await expect(history.actions.addIncidentNote({ incident: 'none', text: 'x' })).rejects.toThrow(/no incident/);

  const [latest] = await history.actions.listIncidents({ limit: 1 });
  expect(latest).toMatchObject({ id: 'two', openedBy: 'rover-7', outcome: null, releasedAt: null });
  expect(await history.actions.listIncidents({ limit: 1, beforeSeq: latest.firstSeq })).toMatchObject([
    { id: 'one', openedBy: 'day-shift' },
  ]);
  expect(await history.actions.incidentDetail({ incident: 'one' })).toMatchObject({
    outcome: 'unconfirmed',
    resumedBy: 'night-shift',
    resumeReason: 'cell is clear',
    releasedAt: at - 10,
    lanes: [
      { peer: 'arm-2', state: 'still-moving', stoppedMs: null, omitted: 22 },
      { peer: 'arm-1', state: 'stopped', stoppedMs: 20, lockedMs: 30 },
    ],
    alerts: [{ kind: 'alarm.raised' }],
    notes: [{ summary: 'brake worn', actor: 'day-shift' }],
  });
});

test.each([
  ['replies', ['stopped', ...Array(30).fill(null), 'still-moving', ...Array(60).fill(null)]],
  ['changes of state', Array.from({ length: 91 }, (_, index) => (index % 2 ? 'stopped' : 'still-moving'))],
])('a lane thinned of many %s never draws a moving peer as stopped', async (_, states) => {
  const history = open(scratchDir());
  for (const [index, state] of states.entries()) {
    const kind = state === null ? 'stop.reply' : 'stop.peer';
    history.record(note(kind, { kind, incident: 'one', peer: 'arm-1', at: START + index, detail: { state } }));
  }
  const [{ events, omitted }] = (await history.actions.incidentDetail({ incident: 'one' })).lanes;
  expect(omitted).toBe(states.length - 40);
  const drawn = (index) => events.findLast(({ kind, at }) => kind === 'stop.peer' && at <= START + index).state;
  expect(states.filter((state, index) => state === 'still-moving' && drawn(index) === 'stopped')).toEqual([]);
});

test('in a flood, a peer that moves again is never left recorded as stopped', async () => {
  const history = open(scratchDir());
  const peers = Array.from({ length: 80 }, (_, index) => `arm-${index}`);
  const change = (peer, state) => note(state, { kind: 'stop.peer', incident: 'one', peer, detail: { state } });
  const outcome = (outcome) => note(outcome, { kind: 'stop.outcome', incident: 'one', detail: { outcome } });
  for (const peer of peers) history.record(change(peer, 'stopped'));
  for (let index = 0; index < 9; index++) history.recordSample('stop.outcome', outcome('confirmed'));
  history.recordSample('stop.outcome', outcome('unconfirmed'));
  for (const peer of peers) history.recordSample(`stop.peer/${peer}`, change(peer, 'still-moving'));
  const incident = await history.actions.incidentDetail({ incident: 'one' });
  expect(incident.outcome).toBe('unconfirmed');
  expect(incident.lanes.map(({ state }) => state)).toEqual(peers.map(() => 'still-moving'));
});
