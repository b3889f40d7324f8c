import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { sha256 } from './session/blobs.ts';
import { filesIn, SESSION } from './testing/bed.ts';
import { newBed, refusalOf } from './testing/setup.ts';

describe('listing', () => {
  test('gives the newest session first, then by id, and passes over bad names and unreadable metadata', () => {
    const bed = newBed();
    expect(bed.store.sessions({ offset: 0, limit: 9 }).sessions).toEqual([]);
    for (const [session, second] of Object.entries({ b: 1, a: 1, newest: 2, broken: 3, renamed: 3, deep: 3 })) {
      bed.capture(['x'], { session, now: new Date(second * 1000) });
    }
    fs.writeFileSync(bed.sessionPath('metadata.json', 'broken'), '{');
    fs.writeFileSync(bed.sessionPath('metadata.json', 'deep'), `{"a":${'['.repeat(1e5)}${']'.repeat(1e5)}}`);
    fs.renameSync(bed.sessionPath('', 'renamed'), bed.sessionPath('', 'bad name'));
    const ids = (offset, limit) => bed.store.sessions({ offset, limit }).sessions.map(({ id }) => id);
    expect([ids(0, 9), ids(1, 1)]).toEqual([['newest', 'a', 'b'], ['a']]);
    expect(refusalOf(() => bed.preview(0, 'broken'))).toMatch(/^corrupt: .*metadata.json/);
    expect(refusalOf(() => bed.preview(0, 'nobody'))).toMatch(/^unknown-session/);
    expect(refusalOf(() => bed.preview(0, '../sessions/a'))).toMatch(/^invalid/);
  });

  test('pages a timeline, and names the event before each point even across a gap', () => {
    const bed = newBed();
    bed.capture(['a', 'b'], { tool: 'first' });
    bed.append('message', {});
    fs.writeFileSync(bed.sessionPath('metadata.json'), JSON.stringify({ ...bed.metadata(), eventCount: 6 }));
    bed.capture(['c'], { tool: 'second' });
    expect(bed.store.timeline(SESSION, undefined, 1)).toMatchObject({
      points: [{ sequence: 7, before: 2, tool: 'second' }],
      more: true,
    });
    expect(bed.store.timeline(SESSION, 7, 1)).toMatchObject({
      points: [{ sequence: 1, before: 0, files: 2, paths: ['a', 'b'] }],
      more: false,
    });
  });
});

describe('a fork', () => {
  function parent() {
    const bed = newBed({ a: 'a0' });
    bed.edit({ a: 'a1' }, { title: 'Survey' });
    bed.append('provider_usage', { tokens: 5 });
    fs.appendFileSync(
      bed.sessionPath('events.jsonl'),
      '{"sequence":3,"type":"tool_call","payload":{"n":9007199254740993}}\n',
    );
    bed.edit({ a: 'a2' });
    return bed;
  }

  test('has its own blobs, so it rewinds without its parent', () => {
    const bed = parent();
    bed.store.fork(SESSION, 'copy');
    fs.rmSync(bed.sessionPath(), { recursive: true });
    expect(bed.rewind(0, 'copy').outcome).toBe('complete');
    expect(bed.files()).toEqual({ a: 'a0' });
  });

  test('drops usage, renumbers, carries payloads exactly, names its origin, and changes nothing else', () => {
    const bed = parent();
    const before = [filesIn(bed.sessionPath()), bed.files()];
    expect(bed.store.fork(SESSION, 'copy', undefined, 'asked')).toMatchObject({
      title: 'Survey (fork)',
      forkedFrom: SESSION,
      events: 4,
    });
    expect(bed.events('copy').map(({ id, type }) => `${id} ${type}`)).toEqual([
      'copy:1 session_checkpoint',
      'copy:2 tool_call',
      'copy:3 session_checkpoint',
      'copy:4 session_fork',
    ]);
    expect(bed.log('copy')).toContain('{"n":9007199254740993}');
    const origin = { parentSessionId: SESSION, forkedFromEventId: 'shift:4', forkedFromSequence: 4 };
    expect(bed.events('copy')[3].payload).toEqual({ ...origin, parentEventCount: 4, copiedEventCount: 3 });
    expect(bed.metadata('copy')).toMatchObject({
      ...origin,
      sessionKind: 'fork',
      rootSessionId: SESSION,
      cwd: bed.workspace,
    });
    expect([filesIn(bed.sessionPath()), bed.files()]).toEqual(before);
    expect([bed.store.forkedBy('asked')?.id, bed.store.forkedBy('never asked')]).toEqual(['copy', null]);
  });

  test('at a point takes only what came up to it, and never replaces a session', () => {
    const bed = parent();
    bed.store.fork(SESSION, 'early', 1);
    expect(bed.blobs('early')).toEqual([sha256('a0')]);
    expect(refusalOf(() => bed.store.fork(SESSION, 'early'))).toMatch(/^session-exists/);
    expect(refusalOf(() => bed.store.fork(SESSION, 'late', 9))).toMatch(/^unknown-point/);
    expect(bed.events('early')).toHaveLength(2);
  });
});
