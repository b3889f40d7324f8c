import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import type { Bed } from '../../agent/checkpoints/testing/bed.ts';
import { newBed } from '../../agent/checkpoints/testing/setup.ts';
import { CLI, freeEndpoint, spawnAgent } from '../agent/test-desk.ts';

function allstop(bed: Bed, words: string[], env = {}, nodeFlags: string[] = []) {
  const how = { cwd: bed.workspace, env: { ...process.env, ALLSTOP_SESSIONS_DIR: bed.options.sessionsDir, ...env } };
  return new Promise<{ code: number; out: string; err: string }>((resolve) =>
    execFile(process.execPath, [...nodeFlags, CLI, ...words], how, (error, out, err) =>
      resolve({ code: error?.code ?? 0, out, err }),
    ),
  );
}

describe('allstop checkpoint', () => {
  const CHECKPOINT = ['checkpoint', '--session', 'shift', '--tool', 'edit'];

  test('captures in silence, and loads nothing of the mesh and no schema', async () => {
    const bed = newBed({ a: 'a', 'lib/b': 'b', 'lib/skip/c': 'c' });
    const spy = `import { registerHooks } from 'node:module'; import { appendFileSync } from 'node:fs';
      registerHooks({ load: (url, context, next) => (appendFileSync('${bed.root}/loaded', url + '\\n'), next(url, context)) });`;
    fs.writeFileSync(join(bed.root, 'spy.mjs'), spy);
    const words = [...CHECKPOINT, '--exclude', 'skip', 'a', 'lib', 'new'];
    expect(await allstop(bed, words, {}, ['--import', join(bed.root, 'spy.mjs')])).toEqual({
      code: 0,
      out: '',
      err: '',
    });
    expect(bed.events()[0].payload.files.map(({ path }) => path)).toEqual(['a', 'lib/b', 'new']);
    const loaded = fs.readFileSync(join(bed.root, 'loaded'), 'utf8');
    expect(loaded).toContain('checkpoints/capture.ts');
    // Only the few lines that set koffi up are shared with the Zenoh link.
    expect(loaded).not.toMatch(/src\/mesh\/(?!native\/load-library)|node_modules\/zod\//);
  });

  test("follows zero's variables, and names a skipped file without failing", async () => {
    const bed = newBed({ a: 'four' });
    expect(await allstop(bed, [...CHECKPOINT, 'a'], { ZERO_CHECKPOINTS: 'off' })).toMatchObject({ code: 0 });
    expect(fs.existsSync(bed.options.sessionsDir)).toBe(false);
    const env = { ZERO_CHECKPOINT_MAX_BYTES: '3', ALLSTOP_SESSIONS_DIR: '', XDG_DATA_HOME: bed.outside };
    const { code, out, err } = await allstop(bed, [...CHECKPOINT, '--json', 'a'], env);
    expect([code, JSON.parse(out).sequence, err]).toEqual([0, 1, 'Not captured: a. It is larger than 3 bytes.\n']);
    expect(fs.readdirSync(join(bed.outside, 'zero', 'sessions'))).toEqual(['shift']);
  });

  test.each([[[]], [['--pid', 'me', 'a']], [['--session', '../up', 'a']], [['']]])(
    'with %j is a usage error',
    async (words) => {
      const bed = newBed();
      expect(await allstop(bed, [...CHECKPOINT, ...words])).toMatchObject({ code: 2, err: expect.stringMatching(/./) });
      expect(fs.existsSync(bed.options.sessionsDir)).toBe(false);
    },
  );
});

test.each([
  [['', '--reason', 'r', '--yes'], 'takes a whole number'],
  [['1', '--undo', '--reason', 'r', '--yes'], 'either the sequence'],
  [['--reason', 'r', '--yes'], 'either the sequence'],
  [['1', '--yes'], 'Give a reason'],
  [['1', '--reason', 'r'], 'Add --yes'],
])('allstop rewind bot shift %j is a usage error', async (words, message) => {
  const bed = newBed();
  const result = await allstop(bed, ['--data-dir', bed.outside, 'rewind', 'bot', 'shift', ...words]);
  expect(result).toMatchObject({ code: 2, err: expect.stringContaining(message) });
});

test('an operator lists, previews, rewinds, undoes and forks through a real agent', { timeout: 180_000 }, async () => {
  const bed = newBed({ a: 'one\n' });
  bed.edit({ a: 'two\n' }, { title: 'Survey \u001b[2J' });
  bed.edit({ a: 'three\n', made: 'made\n' });
  const endpoint = await freeEndpoint();
  const mesh = { STRANDS_MESH_LOCAL_DEV: '1' };
  const operator = (...words: string[]) =>
    allstop(bed, ['--data-dir', bed.outside, ...words], { ...mesh, ZENOH_CONNECT: endpoint });
  const key = (await operator('key')).out.trim().split('\n')[0];
  const agent = spawnAgent(['--id', 'bot', ...bed.agentFlags(), `--admin=${key}`], {
    ...process.env,
    ...mesh,
    ZENOH_LISTEN: endpoint,
  });
  onTestFinished(async () => void (await agent.end()));
  await expect.poll(agent.printed).toContain('Agent bot');
  const rewind = (...words: string[]) => operator('rewind', 'bot', 'shift', ...words, '--reason', 'Wrong way', '--yes');

  expect((await operator('checkpoints', 'bot')).out).toMatch(/^shift .* 2 .*Survey \\u001b\[2J$/m);
  expect((await operator('checkpoints', 'bot', 'shift')).out).toMatch(/^2 +\S+ +1 +edit +a, made$/m);
  const { out } = await operator('rewind', 'bot', 'shift', '1', '--preview');
  expect(out).toContain('Delete   made: It did not exist at checkpoint 2.');
  expect(out).toContain('-three\n+two\n');

  expect(await rewind('1')).toMatchObject({ code: 1, err: expect.stringContaining('add --writer-stopped') });
  bed.write({ a: 'by hand\n' });
  const stale = await rewind('1', '--writer-stopped', '--token', /Token: (\w+)/.exec(out)[1]);
  expect(stale).toMatchObject({ code: 1, err: expect.stringContaining('Preview out of date') });
  expect(await rewind('shift:1', '--writer-stopped')).toMatchObject({
    code: 0,
    out: expect.stringMatching(/^Rewound: 1 file restored, 1 deleted/),
  });
  expect(bed.files()).toEqual({ a: 'two\n' });
  expect(await rewind('--undo', '--writer-stopped')).toMatchObject({ code: 0 });
  expect(bed.files()).toEqual({ a: 'by hand\n', made: 'made\n' });
  expect(await rewind('--undo', '--writer-stopped')).toMatchObject({
    code: 1,
    err: expect.stringContaining('no rewind to undo'),
  });

  expect(await operator('fork', 'bot', 'shift', 'copy', '--at', '1', '--reason', 'Keep')).toMatchObject({ code: 0 });
  expect(bed.events('copy')).toHaveLength(2);
  fs.rmSync(bed.blobPath('one\n'));
  expect(await rewind('0', '--writer-stopped')).toMatchObject({
    code: 1,
    out: expect.stringMatching(/^Partial: [^]*a: Its saved copy is missing/),
  });
  expect((await operator('audit', 'search', 'rewind')).out).toContain(
    'Asked to rewind (shift, undoing rewind 1) on bot: Wrong way',
  );
});
