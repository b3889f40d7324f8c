import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Desk, freeEndpoint, newSigner, settingsFrom } from '../../cli/agent/test-desk.ts';
import { newHexId } from '../../mesh/ids.ts';
import { peerKey } from '../../mesh/keys.ts';
import { readFileSync, writeFileSync } from 'node:fs';
import { UNSETTLED_REWIND } from '../../shared/unsettled-rewind.ts';
import { PENDING } from './rewind/saves.ts';
import { Agent } from '../agent.ts';
import { scratch, writeFiles } from '../test-support.ts';
import { SESSION } from './testing/bed.ts';
import { end, newBed, runOther, start } from './testing/setup.ts';

/** A real agent on a loopback mesh, over a session with one checkpoint. */
async function peer() {
  const bed = newBed({ a: 'old\n', b: 'old\n' });
  bed.edit({ a: 'new\n', b: 'new\n' });
  const desk = new Desk(scratch(), await freeEndpoint());
  const [stateDir, faults] = [scratch(), []];
  let agent;
  onTestFinished(async () => {
    await Promise.all([agent?.close(), desk.close()]);
    expect([...faults, ...desk.faults]).toEqual([]);
  });
  const ask = (name, args = {}) => desk.recovery.ask('bot', name, args);
  const to = { sequence: 0 };
  return {
    ...{ bed, desk, stateDir, ask },
    async open(command = []) {
      agent = await Agent.open({
        ...{ id: 'bot', home: join(bed.root, 'home'), stateDir, command, sessionsDir: bed.options.sessionsDir },
        ...{ env: desk.env, settings: settingsFrom(desk.env), access: { [desk.signer.publicKey]: 'owner' } },
        listenMs: 0,
        onFault: (error) => faults.push(error),
      });
      await agent.ready;
      await expect.poll(() => desk.recovery.view()[0]?.reachable).toBe(true);
    },
    preview: async () => (await ask('previewRewind', { session: SESSION, to })).value,
    rewind: (token, more = {}) =>
      ask('rewind', { session: SESSION, to, token, writerStopped: true, reason: 'Wrong way', ...more }),
    async stop() {
      const turn = newHexId();
      desk.link.put(
        peerKey('bot', 'cmd'),
        JSON.stringify({ sender_id: 'desk', turn_id: turn, command: { action: 'stop' } }),
      );
      await expect.poll(() => desk.heard.some(({ key }) => key.includes(turn))).toBe(true);
    },
  };
}

test('sessions are listed, previewed, rewound and forked over the mesh, and both ends record it', async () => {
  const { bed, desk, stateDir, ask, open, preview, rewind } = await peer();
  await open();
  expect((await ask('listSessions')).value.sessions).toMatchObject([{ id: SESSION, workspace: bed.workspace }]);
  expect((await ask('listCheckpoints', { session: SESSION })).value.points).toMatchObject([{ paths: ['a', 'b'] }]);
  expect(await ask('listCheckpoints', { session: 'other' })).toMatchObject({ code: 'unknown-session' });
  expect(await ask('forkSession', { session: SESSION, name: 'kept', reason: 'To compare' })).toMatchObject({
    ok: true,
  });

  const { token } = await preview();
  expect(await rewind(token, { writerStopped: false })).toMatchObject({ code: 'writer-unknown' });
  expect(await rewind('0'.repeat(64))).toMatchObject({ code: 'stale-preview' });
  expect(await rewind(token, { reason: ' ' })).toMatchObject({ code: 'invalid' });
  expect(bed.files()).toEqual({ a: 'new\n', b: 'new\n' });
  expect(await rewind(token)).toMatchObject({ value: { outcome: 'complete', restored: 2 } });
  expect(bed.files()).toEqual({ a: 'old\n', b: 'old\n' });
  expect(desk.records.slice(-2).map(({ summary }) => summary)).toEqual([
    'Asked to rewind (shift, to #0) on bot: Wrong way',
    'Applied: rewind (shift, to #0) on bot: complete, 2 files restored, 0 deleted, 1 event cut; kept as rewind 1',
  ]);
  expect(fs.readFileSync(join(stateDir, 'log.jsonl'), 'utf8')).toMatch(/request.accepted.*"rewind".*Wrong way/);
});

test('a key that is not enrolled can neither read nor rewind', async () => {
  const { bed, desk, ask, open, preview, rewind } = await peer();
  await open();
  const { token } = await preview();
  desk.signer = newSigner();
  expect([await ask('listSessions'), await rewind(token)]).toMatchObject([
    { code: 'forbidden' },
    { code: 'forbidden' },
  ]);
  expect(bed.files().a).toBe('new\n');
});

test("the agent's run is told where sessions go, and must be stopped before a rewind", async () => {
  const { bed, open, preview, rewind, stop } = await peer();
  await open(['sh', '-c', 'echo "$ALLSTOP_SESSIONS_DIR" > told; exec sleep 120']);
  await expect.poll(() => fs.readFileSync(join(bed.root, 'home', 'told'), 'utf8')).toBe(`${bed.options.sessionsDir}\n`);
  const { token, writer } = await preview();
  expect(writer.state).toBe('running');
  expect(await rewind(token)).toMatchObject({ code: 'still-running' });
  await stop();
  expect(await rewind(token)).toMatchObject({ ok: true });
});

test('a stop is answered while a request waits for the lock', async () => {
  const { bed, open, preview, stop } = await peer();
  await open(['sleep', '120']);
  const holder = start('flock', '--no-fork', bed.sessionPath('session.lock'), 'sh', '-c', 'echo held; exec sleep 60');
  await once(holder.stdout, 'data');
  const waiting = preview();
  await stop();
  await end(holder);
  expect(await waiting).toMatchObject({ counts: { restore: 2 } });
});

test('a rewind whose reply is lost is found out, and is not made twice', async () => {
  const { bed, desk, ask, open, preview, rewind } = await peer();
  await open();
  const { token } = await preview();
  desk.loses = (key) => key.includes('/reply/');
  expect(await rewind(token)).toMatchObject({ code: 'outcome-unknown' });
  desk.loses = () => false;
  await expect.poll(() => desk.recovery.view()[0].doubt.finding).toMatchObject({ applied: true });
  expect((await ask('listCheckpoints', { session: SESSION })).value.rewinds).toHaveLength(1);
  expect(bed.files().a).toBe('old\n');
});

test('a rewind that was killed half way is undone before the run starts', async () => {
  const { bed, stateDir, open } = await peer();
  for (let fatal = 1; bed.files().a !== 'old\n'; fatal++) {
    bed.store.recover();
    expect(runOther(bed, 'rewind', 0, fatal).signal).toBe('SIGKILL');
  }
  expect(bed.files().b).toBe('new\n');
  fs.renameSync(bed.options.savesDir, join(stateDir, 'rewinds'));
  await open(['sh', '-c', 'cat workspace/a workspace/b > seen']);
  await expect.poll(() => fs.readFileSync(join(bed.root, 'home', 'seen'), 'utf8')).toBe('new\nnew\n');
  expect(bed.files()).toEqual({ a: 'new\n', b: 'new\n' });
});

test("a secret in a session's title is blanked", async () => {
  const { bed, ask, open } = await peer();
  const path = join(bed.options.sessionsDir, SESSION, 'metadata.json');
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path)), title: `use ghp_${'a1B2'.repeat(9)}` }));
  await open();
  expect((await ask('listSessions')).value.sessions[0].title).toBe('use [redacted]');
  expect((await ask('listCheckpoints', { session: SESSION })).value.session.title).toBe('use [redacted]');
});

test('a rewind that cannot be settled at start-up holds the launch back, and the console is told', async () => {
  const { desk, stateDir, open } = await peer();
  writeFiles(stateDir, { [`rewinds/gone/${PENDING}/journal.json`]: 'damaged' });
  await open(['sleep', '120']);
  await expect
    .poll(() => desk.recovery.view()[0])
    .toMatchObject({
      run: { state: 'not-started', detail: expect.stringContaining('half rewound') },
      warnings: expect.arrayContaining([expect.stringMatching(`^${UNSETTLED_REWIND}`)]),
    });
});
