import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { tempDir } from '../../mesh/test-support.ts';
import { Refusal } from '../../shared/refusal.ts';
import { AlarmDesk } from './alarm-desk.ts';
import { setConditions } from './conditions.ts';

let path, records, history, desk, board;

function open() {
  desk = new AlarmDesk(path, history, { operator: 'day-shift' });
  board = desk.board;
}

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['Date', 'performance'] });
  path = join(tempDir(), 'alarms.json');
  records = [];
  const record = (entry) => void records.push(entry.kind);
  history = { record, recordDurably: async (entry) => record(entry), recordSample: (_group, entry) => record(entry) };
  open();
});
afterEach(() => void vi.useRealTimers());

const shown = () => board.view().alarms;
const sounding = () => board.view().sounding;
const acknowledgeAll = () => desk.acknowledge({ ids: shown().map(({ id }) => id), comment: 'seen' });
const holds = (kind, subjects) =>
  board.setCondition(
    kind,
    [...subjects].map((subject) => [subject, `${subject}.`]),
  );
function pass(ms) {
  vi.advanceTimersByTime(ms);
  board.age();
}

describe('rows', () => {
  test('a condition is one row with a count, and keeps its first cause and evidence', () => {
    for (const cause of ['first', 'second']) board.raise('stop-replay', 'op', cause, () => [{ label: cause }]);
    for (const peer of ['arm-1', 'arm-2', 'arm-1']) board.report('stop-replay', 'op', peer, 'refused it');
    expect(shown()).toMatchObject([
      { count: 2, cause: 'first', latest: 'second', evidence: [{ label: 'first' }], reportedByCount: 2 },
    ]);
    expect(records).toEqual(['alarm.raised']);
  });

  test('100,000 replays from 10,000 issuers are four rows and four records', () => {
    for (let index = 0; index < 100_000; index++) board.raise('stop-replay', `issuer-${index % 10_000}`, 'again');
    expect(shown().map(({ count }) => count)).toEqual([10, 10, 10, 99_970]);
    expect(records).toHaveLength(4);
  });

  test('the worst unacknowledged alarm comes first', () => {
    holds('link-down', [null]);
    acknowledgeAll();
    for (const kind of ['issuer-flood', 'signed-stop-forgery', 'stop-replay']) board.raise(kind, null, '');
    expect(shown().map(({ kind }) => kind)).toEqual([
      'signed-stop-forgery',
      'stop-replay',
      'issuer-flood',
      'link-down',
    ]);
  });

  test('a flood is more than ten new alarms in the last ten minutes', () => {
    const raise = (kinds) => kinds.forEach((kind) => [...'abcd'].forEach((issuer) => board.raise(kind, issuer, '')));
    raise(['stop-replay', 'resume-replay', 'stale-message']);
    pass(540_000);
    raise(['future-message', 'source-mismatch', 'resume-outdated']);
    pass(120_000);
    expect(board.view().flood).toBe(true);
    pass(480_000);
    expect(board.view().flood).toBe(false);
  });

  test('a link that is down is one alarm, and not one for each peer', () => {
    const state = { peers: [{ id: 'arm-1', liveness: 'lost', stop: null }], stop: null, history: { state: 'ok' } };
    setConditions(board, { ...state, link: { state: 'down', detail: 'refused' } });
    expect(shown()).toMatchObject([{ kind: 'link-down' }]);
    setConditions(board, { ...state, link: { state: 'up' } });
    expect(shown()).toMatchObject([
      { kind: 'link-down', active: false },
      { subject: 'arm-1', active: true },
    ]);
  });
});

describe('acknowledging', () => {
  test('a row stays until it has both cleared and been acknowledged', () => {
    holds('peer-lost', 'ab');
    desk.acknowledge({ ids: ['peer-lost/a', 'absent'], comment: 'seen' });
    holds('peer-lost', 'a');
    pass(3_600_000);
    expect(shown()).toMatchObject([
      { subject: 'b', active: false },
      { subject: 'a', acknowledged: { by: 'day-shift' } },
    ]);
    acknowledgeAll();
    holds('peer-lost', '');
    pass(60_000);
    expect(board.rows).toEqual([]);
  });

  test('a flapping link is one alarm that stays acknowledged, until it has been quiet', () => {
    for (let flap = 0; flap < 50; flap++) {
      holds('link-down', [null]);
      if (flap === 0) acknowledgeAll();
      expect(board.view()).toMatchObject({ sounding: false, alarms: [{ count: flap + 1 }] });
      pass(2000);
      holds('link-down', []);
      pass(2000);
    }
    pass(20_000);
    holds('link-down', [null]);
    expect(board.view()).toMatchObject({ sounding: true, alarms: [{ acknowledged: null }] });
  });

  test('a new source in the shared row is news, even as another leaves; one that flaps is not', () => {
    holds('peer-lost', 'abcde');
    acknowledgeAll();
    for (const subjects of ['abcd', 'abcde']) holds('peer-lost', subjects);
    expect(sounding()).toBe(false);
    holds('peer-lost', 'abcdf');
    expect(sounding()).toBe(true);
  });

  test('a source in the shared row is not raised again when a named row becomes free', () => {
    holds('peer-lost', 'abcd');
    acknowledgeAll();
    holds('peer-lost', 'bcd');
    pass(60_000);
    holds('peer-lost', 'bcd');
    expect(sounding()).toBe(false);
  });

  test('an alert that returns does not carry the evidence or witnesses of the old one', () => {
    board.raise('stop-replay', 'op', 'old', () => [{ label: 'old' }]);
    board.report('stop-replay', 'op', 'arm-1', '');
    acknowledgeAll();
    pass(30_000);
    board.raise('stop-replay', 'op', 'new', () => [{ label: 'new' }]);
    expect(shown()).toMatchObject([{ cause: 'new', evidence: [{ label: 'new' }], reportedBy: [], reportedByCount: 0 }]);
  });
});

describe('sound', () => {
  test('low priority never sounds, and silence lasts through a flood but not past a quiet spell', () => {
    board.raise('issuer-flood', null, '');
    expect(sounding()).toBe(false);
    board.raise('stop-replay', null, '');
    expect(sounding()).toBe(true);
    board.silence();
    board.raise('stop-replay', null, '');
    expect(sounding()).toBe(false);
    pass(21_000);
    board.raise('stop-replay', null, '');
    expect(sounding()).toBe(true);
  });

  test.each([
    ['silenced', () => board.silence()],
    ['acknowledged', acknowledgeAll],
  ])('a peer that moves again sounds at once, though it was %s', (_name, quieten) => {
    holds('moving-after-stop', 'a');
    quieten();
    holds('moving-after-stop', 'a');
    expect(sounding()).toBe(false);
    for (const subjects of ['', 'a']) holds('moving-after-stop', subjects);
    expect(sounding()).toBe(true);
  });
});

describe('shelving and restarts', () => {
  test('a shelf outlasts a restart, and the alarm sounds when it runs out', async () => {
    holds('peer-lost', 'a');
    await desk.shelve({ id: 'peer-lost/a', minutes: 5, comment: '' });
    await desk.save();
    open();
    pass(299_000);
    expect(sounding()).toBe(false);
    pass(1000);
    expect(board.view()).toMatchObject({ sounding: true, alarms: [{ shelved: null }] });
    expect(records).toEqual(['alarm.raised', 'alarm.shelved', 'alarm.unshelved']);
  });

  test('an unconfirmed stop cannot be shelved, and nothing can without a record', async () => {
    holds('stop-unconfirmed', [null]);
    holds('link-down', [null]);
    await expect(desk.shelve({ id: 'stop-unconfirmed', minutes: 5, comment: '' })).rejects.toThrow('cannot be shelved');
    history.recordDurably = () => Promise.reject(new Refusal('disk full'));
    await expect(desk.shelve({ id: 'link-down', minutes: 5, comment: '' })).rejects.toThrow('disk full');
    expect(shown().map(({ shelved }) => shelved)).toEqual([null, null]);
  });

  test('rows come back as they were, and a condition that still holds is not raised again', async () => {
    holds('peer-lost', 'abcde');
    acknowledgeAll();
    board.raise('stop-replay', 'op', 'again');
    const before = board.view();
    await desk.save();
    open();
    holds('peer-lost', 'abcde');
    expect(board.view()).toEqual(before);
  });

  test('a damaged file is an alarm of its own', () => {
    writeFileSync(path, '[{');
    open();
    expect(shown()).toMatchObject([{ kind: 'internal-error', cause: expect.stringContaining(path) }]);
  });
});
