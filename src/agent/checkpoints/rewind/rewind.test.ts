import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sha256 } from '../session/blobs.ts';
import { CheckpointStore } from '../store.ts';
import { filesIn, SESSION } from '../testing/bed.ts';
import { asOrdinaryUser, newBed, NOBODY, refusalOf } from '../testing/setup.ts';

describe('a session as zero writes one', () => {
  test("is rewound to zero's files, log, blobs and report", () => {
    const bed = newBed({ 'map.csv': 'map 3', 'dock.sh': 'dock 2', blank: 'filled', 'out/note': 'n 2', scan: 'scan 3' });
    bed.write({ bystander: 'b' });
    bed.append('message', { role: 'user', content: 'Keep x < 4 & y > 1' });
    bed.appendAsZero({ path: 'map.csv', text: 'map 0', mode: 420 });
    const kept = bed.log();
    bed.appendAsZero(
      { path: 'map.csv', text: 'map 1', mode: 420 },
      { path: 'scan', skipped: true, bytes: 9_000_000 },
      { path: 'dock.sh', text: 'dock 1', mode: 493 },
      { path: 'logs/gone', text: 'gone', mode: 420 },
      { path: 'out/note', absent: true },
      { path: 'blank', text: '', mode: 420 },
    );
    bed.appendAsZero(
      { path: './map.csv', text: 'map 2' },
      { path: 'out/note', text: 'n 1' },
      { path: 'scan', text: 's' },
    );
    bed.append('tool_result', {});

    const store = new CheckpointStore({ ...bed.options, now: () => new Date('2031-01-01T00:00:00Z') });
    const result = store.rewind(SESSION, { sequence: 2 }, { token: bed.preview(2).token, writerStopped: true });

    expect(result).toMatchObject({ outcome: 'partial', restored: 4, deleted: 1, eventsCut: 3 });
    expect(result.left).toEqual([{ path: 'scan', why: 'It was too large to capture (8.58 MiB) at checkpoint 3.' }]);
    expect(bed.files()).toEqual({
      'map.csv': 'map 1',
      'dock.sh': '755 dock 1',
      blank: '',
      'logs/gone': 'gone',
      scan: 'scan 3',
      bystander: 'b',
    });
    expect(fs.readdirSync(bed.path('out'))).toEqual([]);
    expect(bed.log()).toBe(
      `${kept}{"id":"shift:3","sessionId":"shift","sequence":3,"type":"session_rewind","createdAt":"2031-01-01T00:00:00Z",` +
        '"payload":{"targetSequence":2,"report":{"targetSequence":2,"filesRestored":4,"filesDeleted":1,"skipped":["scan"]}}}\n',
    );
    expect(bed.blobs()).toEqual([sha256('map 0')]);
    expect(bed.metadata()).toMatchObject({
      eventCount: 3,
      lastEventType: 'session_rewind',
      updatedAt: '2031-01-01T00:00:00Z',
    });
    expect(fs.readdirSync(bed.sessionPath()).sort()).toEqual([
      'checkpoints',
      'events.jsonl',
      'metadata.json',
      'session.lock',
    ]);
  });

  test('is refused if a checkpoint says that it was taken in another workspace', () => {
    const bed = newBed({ a: 'now' });
    bed.append('session_checkpoint', { files: [{ path: 'a', absent: true }], workspaceRoot: bed.outside });
    bed.append('session_checkpoint', { files: [{ path: 'a', absent: true }], workspaceRoot: bed.workspace });
    expect(refusalOf(() => bed.rewind(0))).toMatch(/^no-workspace: Checkpoint 1 was taken in another workspace/);
    expect(bed.rewind(1).deleted).toBe(1);
  });
});

describe('the target', () => {
  function threeEdits() {
    const bed = newBed({ a: '0' });
    for (const a of ['1', '2', '3']) bed.edit({ a });
    return bed;
  }

  test.each([0, 1, 2, 3])('%i keeps the events up to it and undoes the checkpoints after it', (target) => {
    const bed = threeEdits();
    bed.rewind(target);
    expect(bed.files()).toEqual({ a: String(target) });
    expect(bed.events().map(({ type }) => type)).toEqual([
      ...Array(target).fill('session_checkpoint'),
      'session_rewind',
    ]);
    expect(bed.blobs()).toHaveLength(target);
  });

  test('sequences and ids are used again after a rewind', () => {
    const bed = threeEdits();
    bed.rewind(1);
    bed.edit({ a: 'again' });
    expect(bed.events().map(({ id }) => id)).toEqual(['shift:1', 'shift:2', 'shift:3']);
  });

  test('must be 0 or an event, and an id and a sequence must agree', () => {
    const bed = threeEdits();
    for (const to of [-1, 4, 1.5, { eventId: 'shift:9' }, { eventId: 'other:1' }]) {
      expect(refusalOf(() => bed.rewind(to))).toMatch(/^unknown-point/);
    }
    for (const to of [{}, { eventId: 'shift:1', sequence: 2 }, { eventId: 'shift:1', sequence: 0 }]) {
      expect(refusalOf(() => bed.rewind(to))).toMatch(/^invalid/);
    }
    expect(bed.files()).toEqual({ a: '3' });
    bed.rewind({ eventId: 'shift:2', sequence: 2 });
    bed.rewind({ eventId: 'shift:1' });
    expect(bed.files()).toEqual({ a: '1' });
  });
});

describe('which entry counts', () => {
  test('if the earliest is skipped, a later blob does not stand in, and the file is reported once', () => {
    const bed = newBed({ a: 'now' });
    bed.appendAsZero({ path: 'a', skipped: true });
    bed.appendAsZero({ path: 'a', text: 'later' }, { path: './a', skipped: true });
    expect(bed.rewind(0)).toMatchObject({ outcome: 'partial', restored: 0, left: [{ path: 'a' }] });
    expect(bed.files()).toEqual({ a: 'now' });
  });

  test('spellings and link aliases of a path are one file', () => {
    const bed = newBed({ 'dir/a': 'now' });
    fs.symlinkSync('dir', bed.path('short'));
    fs.symlinkSync('dir/a', bed.path('alias'));
    for (const [index, path] of ['short/a', 'dir/a', './dir/a', 'dir/x/../a', 'alias'].entries()) {
      bed.appendAsZero({ path, text: `v${index}` });
    }
    expect(bed.rewind(0)).toMatchObject({ outcome: 'complete', restored: 1 });
    expect(bed.files()).toEqual({ 'dir/a': 'v0', short: '-> dir', alias: '-> dir/a' });
  });

  test('skipped comes before absent, and absent before a blob; a file already gone counts as deleted', () => {
    const bed = newBed({ a: 'a', b: 'b', same: 'same' });
    bed.appendAsZero(
      { path: 'a', text: 'x', absent: true, skipped: true },
      { path: 'b', text: 'x', absent: true },
      { path: 'gone', absent: true },
      { path: 'same', text: 'same' },
    );
    expect(bed.rewind(0)).toMatchObject({ restored: 0, deleted: 1, unchanged: 2 });
    expect(bed.files()).toEqual({ a: 'a', same: 'same' });
    expect(bed.events()[0].payload.report).toEqual({
      targetSequence: 0,
      filesRestored: 1,
      filesDeleted: 2,
      skipped: ['a'],
    });
  });
});

describe('damage', () => {
  test.each([
    [{ files: 'many' }],
    [{ files: [{ path: 7 }] }],
    [{ files: [{ path: 'b', blob: '../../../../etc/hostname' }] }],
    [{ files: [{ path: 'b', blob: 'A'.repeat(64) }] }],
    [[]],
  ])('a payload of %j is refused before any file changes', (payload) => {
    const bed = newBed({ a: 'old' });
    bed.edit({ a: 'new' });
    bed.append('session_checkpoint', payload);
    const before = filesIn(bed.root);
    const refusal = refusalOf(() => bed.store.rewind(SESSION, { sequence: 0 }, { token: '', writerStopped: true }));
    expect(refusal).toMatch(/^corrupt: .*checkpoint 2 does not decode/);
    expect(filesIn(bed.root)).toEqual(before);
    expect(bed.store.timeline(SESSION, undefined, 9).points.map(({ kind }) => kind)).toEqual(['damaged', 'checkpoint']);
  });

  test.each(['nonsense', '{"sequence":"2","type":"message"}', '{"sequence":1,"type":"message"}'])(
    'a log with the line %s is refused, naming the line',
    (line) => {
      const bed = newBed();
      bed.capture(['a']);
      fs.appendFileSync(bed.sessionPath('events.jsonl'), `${line}\n`);
      expect(refusalOf(() => bed.rewind(0))).toMatch(/^corrupt: .*line 2 of events.jsonl/);
    },
  );

  test('a missing or altered blob leaves its file alone, and the rest go on', () => {
    const bed = newBed({ lost: 'lost', altered: 'altered', sound: 'sound' });
    bed.edit({ lost: 'now', altered: 'now', sound: 'now' });
    fs.rmSync(bed.blobPath('lost'));
    fs.writeFileSync(bed.blobPath('altered'), 'forgery');
    const why = 'Its saved copy is missing or has been altered.';
    expect(bed.rewind(0)).toMatchObject({
      outcome: 'partial',
      left: ['lost', 'altered'].map((path) => ({ path, why })),
    });
    expect(bed.files()).toEqual({ lost: 'now', altered: 'now', sound: 'sound' });
  });

  test('a write or a delete that fails is reported, and the rest go on', () => {
    const bed = newBed({ 'shut/a': 'old', z: 'old' });
    bed.edit({ 'shut/a': 'new', 'shut/b': 'new', z: 'new' });
    const result = asOrdinaryUser(bed, () => {
      fs.chmodSync(bed.path('shut'), 0o555);
      return bed.rewind(0);
    });
    fs.chmodSync(bed.path('shut'), 0o755);
    const why = 'It could not be changed (EACCES).';
    expect(result).toMatchObject({
      outcome: 'partial',
      restored: 1,
      left: ['shut/a', 'shut/b'].map((path) => ({ path, why })),
    });
    expect(bed.files()).toEqual({ 'shut/a': 'new', 'shut/b': 'new', z: 'old' });
  });
});

describe('confinement', () => {
  test('paths that climb out, are absolute, or go through a link to outside are left', () => {
    const bed = newBed({ a: 'now' });
    fs.writeFileSync(join(bed.outside, 'secret'), 'secret');
    fs.symlinkSync(bed.outside, bed.path('link'));
    const paths = ['link/secret', '../../outside/secret', 'link/new/file', '/a', bed.path('a'), 'a\0b', '', '.'];
    for (const resolved of [false, true]) {
      for (const entry of [{ absent: true }, { blob: sha256('x') }]) {
        bed.appendAsZero({ path: 'b', text: 'x' });
        const sequence = bed.append('session_checkpoint', {
          files: paths.map((path) => ({ path, ...entry })),
          resolved,
        });
        expect(bed.rewind(sequence - 1).left.map(({ path }) => path)).toEqual(paths);
      }
    }
    expect(filesIn(bed.outside)).toEqual({ secret: 'secret' });
    expect(bed.files()).toEqual({ a: 'now', link: `-> ${bed.outside}` });
  });

  test.each(['ours', "zero's"])(
    'in a session of %s, a file that is now a link is a conflict, and its target is safe',
    (kind) => {
      const bed = newBed({ was: 'was', one: 'one', two: 'two' });
      if (kind === 'ours') bed.capture(['made', 'was']);
      else bed.appendAsZero({ path: 'made', absent: true }, { path: 'was', text: 'was' });
      bed.write({ was: null });
      fs.symlinkSync('one', bed.path('made'));
      fs.symlinkSync('two', bed.path('was'));
      const why = expect.stringContaining('is now a symbolic link');
      expect(bed.rewind(0).left).toEqual([
        { path: 'made', why },
        { path: 'was', why },
      ]);
      expect(bed.files()).toEqual({ made: '-> one', was: '-> two', one: 'one', two: 'two' });
    },
  );

  test('a folder that is now a link to another does not let a rewind reach that one', () => {
    const bed = newBed({ 'mine/a': 'mine', 'theirs/a': 'theirs' });
    bed.capture(['mine/a']);
    bed.write({ mine: null });
    fs.symlinkSync('theirs', bed.path('mine'));
    expect(bed.rewind(0).outcome).toBe('partial');
    expect(bed.files()['theirs/a']).toBe('theirs');
  });

  test('a .git is never changed, even if a checkpoint names it', () => {
    const bed = newBed({ 'repo/.git/config': 'mine' });
    bed.appendAsZero({ path: 'repo/.git/config', text: 'theirs' }, { path: '.git/hooks/pre-commit', text: 'x' });
    expect(bed.rewind(0).leftCount).toBe(2);
    expect(bed.files()).toEqual({ 'repo/.git/config': 'mine' });
  });

  test("the agent's own folders are out of reach inside a workspace", () => {
    const bed = newBed({ 'state/keys': 'private' });
    bed.appendAsZero({ path: 'state/keys', text: 'forged' });
    const store = new CheckpointStore({ ...bed.options, reserved: [bed.path('state')] });
    const { files } = store.preview(SESSION, { sequence: 0 }, { offset: 0, limit: 9 });
    expect(files).toMatchObject([{ action: 'leave', patch: '' }]);
  });

  test('a session whose workspace is not allowed, or is not recorded, is neither listed nor touched', () => {
    const bed = newBed();
    bed.capture(['a']);
    fs.symlinkSync(bed.outside, join(bed.root, 'home', 'door'));
    for (const cwd of [bed.outside, join(bed.root, 'home', 'door'), `${bed.root}/home-2`, 'relative', undefined]) {
      fs.writeFileSync(bed.sessionPath('metadata.json'), JSON.stringify({ ...bed.metadata(), cwd }));
      expect(bed.store.sessions({ offset: 0, limit: 9 })).toEqual({ sessions: [], total: 0, elsewhere: 1 });
      expect(refusalOf(() => bed.rewind(0))).toMatch(/^no-workspace/);
      expect(refusalOf(() => bed.store.timeline(SESSION, undefined, 9))).toMatch(/^no-workspace/);
    }
  });

  test('a blobs folder that is a link is not pruned through', () => {
    const bed = newBed({ a: 'a' });
    bed.capture(['a']);
    fs.writeFileSync(join(bed.outside, 'precious'), 'precious');
    fs.rmSync(bed.sessionPath('checkpoints/blobs'), { recursive: true });
    fs.symlinkSync(bed.outside, bed.sessionPath('checkpoints/blobs'));
    expect(refusalOf(() => bed.rewind(0))).toMatch(/^io-failed/);
    expect(filesIn(bed.outside)).toEqual({ precious: 'precious' });
  });
});

describe('restoring', () => {
  test('gives the exact mode whatever the umask; with none recorded, the current one, else 644', () => {
    const bed = newBed();
    bed.write({ kept: 'now' }, 0o710);
    bed.appendAsZero(
      { path: 'new/bin/run', text: 'x', mode: 0o775 },
      { path: 'kept', text: 'x' },
      { path: 'plain', text: 'x' },
    );
    const umask = process.umask(0o077);
    try {
      bed.rewind(0);
    } finally {
      process.umask(umask);
    }
    expect(bed.files()).toEqual({ 'new/bin/run': '775 x', kept: '710 x', plain: 'x' });
    expect(fs.statSync(bed.path('new/bin')).mode & 0o777).toBe(0o755);
  });

  test('replaces a file rather than writing into it, so a hard link elsewhere is safe', () => {
    const bed = newBed({ a: 'old' });
    bed.edit({ a: 'new' });
    fs.linkSync(bed.path('a'), join(bed.outside, 'twin'));
    bed.rewind(0);
    expect([bed.files(), filesIn(bed.outside)]).toEqual([{ a: 'old' }, { twin: 'new' }]);
  });

  test("leaves everything in the hands of the session's user, who can go on with it", () => {
    const bed = newBed({ a: 'old', 'dir/b': 'old' });
    asOrdinaryUser(bed, () => bed.edit({ a: 'new', dir: null }));
    bed.rewind(0);
    bed.store.fork(SESSION, 'copy');
    const paths = [
      bed.path('a'),
      bed.path('dir'),
      bed.path('dir/b'),
      bed.sessionPath('events.jsonl'),
      bed.sessionPath('metadata.json', 'copy'),
    ];
    expect(paths.map((path) => fs.statSync(path).uid)).toEqual(Array(5).fill(process.getuid() || NOBODY));
  });

  test('brings back a file that became a folder, and a folder that became a file', () => {
    const bed = newBed({ one: 'file', 'two/deep/a': 'a' });
    bed.edit({ one: null, two: null });
    bed.edit({ 'one/deep/b': 'b', two: 'file' });
    const after = bed.files();
    const { id, outcome } = bed.rewind(0);
    expect([outcome, bed.files()]).toEqual(['complete', { one: 'file', 'two/deep/a': 'a' }]);
    expect(bed.rewind({ undo: id }).outcome).toBe('complete');
    expect(bed.files()).toEqual(after);
  });

  test('brings back a workspace that was deleted whole', () => {
    const bed = newBed({ a: 'a', 'dir/b': 'b' });
    bed.capture(['.']);
    fs.rmSync(bed.workspace, { recursive: true });
    expect(bed.capture(['.']).skipped).toEqual([]);
    expect(bed.preview(0).counts).toMatchObject({ restore: 2, leave: 0 });
    expect(fs.existsSync(bed.workspace)).toBe(false);
    expect([bed.rewind(0).outcome, bed.files()]).toEqual(['complete', { a: 'a', 'dir/b': 'b' }]);
  });

  test('does not clear the way by deleting a file that no checkpoint names', () => {
    const bed = newBed({ one: 'file', 'two/a': 'a' });
    bed.capture(['one', 'two/a']);
    bed.write({ one: null, two: null });
    bed.write({ 'one/work': 'work', two: 'work' });
    expect(bed.rewind(0).left.map(({ why }) => why)).toEqual([
      'It is now a folder with other files in it.',
      'two is now a file, not a folder.',
    ]);
    expect(bed.files()).toEqual({ 'one/work': 'work', two: 'work' });
  });

  test('leaves a file that has grown too large to save', () => {
    const bed = newBed();
    bed.edit({ grown: '' });
    fs.truncateSync(bed.path('grown'), 65 * 2 ** 20);
    expect(bed.rewind(0).left).toEqual([{ path: 'grown', why: expect.stringContaining('too large to save first') }]);
    expect(fs.existsSync(bed.path('grown'))).toBe(true);
  });
});
