import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sha256 } from './session/blobs.ts';
import { Session } from './session/session.ts';
import { CheckpointStore } from './store.ts';
import { SESSION } from './testing/bed.ts';
import { asOrdinaryUser, end, newBed, refusalOf, start, startOther } from './testing/setup.ts';

const entries = (bed, index = 0) => bed.events()[index].payload.files;

describe('capture', () => {
  test('records the state before a change, and stores equal content once', () => {
    const bed = newBed({ 'a.txt': 'same', 'b.txt': 'same', 'empty.txt': '' });
    bed.write({ 'run.sh': 'go' }, 0o755);
    const result = bed.capture(['a.txt', 'b.txt', 'empty.txt', 'run.sh', 'new.txt']);
    expect(result).toEqual({ sequence: 1, captured: 4, absent: 1, skipped: [] });
    expect(entries(bed)).toEqual([
      { path: 'a.txt', blob: sha256('same'), bytes: 4, mode: 420 },
      { path: 'b.txt', blob: sha256('same'), bytes: 4, mode: 420 },
      { path: 'empty.txt', blob: sha256(''), mode: 420 },
      { path: 'run.sh', blob: sha256('go'), bytes: 2, mode: 493 },
      { path: 'new.txt', absent: true },
    ]);
    bed.capture(['a.txt']);
    expect(bed.blobs()).toEqual([sha256('same'), sha256(''), sha256('go')].sort());
  });

  test('writes no event when there is nothing to record', () => {
    const bed = newBed();
    expect(bed.capture([]).sequence).toBeNull();
    expect(bed.log()).toBe('');
  });

  test('keeps a file of exactly 5 MiB and skips one a byte larger, without failing', () => {
    const bed = newBed();
    bed.write({ exact: Buffer.alloc(5_242_880), over: Buffer.alloc(5_242_881) });
    expect(bed.capture(['exact', 'over']).skipped).toEqual([{ path: 'over', why: 'It is larger than 5 MiB.' }]);
    expect(entries(bed)).toMatchObject([{ bytes: 5_242_880 }, { path: 'over', skipped: true, bytes: 5_242_881 }]);
    expect(bed.blobs()).toHaveLength(1);
  });

  test('never reads a path that leaves the workspace, nor calls it absent', () => {
    const bed = newBed();
    fs.writeFileSync(join(bed.outside, 'secret'), 'secret');
    fs.symlinkSync(bed.outside, bed.path('link'));
    fs.symlinkSync(join(bed.outside, 'secret'), bed.path('alias'));
    bed.capture(['../../outside/secret', 'link/secret', 'link/missing', 'alias', 'link', join(bed.outside, 'other')]);
    expect(entries(bed).map(({ skipped }) => skipped)).toEqual(Array(6).fill(true));
    bed.capture(['.']);
    expect(bed.blobs()).toEqual([]);
  });

  test('calls only a missing file absent: a forbidden one, a link loop and a dangling link are skipped', () => {
    const bed = newBed({ 'shut/a.txt': 'a', plain: 'p' });
    bed.write({ forbidden: 'f' }, 0o200);
    fs.symlinkSync('loop', bed.path('loop'));
    fs.symlinkSync('nowhere', bed.path('dangling'));
    asOrdinaryUser(bed, () => {
      fs.chmodSync(bed.path('shut'), 0);
      bed.capture(['forbidden', 'shut/a.txt', 'loop', 'dangling', 'no/such/file', 'plain/under']);
      fs.chmodSync(bed.path('shut'), 0o755);
    });
    expect(entries(bed)).toEqual([
      ...['forbidden', 'shut/a.txt', 'loop', 'dangling'].map((path) => ({ path, skipped: true })),
      ...['no/such/file', 'plain/under'].map((path) => ({ path, absent: true })),
    ]);
  });

  test('works under a folder that may be passed through but not read', () => {
    const bed = newBed({ a: 'a' });
    asOrdinaryUser(bed, () => {
      fs.chmodSync(join(bed.root, 'home'), 0o111);
      expect(bed.capture(['a']).captured).toBe(1);
      fs.chmodSync(join(bed.root, 'home'), 0o755);
    });
  });

  test('skips a pipe without waiting for it', () => {
    const bed = newBed();
    execFileSync('mkfifo', [bed.path('pipe')]);
    expect(bed.capture(['pipe']).skipped).toEqual([{ path: 'pipe', why: 'It is not a regular file.' }]);
  });

  test('records a file under its own name, however the tool spelled it', () => {
    const bed = newBed({ 'deep/er/a.txt': 'a', 'deep/b.txt': 'b' });
    fs.symlinkSync('deep/er', bed.path('short'));
    bed.capture(['short/a.txt', './deep/er/a.txt', bed.path('deep/er/a.txt'), 'short/../b.txt']);
    expect(entries(bed).map(({ path }) => path)).toEqual(['deep/er/a.txt', 'deep/b.txt']);
  });

  test('a folder captures what is in it, but for .git, links, excluded names and the sessions', () => {
    const bed = newBed({ 'a.txt': 'a', 'repo/b.txt': 'b', 'repo/.git/HEAD': 'x', 'lib/node_modules/c.js': 'c' });
    fs.symlinkSync('a.txt', bed.path('link'));
    const sessionsDir = bed.path('sessions');
    expect(bed.capture(['.'], { exclude: ['node_modules'], sessionsDir })).toMatchObject({ captured: 2, skipped: [] });
    const { payload } = JSON.parse(fs.readFileSync(join(sessionsDir, SESSION, 'events.jsonl'), 'utf8'));
    expect(payload.files.map(({ path }) => path)).toEqual(['a.txt', 'repo/b.txt']);
    expect(payload.omitted).toEqual(['link', 'sessions', 'lib/node_modules', 'repo/.git']);
  });

  test('a name that is not UTF-8 is skipped, not called absent', () => {
    const bed = newBed();
    fs.writeFileSync(Buffer.concat([Buffer.from(bed.path('caf')), Buffer.of(0xe9)]), 'x');
    expect(bed.capture(['.'])).toMatchObject({ absent: 0, skipped: [{ path: 'caf\ufffd' }] });
  });

  test('mends a stored copy that a power cut spoilt', () => {
    const bed = newBed({ 'a.txt': 'whole' });
    bed.capture(['a.txt']);
    fs.writeFileSync(bed.blobPath('whole'), '');
    bed.capture(['a.txt']);
    expect(fs.readFileSync(bed.blobPath('whole'), 'utf8')).toBe('whole');
  });

  test('refuses a bad session id, path, workspace or pid, and makes nothing', () => {
    const bed = newBed();
    for (const session of ['', '../up', '-dash', 'a b', 'x'.repeat(129), 'line\n']) {
      expect(refusalOf(() => bed.capture(['a'], { session }))).toMatch(/^invalid: .* is not a session id/s);
    }
    expect(refusalOf(() => bed.capture(['a\0b']))).toMatch(/^invalid/);
    expect(refusalOf(() => bed.capture(['a'], { from: bed.path('typo') }))).toMatch(/^no-workspace/);
    expect(refusalOf(() => bed.capture(['a'], { pid: 2 ** 30 }))).toMatch(/^invalid: There is no process/);
    expect(fs.existsSync(bed.options.sessionsDir)).toBe(false);
  });
});

describe("the session's files", () => {
  test('are laid out, escaped and kept private as zero does', () => {
    const bed = newBed({ '<a>&.txt': 'a' });
    bed.capture(['<a>&.txt'], { now: new Date('2030-05-06T07:08:09.999Z'), title: 'Night run' });
    expect(bed.log()).toBe(
      '{"id":"shift:1","sessionId":"shift","sequence":1,"type":"session_checkpoint","createdAt":"2030-05-06T07:08:09Z",' +
        `"payload":{"tool":"edit","files":[{"path":"\\u003ca\\u003e\\u0026.txt","blob":"${sha256('a')}","bytes":1,"mode":420}],"resolved":true}}\n`,
    );
    const time = '2030-05-06T07:08:09Z';
    const metadata = { sessionId: SESSION, title: 'Night run', cwd: bed.workspace, createdAt: time, updatedAt: time };
    expect(fs.readFileSync(bed.sessionPath('metadata.json'), 'utf8')).toBe(
      `${JSON.stringify({ ...metadata, eventCount: 1, lastEventType: 'session_checkpoint' }, null, 2)}\n`,
    );
    const names = fs.readdirSync(bed.sessionPath(), { recursive: true, encoding: 'utf8' }).sort();
    expect(
      ['', ...names].map((name) => `${(fs.statSync(bed.sessionPath(name)).mode & 0o777).toString(8)} ${name}`),
    ).toEqual([
      '700 ',
      '700 checkpoints',
      '700 checkpoints/blobs',
      `600 checkpoints/blobs/${sha256('a')}`,
      '600 events.jsonl',
      '600 metadata.json',
      '600 session.lock',
    ]);
  });

  test('keep metadata fields that we do not know, digit for digit', () => {
    const bed = newBed();
    bed.append('message', {});
    const path = bed.sessionPath('metadata.json');
    fs.writeFileSync(path, fs.readFileSync(path, 'utf8').replace('{', '{"goal":{"budget":9007199254740993},'));
    bed.capture(['a']);
    bed.rewind(1);
    expect(fs.readFileSync(path, 'utf8')).toContain('"budget": 9007199254740993');
  });

  test.each([
    [0, 3],
    [7, 8],
  ])('with an event count of %i and two lines, the next sequence is %i', (eventCount, next) => {
    const bed = newBed();
    bed.append('message', {});
    bed.append('message', { content: 'long '.repeat(100_000) });
    fs.writeFileSync(bed.sessionPath('metadata.json'), JSON.stringify({ ...bed.metadata(), eventCount }));
    expect(bed.capture(['a']).sequence).toBe(next);
  });

  test.each([
    ['a torn last line is cut first', (log) => `${log}{"id":"shift:2","sess`],
    ['a long torn line is too', (log) => `${log}{"id":"${'x'.repeat(200_000)}`],
    ['a whole last line gets its newline', (log) => log.trimEnd()],
    ['blank lines are passed over', (log) => `\n${log}\n\n`],
  ])('before an append, %s', (_, spoil) => {
    const bed = newBed();
    bed.append('message', {});
    fs.writeFileSync(bed.sessionPath('events.jsonl'), spoil(bed.log()));
    expect(bed.store.timeline(SESSION, undefined, 10).points).toEqual([]);
    bed.capture(['a']);
    expect(bed.events().map(({ id }) => id)).toEqual(['shift:1', 'shift:2']);
  });
});

test('a log whose lines end in a carriage return is refused, not cut as one torn line', () => {
  const bed = newBed();
  for (const path of ['a', 'b']) bed.capture([path]);
  const spoilt = bed.log().replaceAll('\n', '\r');
  fs.writeFileSync(bed.sessionPath('events.jsonl'), spoilt);
  expect(refusalOf(() => bed.capture(['c']))).toMatch(/^corrupt/);
  expect(refusalOf(() => bed.rewind(0))).toMatch(/^corrupt: .*line 1 /);
  expect(bed.log()).toBe(spoilt);
});

describe('the lock', () => {
  const impatient = (bed) => new CheckpointStore({ ...bed.options, lockWaitMs: 150 });
  const look = (store) => refusalOf(() => store.preview(SESSION, { sequence: 0 }, { offset: 0, limit: 1 }));

  test('waits for another process that holds flock, as zero does, and is free once that dies', async () => {
    const bed = newBed();
    bed.capture(['a']);
    const holder = start('flock', '--no-fork', bed.sessionPath('session.lock'), 'sh', '-c', 'echo held; exec sleep 60');
    await once(holder.stdout, 'data');
    expect(look(impatient(bed))).toMatch(/^lock-timeout/);

    const appender = startOther(bed, 'capture-often', '1');
    await expect.poll(() => fs.existsSync(bed.path('busy.txt'))).toBe(true);
    expect(look(impatient(bed))).toMatch(/^lock-timeout/);
    expect(bed.events()).toHaveLength(1);
    const exit = once(appender, 'exit');
    await end(holder);
    expect(await exit).toEqual([0, null]);
    expect(bed.events()).toHaveLength(2);
  });

  test('keeps out flock in another process, and a second store in this one', () => {
    const bed = newBed();
    bed.capture(['a']);
    const tryFlock = () => execFileSync('flock', ['--nonblock', bed.sessionPath('session.lock'), 'true']);
    Session.use(bed.options.sessionsDir, SESSION, (session) =>
      session.locked(() => {
        expect(tryFlock).toThrow();
        expect(look(impatient(bed))).toMatch(/^lock-timeout/);
      }),
    );
    expect(tryFlock).not.toThrow();
    expect(look(impatient(bed))).toBe('not refused');
  });

  test('captures that race each other to make a session all land, in order', async () => {
    const bed = newBed();
    const exits = await Promise.all([1, 2, 3].map(() => once(startOther(bed, 'capture-often', '10'), 'exit')));
    expect(exits).toEqual(Array(3).fill([0, null]));
    expect(bed.events().map(({ sequence }) => sequence)).toEqual(Array.from({ length: 30 }, (_, index) => index + 1));
    expect(fs.readdirSync(bed.options.sessionsDir)).toEqual([SESSION]);
  });

  test('after captures have raced prunes, every blob that the log names exists', async () => {
    const bed = newBed();
    bed.append('message', {});
    const captures = startOther(bed, 'capture-often', '200');
    await expect.poll(() => bed.blobs().length, { interval: 1 }).toBeGreaterThan(0);
    let prunes = 0;
    while (captures.exitCode === null || prunes < 20) {
      const outcome = refusalOf(() => bed.rewind(Number(bed.metadata().eventCount)));
      expect(outcome).toMatch(/^(not refused|stale-preview)/);
      if (outcome === 'not refused') prunes++;
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
    expect(captures.exitCode).toBe(0);
    const named = bed.events().flatMap(({ payload }) => payload.files?.map(({ blob }) => blob) ?? []);
    expect(named.length).toBeGreaterThan(0);
    expect(bed.blobs()).toEqual(expect.arrayContaining(named));
  });
});
