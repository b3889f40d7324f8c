import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { CheckpointStore } from '../store.ts';
import { filesIn, SESSION } from '../testing/bed.ts';
import { end, newBed, refusalOf, start } from '../testing/setup.ts';

describe('faults that users of such tools report', () => {
  test('several files edited are all restored', () => {
    const names = Array.from({ length: 700 }, (_, index) => `part-${index % 250}/file-${index}`);
    const bed = newBed(Object.fromEntries(names.map((name) => [name, `old ${name}`])));
    const before = bed.files();
    for (const some of [names.slice(0, 3), names.slice(2, 400), names.slice(390)]) {
      bed.edit(Object.fromEntries(some.map((name) => [name, `new ${some.length}`])));
    }
    expect(bed.rewind(0)).toMatchObject({ outcome: 'complete', restored: 700 });
    expect(bed.files()).toEqual(before);
  });

  test('a file created, then edited, does not survive', () => {
    const bed = newBed();
    bed.edit({ 'new.txt': 'created' });
    bed.edit({ 'new.txt': 'edited' });
    expect(bed.rewind(0)).toMatchObject({ outcome: 'complete', deleted: 1 });
    expect(bed.files()).toEqual({});
  });

  test.each(['.', 'made'])('nor does it when a shell command created it after a checkpoint of "%s"', (covered) => {
    const bed = newBed();
    bed.capture([covered]);
    bed.write({ 'made/new.txt': 'created' });
    bed.edit({ 'made/new.txt': 'edited' });
    expect(bed.rewind(0)).toMatchObject({ outcome: 'complete', deleted: 1 });
    expect(bed.files()).toEqual({});
  });

  test('Unicode and other odd file names are restored', () => {
    const names = [
      '地図/経路.txt',
      'caf\u00e9',
      'cafe\u0301',
      '🤖 log',
      ' lead',
      'two\nlines',
      'back\\slash',
      '-rf',
      '__proto__',
      'é'.repeat(127),
    ];
    const bed = newBed(Object.fromEntries(names.map((name) => [name, `old ${name}`])));
    const before = bed.files();
    bed.edit(Object.fromEntries(names.map((name, index) => [name, index % 2 ? 'new' : null])));
    expect(bed.rewind(0)).toMatchObject({ outcome: 'complete', restored: names.length });
    expect(bed.files()).toEqual(before);
  });

  test('a restored .gitignore deletes no untracked file, and no repository is touched', () => {
    const bed = newBed({ '.gitignore': '', 'nested/a': 'a', 'cache/kept': 'kept' });
    for (const folder of ['.', 'nested']) execFileSync('git', ['init', '--quiet', bed.path(folder)]);
    bed.capture(['.'], { exclude: ['cache'] });
    bed.edit({ '.gitignore': 'data/\n' });
    bed.write({ 'data/run.bag': 'hours of work', 'nested/b': 'b', 'nested/.git/packed-refs': '' });
    bed.capture(['cache']);
    const expected = { ...bed.files(), '.gitignore': '' };
    expect(bed.preview(0).files.map(({ action, path }) => `${action} ${path}`)).toEqual([
      'restore .gitignore',
      'unnamed data/run.bag',
      'unnamed nested/b',
    ]);
    expect(bed.rewind(0)).toMatchObject({ outcome: 'complete', restored: 1, deleted: 0 });
    expect(bed.files()).toEqual(expected);
  });
});

describe('undo', () => {
  function rewound() {
    const bed = newBed({ a: 'a0', b: 'b0', other: 'o0' });
    bed.edit({ a: 'a1' });
    bed.edit({ a: 'a2', b: null, c: 'c2' });
    bed.write({ a: 'edited by hand' }, 0o600);
    fs.writeFileSync(bed.blobPath('not logged yet'), 'not logged yet');
    const state = () => ({ files: bed.files(), log: bed.log(), blobs: bed.blobs(), count: bed.metadata().eventCount });
    const before = state();
    const states = () => bed.store.timeline(SESSION, undefined, 9).rewinds.map(({ kind, state }) => `${kind} ${state}`);
    return { bed, state, states, before, id: bed.rewind(1).id };
  }

  test('brings back hand edits, the cut events and the pruned blobs, and can be undone in turn', () => {
    const { bed, state, states, before, id } = rewound();
    const after = state();
    expect(after.files).toEqual({ a: 'a1', b: 'b0', other: 'o0' });
    const undo = bed.rewind({ undo: id });
    expect([undo.outcome, state()]).toEqual(['complete', before]);
    expect(states()).toEqual(['undo undoable', 'rewind undone']);
    expect(refusalOf(() => bed.rewind({ undo: id }))).toMatch(/undone already/);
    bed.rewind({ undo: undo.id });
    expect(state()).toEqual(after);
    expect(states()).toEqual(['undo undoable', 'undo undone', 'rewind undoable']);
  });

  test('rewinds and saves the work that came after the rewind', () => {
    const { bed, state, before, id } = rewound();
    bed.edit({ a: 'later', other: 'later', d: 'later' });
    const later = state();
    const undo = bed.rewind({ undo: id });
    expect([undo.eventsCut, state()]).toEqual([1, before]);
    bed.rewind({ undo: undo.id });
    expect(state()).toEqual(later);
  });

  test('works when the saves are on another disk than the sessions', () => {
    const bed = newBed({ a: 'a0' });
    bed.edit({ a: 'a1' });
    const savesDir = fs.mkdtempSync('/dev/shm/allstop-saves-');
    onTestFinished(() => fs.rmSync(savesDir, { recursive: true }));
    const store = new CheckpointStore({ ...bed.options, savesDir });
    for (const to of [{ sequence: 0 }, { undo: 1 }]) {
      const { token } = store.preview(SESSION, to, { offset: 0, limit: 1 });
      store.rewind(SESSION, to, { token, writerStopped: true });
    }
    expect([bed.files(), fs.readFileSync(bed.blobPath('a0'), 'utf8')]).toEqual([{ a: 'a1' }, 'a0']);
  });

  test('takes a deeper rewind first', () => {
    const { bed, state, states, before, id } = rewound();
    const deeper = bed.rewind(0);
    expect(states()).toEqual(['rewind undoable', 'rewind superseded']);
    expect(refusalOf(() => bed.rewind({ undo: id }))).toMatch(/Undo the later rewind first/);
    expect(refusalOf(() => bed.rewind({ undo: 99 }))).toMatch(/^unknown-point: .* has no rewind 99/);
    bed.rewind({ undo: deeper.id });
    bed.rewind({ undo: id });
    expect(state()).toEqual(before);
  });
});

describe('a preview', () => {
  test('shows each diff and reason, and changes nothing', () => {
    const bed = newBed({ text: 'one\ntwo\n', binary: 'a\0', gone: 'gone\n', mode: 'm' });
    bed.edit({ text: 'one\n2\n', binary: 'b\0', gone: null, made: 'made\n' });
    bed.capture(['mode', '../up']);
    fs.chmodSync(bed.path('mode'), 0o755);
    const before = filesIn(bed.root);
    expect(bed.preview(0)).toMatchObject({
      eventsCut: 2,
      counts: { restore: 4, delete: 1, leave: 1 },
      files: [
        { action: 'leave', path: '../up', why: 'It does not lead to a place in the workspace.' },
        {
          action: 'restore',
          path: 'text',
          why: 'As it was at checkpoint 1.',
          patch: '@@ -1,2 +1,2 @@\n one\n-2\n+two\n',
        },
        { action: 'restore', path: 'binary', patch: '', note: 'It is not text, so no diff is shown.' },
        { action: 'restore', path: 'gone', patch: '@@ -0,0 +1,1 @@\n+gone\n', note: 'It is missing now.' },
        { action: 'restore', path: 'mode', patch: '', note: 'Mode 755 becomes 644.' },
        { action: 'delete', path: 'made', why: 'It did not exist at checkpoint 1.', patch: '@@ -1,1 +0,0 @@\n-made\n' },
      ],
    });
    expect(filesIn(bed.root)).toEqual(before);
  });

  test('shows no secret, whether by its name, its form or its value', () => {
    const key = (line) =>
      `-----BEGIN PRIVATE KEY-----\n${'AAAA\n'.repeat(9)}${line}\n${'AAAA\n'.repeat(9)}-----END PRIVATE KEY-----\n`;
    const bed = newBed({
      '.env': 'hidden 1',
      '.ssh/config': 'hidden 2',
      pasted: key('hidden3'),
      notes: 'use hidden-code-4\n',
    });
    bed.edit({ '.env': 'x', '.ssh/config': 'x', pasted: key('hidden5'), notes: 'password = hidden6\n' });
    const store = new CheckpointStore({ ...bed.options, knownSecrets: ['hidden-code-4'] });
    const { files } = store.preview(SESSION, { sequence: 0 }, { offset: 0, limit: 9 });
    expect(JSON.stringify(files)).not.toContain('hidden');
    expect(files.map(({ patch, note }) => patch || note)).toEqual([
      'It is named like a secret, so no diff is shown.',
      'It is named like a secret, so no diff is shown.',
      'Only a secret in it differs.',
      '@@ -1,1 +1,1 @@\n-password = [redacted]\n+use [redacted]\n',
    ]);
  });

  test('comes in pages of bounded size that miss no file, with long diffs cut and flagged', () => {
    const bed = newBed();
    const names = Array.from({ length: 30 }, (_, index) => `file-${index}`);
    bed.edit(Object.fromEntries(names.map((name) => [name, `${name} ${'x'.repeat(200)}\n`.repeat(400)])));
    const pages = [];
    for (let offset = 0; offset !== null; offset = pages.at(-1).nextOffset) {
      pages.push(bed.store.preview(SESSION, { sequence: 0 }, { offset, limit: 200 }));
    }
    expect(pages.flatMap(({ files }) => files.map(({ path, note }) => [path, note]))).toEqual(
      names.map((name) => [name, 'The diff is cut short.']),
    );
    expect(Math.max(...pages.map((page) => JSON.stringify(page).length))).toBeLessThan(170_000);
    expect(new Set(pages.map(({ token }) => token)).size).toBe(1);
  });

  test.each([
    ['the log grows', (bed) => bed.append('message', {})],
    ['a file is edited', (bed) => bed.write({ a: 'by hand' })],
    ['a mode changes', (bed) => fs.chmodSync(bed.path('a'), 0o600)],
    ['an unchanged file changes', (bed) => bed.write({ same: 'by hand' })],
    ['a blob is lost', (bed) => fs.rmSync(bed.blobPath('old'))],
    ['the same rewind has been made', (bed) => bed.rewind(0)],
  ])('is stale, and refused, once %s', (_, change) => {
    const bed = newBed({ a: 'old', same: 'same' });
    bed.edit({ a: 'new', same: 'same' });
    const { token } = bed.preview(0);
    change(bed);
    const before = filesIn(bed.root);
    expect(refusalOf(() => bed.store.rewind(SESSION, { sequence: 0 }, { token, writerStopped: true }))).toMatch(
      /^stale-preview/,
    );
    expect(filesIn(bed.root)).toEqual(before);
  });
});

describe('while a rewind is under way', () => {
  /** Runs `meddle` when the rewind first writes text that starts with `content`. */
  function whenWriting(content, meddle) {
    const write = fs.writeFileSync;
    const spy = vi.spyOn(fs, 'writeFileSync').mockImplementation((file, data) => {
      if (typeof file !== 'number' || !String(data).startsWith(content)) return write(file, data);
      spy.mockRestore();
      meddle();
      return write(file, data);
    });
  }

  test('an edit made after the file was saved is not overwritten or deleted', () => {
    const bed = newBed({ a: 'old', b: 'old' });
    bed.edit({ a: 'new', b: 'new', c: 'new' });
    whenWriting('{"workspace"', () => bed.write({ a: 'just typed', c: 'just typed' }));
    const { id, left } = bed.rewind(0);
    expect(left).toEqual(
      ['a', 'c'].map((path) => ({ path, why: 'It was changed by something else during the rewind.' })),
    );
    bed.rewind({ undo: id });
    expect(bed.files()).toEqual({ a: 'just typed', b: 'new', c: 'just typed' });
  });

  test('a folder moved out of the workspace is not changed there', () => {
    const bed = newBed({ 'dir/a': 'staged' });
    bed.edit({ 'dir/a': 'new' });
    whenWriting('{"workspace"', () =>
      whenWriting('staged', () => fs.renameSync(bed.path('dir'), `${bed.outside}/dir`)),
    );
    expect(bed.rewind(0).left).toEqual([{ path: 'dir/a', why: 'Its folder was moved during the rewind.' }]);
    expect(filesIn(bed.outside)).toEqual({ 'dir/a': 'new' });
  });

  test.each(['{"workspace"', '{"kind"', '{"id":"shift:1","sessionId":"shift","sequence":1,"type":"session_rewind"'])(
    'a disk that fills at the write of %s leaves everything as it was',
    (content) => {
      const bed = newBed({ a: 'old' });
      bed.edit({ a: 'new', b: 'new' });
      const before = filesIn(bed.root);
      whenWriting(content, () => {
        throw Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC', syscall: 'write' });
      });
      expect(refusalOf(() => bed.rewind(0))).toMatch(/^io-failed: .*ENOSPC/);
      expect(filesIn(bed.root)).toEqual(before);
    },
  );
});

describe("the session's writer", () => {
  const rewind = (bed, writerStopped, to = { sequence: 0 }) =>
    refusalOf(() => bed.store.rewind(SESSION, to, { token: bed.preview(to).token, writerStopped }));

  test('blocks a rewind while it runs, whatever the operator says, and needs no word once it has ended', async () => {
    const bed = newBed({ a: 'old' });
    const writer = start('sleep', '60');
    bed.edit({ a: 'new' }, { pid: writer.pid });
    expect(rewind(bed, true)).toBe(
      `still-running: Stop it first. Process ${writer.pid}, which writes this session, is still running.`,
    );
    expect(bed.files()).toEqual({ a: 'new' });
    await end(writer);
    expect(rewind(bed, false)).toBe('not refused');
    expect(rewind(bed, false, { undo: 1 })).toBe('not refused');
  });

  test("needs the operator's word when any event came from a process that is not named", async () => {
    const bed = newBed({ a: 'old' });
    const writer = start('sleep', '60');
    bed.edit({ a: 'new' }, { pid: writer.pid });
    await end(writer);
    bed.append('message', {});
    expect(rewind(bed, false)).toMatch(/^writer-unknown/);
    expect(bed.files()).toEqual({ a: 'new' });
    expect(rewind(bed, true)).toBe('not refused');
  });

  test.each([
    ['a reused pid', { startTime: 1 }, 'stopped'],
    ['an earlier boot', { boot: 'earlier' }, 'stopped'],
    ['another machine', { boot: 'other', host: 'other' }, 'unknown'],
    ['another container', { namespace: 'pid:[1]' }, 'unknown'],
    ['a pid that is none', { pid: -1 }, 'unknown'],
  ])('from %s (%j) is %s', (_, difference, state) => {
    const bed = newBed();
    bed.capture(['a'], { pid: process.pid });
    const [event] = bed.events();
    Object.assign(event.payload.writer, difference);
    fs.writeFileSync(bed.sessionPath('events.jsonl'), `${JSON.stringify(event)}\n`);
    expect(bed.preview(0).writer.state).toBe(state);
  });
});
