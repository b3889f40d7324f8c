import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Desk, freeEndpoint, newSigner, settingsFrom } from '../cli/agent/test-desk.ts';
import { Recovery } from '../main/recovery/recovery.ts';
import { resumeEnvelope, stopEnvelope } from '../mesh/envelopes.ts';
import { newHexId } from '../mesh/ids.ts';
import { consoleKey, ESTOP_KEY, peerKey, RESUME_KEY } from '../mesh/keys.ts';
import { requestKey, signMessage } from '../mesh/recovery/wire.ts';
import { signAssertion } from '../mesh/resume-proof.ts';
import { signCheckpoint } from '../mesh/witness/checkpoint.ts';
import { openLink } from '../mesh/open-link.ts';
import { Access } from './access.ts';
import { Agent } from './agent.ts';
import { inspect, isAlive } from './runs/processes.ts';
import { recordFileIn } from './runs/record.ts';
import { scratch, snapshot, writeFiles } from './test-support.ts';

const SLEEPER = ['sh', '-c', 'echo working, code $STRANDS_MESH_OVERRIDE_CODE.; exec sleep 120'];

async function fleet(options = {}) {
  const [home, stateDir, deskDir] = [scratch(), scratch(), scratch()];
  writeFiles(home, { 'workspace/a': 'first\n' });
  const desk = new Desk(deskDir, await freeEndpoint());
  const owner = desk.signer;
  const env = {
    ...desk.env,
    STRANDS_MESH_RESUME_PUBLIC_KEY: owner.publicKey,
    STRANDS_MESH_OVERRIDE_CODE: 'open-sesame',
  };
  const faults = [];
  let agent;
  onTestFinished(async () => {
    await Promise.all([agent?.close(), desk.close()]);
    expect([...faults, ...desk.faults]).toEqual([]);
  });
  const view = () => desk.recovery.view().find(({ peer }) => peer === 'bot');
  const open = async (more = {}) => {
    await agent?.close({ leaveRunning: true });
    const earlier = desk.heard.length;
    const given = { id: 'bot', home, stateDir, env, settings: settingsFrom(env), command: [], graceMs: 300 };
    const access = { [owner.publicKey]: 'owner' };
    agent = await Agent.open({
      ...given,
      access,
      sessionsDir: scratch(),
      listenMs: 0,
      onFault: (error) => faults.push(error),
      ...options,
      ...more,
    });
    await agent.ready;
    const isProof = ({ key, payload }) =>
      key.includes('/status/') && JSON.parse(JSON.parse(payload).body).echoes.length > 0;
    await expect.poll(() => desk.heard.slice(earlier).some(isProof)).toBe(true);
    const heard = desk.heard.length;
    await expect.poll(() => desk.heard.slice(heard).some(({ key }) => key.includes('/status/'))).toBe(true);
    return agent;
  };
  const ask = (name, args = {}) => desk.recovery.ask('bot', name, args);
  const bodies = (part) => desk.heard.filter(({ key }) => key.includes(part)).map(({ payload }) => JSON.parse(payload));
  const command = async (action) => {
    const turn = newHexId();
    desk.link.put(peerKey('bot', 'cmd'), JSON.stringify({ sender_id: 'desk', turn_id: turn, command: { action } }));
    await expect.poll(() => bodies(turn)).toHaveLength(1);
    return bodies(turn)[0].result ?? bodies(turn)[0].error;
  };
  const issuer = { id: 'desk', wireId: desk.link.wireId, signer: null };
  const epoch = newHexId();
  await open();
  return {
    ...{ home, stateDir, deskDir, desk, view, open, ask, command, bodies },
    agent: () => agent,
    leader: () => recordFileIn(stateDir).read().leader,
    log: () => fs.readFileSync(join(stateDir, 'log.jsonl'), 'utf8').trim().split('\n').map(JSON.parse),
    versions: async () => (await ask('listVersions')).value.versions.map(({ id }) => id),
    lockOut: () =>
      desk.link.put(ESTOP_KEY, stopEnvelope(issuer, { stopId: epoch, epoch, repeat: false, acknowledged: 0 }).text),
    resume: (signer = owner) =>
      desk.link.put(
        RESUME_KEY,
        resumeEnvelope(issuer, { assertion: signAssertion(signer.privateKey, epoch, ['bot']) }, [], 1).text,
      ),
  };
}

describe('as a peer', () => {
  test('it shows presence, keeps the override code from its run, and says stopped only of a process that is gone', async () => {
    const { command, leader, bodies, ask } = await fleet({ command: ['sh', '-c', `trap '' TERM; ${SLEEPER[2]}`] });
    const run = leader();
    await expect
      .poll(() => bodies('presence').at(-1))
      .toMatchObject({ robot_id: 'bot', robot_type: 'agent', task_status: 'running' });
    await expect.poll(async () => (await ask('runOutput')).value.output).toBe('working, code .\n');
    expect(await command('status')).toEqual({ status: 'running' });
    expect([await command('stop'), isAlive(run)]).toEqual([{ ok: true }, false]);
    expect(await command('status')).toEqual({ status: 'idle' });
  });

  test('a stop that cannot be proven is answered as a failure, and the peer still counts as running', async () => {
    const { command, stateDir, open, view } = await fleet();
    writeFiles(stateDir, { 'run/record.json': 'damaged' });
    await open({ command: SLEEPER });
    expect(await command('stop')).toEqual({ ok: false, error: expect.stringContaining('Unproven') });
    expect([await command('status'), view().run.state]).toEqual([{ status: 'running' }, 'unproven']);
  });

  test('a lockout alone stops the run and survives a restart; a resume starts nothing; a start is a recorded act', async () => {
    const { lockOut, resume, leader, open, ask, view, command, log, desk, agent } = await fleet({ command: SLEEPER });
    const run = leader();
    lockOut();
    await expect.poll(() => isAlive(run)).toBe(false);
    await open({ startAgain: true });
    expect([leader(), await command('features')]).toEqual([undefined, 'command rejected']);
    expect(await ask('startRun', { reason: 'too soon' })).toMatchObject({ code: 'locked' });
    resume(newSigner());
    await expect.poll(log).toContainEqual(expect.objectContaining({ event: 'safety.resume_denied' }));
    resume();
    await expect.poll(() => view().locked).toBe(false);
    await open();
    expect([leader(), agent().status().run.state]).toEqual([undefined, 'stopped']);
    const started = await ask('startRun', { reason: 'checked' });
    expect([started.value.pid, isAlive(leader())]).toEqual([leader().pid, true]);
    expect(log()).toContainEqual(expect.objectContaining({ event: 'request.accepted', args: { reason: 'checked' } }));
    expect(desk.records.slice(-2).map(({ kind }) => kind)).toEqual(['recovery.requested', 'recovery.applied']);
    expect(await ask('startRun', { reason: 'x', command: ['id'] })).toMatchObject({ code: 'invalid' });
  });

  test('restarted while its run lives, it takes that run up, and stops it when it closes', async () => {
    const { leader, open } = await fleet({ command: SLEEPER });
    const run = leader();
    await expect(open({ command: [] })).rejects.toThrow('left a run');
    const agent = await open();
    expect([leader(), inspect(run.pid).alive]).toEqual([run, true]);
    expect([(await agent.close()).outcome, isAlive(run)]).toEqual(['stopped', false]);
  });

  test('a start that was asked for before a stop, but arrives after it, starts nothing', async () => {
    const { desk, ask, command, leader } = await fleet({ command: SLEEPER });
    await command('stop');
    desk.loses = (key) => key.includes('/request/');
    const starting = ask('startRun', { reason: 'late' });
    await expect.poll(() => desk.sent.length).toBeGreaterThan(0);
    await command('stop');
    desk.loses = () => false;
    expect([(await starting).code, leader()]).toEqual(['not-applied', undefined]);
  });

  test('nor does a start that a stop overtakes on the way', async () => {
    const { desk, ask, command, leader } = await fleet({ command: ['true'] });
    await expect.poll(leader).toBeUndefined();
    desk.loses = (key) => key.includes('/request/');
    const starting = ask('startRun', { reason: 'overtaken' });
    await expect.poll(() => desk.sent.length).toBeGreaterThan(0);
    await command('stop');
    desk.link.put(desk.sent[0].key, desk.sent[0].payload);
    expect((await starting).code).toBe('not-applied');
  });

  test('nor does an agent told to start again, if a stop arrives while it finishes the last one', async () => {
    const { home, stateDir, open, leader, desk } = await fleet({
      command: ['sh', '-c', `trap '' TERM; : > deaf; sleep 120`],
    });
    await expect.poll(() => fs.existsSync(join(home, 'deaf'))).toBe(true);
    writeFiles(stateDir, { 'lockout.json': JSON.stringify({ lockout: null, halted: true, lastStart: null }) });
    const stop = JSON.stringify({ sender_id: 'desk', turn_id: newHexId(), command: { action: 'stop' } });
    const connect = (subscriptions, events) => {
      setImmediate(() =>
        events.onSample({ key: peerKey('bot', 'cmd'), payload: Buffer.from(stop), wireId: desk.link.wireId }),
      );
      return openLink(settingsFrom(desk.env), subscriptions, events);
    };
    await open({ startAgain: true, connect });
    expect(leader()).toBeUndefined();
  });

  test('a run must be stopped before a revert', async () => {
    const { ask, versions, command, home } = await fleet({ command: SLEEPER });
    const args = { revision: (await versions())[0], reason: 'r' };
    writeFiles(home, { 'workspace/a': 'second' });
    expect(await ask('revert', args)).toMatchObject({ code: 'still-running' });
    await command('stop');
    expect((await ask('revert', args)).value.status).toBe('reverted');
  });

  test("beside a peer it says nothing under that peer's name, and waits for its task to end", async () => {
    const { desk, ask, versions, lockOut, view } = await fleet();
    const args = { revision: (await versions())[0], reason: 'r' };
    const presence = (status) =>
      desk.link.put(peerKey('bot', 'presence'), JSON.stringify({ robot_id: 'bot', task_status: status }));
    lockOut();
    presence('running');
    expect(await ask('revert', args)).toMatchObject({ code: 'still-running' });
    presence('idle');
    expect((await ask('revert', args)).value.status).toBe('noop');
    expect([desk.heard.filter(({ key }) => key.startsWith('strands/')), view().run]).toEqual([[], null]);
  });

  test("it keeps a console's history checkpoint across a restart, and hands it back", async () => {
    const { desk, open, bodies, stateDir } = await fleet({ command: SLEEPER });
    const checkpoint = signCheckpoint({ seq: 9, mac: 'a'.repeat(64) }, desk.signer.privateKey, 1);
    const say = (message) => desk.link.put(consoleKey('witness'), JSON.stringify(message));
    say({ type: 'checkpoint', checkpoint });
    await expect.poll(() => fs.readdirSync(join(stateDir, 'witness'))).toHaveLength(1);
    await open();
    say({ type: 'ask', question: 'q', publicKey: checkpoint.publicKey });
    await expect
      .poll(() => bodies('witness'))
      .toMatchObject([{ witness: 'the agent on bot', checkpoints: [checkpoint] }]);
  });

  test('it refuses a second agent on its folder, a folder inside the home, and a system other than Linux', async () => {
    const { home, stateDir } = await fleet();
    await expect(Agent.open({ id: 'bot', home, stateDir })).rejects.toThrow('already running');
    await expect(Agent.open({ id: 'bot', home, stateDir: join(home, 'a/b') })).rejects.toThrow('apart from the home');
    const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
    const opening = Agent.open({ id: 'bot', home, stateDir });
    platform.mockRestore();
    await expect(opening).rejects.toThrow('only on Linux');
  });
});

describe('who may ask', () => {
  test('A11 one check admits the owner or an admin to every request; a revoked key and no key admit nobody', async () => {
    const { desk, ask, versions, stateDir, open } = await fleet();
    const revision = (await versions())[0];
    const requests = {
      listVersions: {},
      diffVersion: { revision },
      previewRevert: { revision },
      revert: { revision, reason: 'r' },
    };
    const verdicts = async () => [
      ...new Set(
        await Promise.all(Object.entries(requests).map(async (request) => (await ask(...request)).code ?? 'admitted')),
      ),
    ];
    const owner = desk.signer;
    expect(await verdicts()).toEqual(['admitted']);
    desk.signer = newSigner();
    expect(await verdicts()).toEqual(['forbidden']);
    new Access(stateDir).set(desk.signer.publicKey, 'admin');
    new Access(stateDir).set(owner.publicKey, 'revoked');
    expect(await verdicts()).toEqual(['admitted']);
    desk.signer = owner;
    expect(await verdicts()).toEqual(['forbidden']);
    fs.rmSync(join(stateDir, 'operators.json'));
    await open({ access: {} });
    expect(await verdicts()).toEqual(['forbidden']);
  });

  test('a captured request does nothing again, altered, on another peer or after a restart', async () => {
    const { desk, ask, versions, home, open, log, stateDir } = await fleet();
    await ask('revert', { revision: (await versions())[0], reason: 'r' });
    const { payload } = desk.sent.at(-1);
    writeFiles(home, { 'workspace/a': 'new work' });
    const refusedFor = async (peer, text, cause) => {
      desk.link.put(requestKey(peer), text);
      await expect.poll(() => log().at(-1).cause).toContain(cause);
    };
    await refusedFor('bot', payload, 'used before');
    await refusedFor(
      'bot',
      payload.replace(JSON.parse(JSON.parse(payload).body).nonce, newHexId()),
      'signature is wrong',
    );
    fs.rmSync(join(stateDir, 'requests'), { recursive: true });
    await open();
    await refusedFor('bot', payload, 'before this agent started');
    await open({ id: 'other' });
    await refusedFor('other', payload, 'another peer');
    expect(fs.readFileSync(join(home, 'workspace/a'), 'utf8')).toBe('new work');
  });

  test('a request that was held back on the way is too old', async () => {
    const { desk, versions, log } = await fleet();
    await versions();
    const request = JSON.parse(JSON.parse(desk.sent.at(-1).payload).body);
    request.session.clock -= 31_000;
    desk.link.put(requestKey('bot'), signMessage('request', { ...request, nonce: newHexId() }, desk.signer));
    await expect.poll(() => log().at(-1).cause).toContain('too old');
  });

  test('a reply is unreadable to others, and one under another key is not believed', async () => {
    const { desk, ask, versions } = await fleet();
    const revision = (await versions())[0];
    desk.loses = (key) => key.includes('/reply/');
    const settled = vi.fn();
    const asking = ask('diffVersion', { revision }).finally(settled);
    const replies = () => desk.heard.filter(({ key }) => key.includes('/reply/'));
    await expect.poll(() => replies().length).toBeGreaterThan(1);
    const reply = replies().at(-1);
    const body = JSON.parse(JSON.parse(reply.payload).body);
    expect(Buffer.from(body.sealed, 'base64').toString('latin1') + reply.payload).not.toMatch(/first|workspace/);
    desk.recovery.receive({ ...reply, payload: Buffer.from(signMessage('reply', body, newSigner())) });
    await sleep(20);
    expect(settled).not.toHaveBeenCalled();
    desk.recovery.receive(reply);
    expect((await asking).value.diff.patch).toContain('+first');
  });

  test('a changed agent key is an alarm, and gets no request until it is trusted', async () => {
    const { desk, ask, open, stateDir, view } = await fleet();
    fs.rmSync(join(stateDir, 'key.json'));
    const { publicKey } = await open();
    await expect.poll(view).toMatchObject({ offeredKey: publicKey, reachable: false });
    expect([(await ask('listVersions')).code, desk.alarms, desk.sent]).toEqual(['key-changed', ['bot'], []]);
    await expect(desk.recovery.trust('bot', 'another')).rejects.toThrow('offering');
    await desk.recovery.trust('bot', publicKey);
    expect((await ask('listVersions')).ok).toBe(true);
  });

  test('a flood of requests is limited, with the delay, and a stop still lands', async () => {
    const { ask, command, leader } = await fleet({ command: SLEEPER });
    const run = leader();
    const flood = Promise.all(Array.from({ length: 150 }, () => ask('runOutput')));
    expect([await command('stop'), isAlive(run)]).toEqual([{ ok: true }, false]);
    expect(await flood).toContainEqual({ ok: false, code: 'rate-limited', message: 'Try again in 1 s.' });
  });

  test('no bytes and no arguments, signed or not, make the agent fail or change anything', async () => {
    const { desk, ask, home, versions } = await fleet();
    const before = snapshot(home);
    for (const text of await fc.sample(fc.oneof(fc.json(), fc.string({ unit: 'binary' })), { seed: 5, numRuns: 200 })) {
      desk.link.put(requestKey('bot'), text);
    }
    for (const args of await fc.sample(fc.object({ values: [fc.jsonValue()] }), { seed: 5, numRuns: 30 })) {
      expect(await ask('revert', args)).toMatchObject({ code: 'invalid' });
    }
    expect([(await versions()).length, snapshot(home)]).toEqual([1, before]);
  });

  test('the largest diff arrives, cut, with the first of its files', async () => {
    const { ask, home, versions } = await fleet();
    const revision = (await versions())[0];
    const noise = (bytes) => randomBytes(bytes).toString('base64url');
    writeFiles(home, Object.fromEntries(Array.from({ length: 600 }, () => [`workspace/f${noise(100)}`, noise(3000)])));
    const { diff } = (await ask('previewRevert', { revision })).value;
    expect([diff.fileCount, diff.patchCut, diff.patch.length > 90_000, diff.files.length > 300]).toEqual([
      600,
      true,
      true,
      true,
    ]);
  });

  test('a peer with no agent, and an agent that has gone, are different errors', async () => {
    const { desk, ask, agent, view } = await fleet();
    await agent().close();
    expect((await desk.recovery.ask('nobody', 'listVersions', {})).code).toBe('unknown-agent');
    await expect.poll(() => view().reachable).toBe(false);
    expect((await ask('listVersions')).code).toBe('unreachable');
  });
});

describe('when a message is lost', () => {
  /** The console started again on its folder, hearing and sending through the same link. */
  function restarted(desk, dir) {
    desk.recovery.close();
    const record = (entry) => void desk.records.push(entry);
    const recovery = new Recovery({
      ...{ dir, operator: 'night-shift', signer: async () => desk.signer, onFault: (error) => desk.faults.push(error) },
      history: { record, recordDurably: async (entry) => record(entry) },
      put: (key, payload) => desk.link.put(key, payload),
      onKeyChanged: (peer) => desk.alarms.push(peer),
    });
    const link = openLink(settingsFrom(desk.env), recovery.subscriptions, {
      onSample: (sample) => desk.loses(sample.key) || recovery.receive(sample),
      onConnectivity() {},
      onFault: (error) => desk.faults.push(error),
    });
    onTestFinished(() => (recovery.close(), link.close()));
    return recovery;
  }

  test('an unknown outcome survives a restart of the console, which goes on to find out', async () => {
    const { desk, deskDir, ask, versions, home, log } = await fleet();
    const args = { revision: (await versions())[0], reason: 'r' };
    writeFiles(home, { 'workspace/a': 'second' });
    desk.loses = (key) => key.includes('/reply/');
    const reverting = ask('revert', args);
    await expect.poll(log).toContainEqual(expect.objectContaining({ event: 'request.answered', action: 'revert' }));
    const recovery = restarted(desk, deskDir);
    expect((await reverting).code).toBe('outcome-unknown');
    expect(recovery.view()).toMatchObject([{ peer: 'bot', doubt: { title: 'revert', finding: null } }]);
    desk.loses = () => false;
    await expect.poll(() => recovery.view()[0].doubt.finding?.applied).toBe(true);
    expect(desk.records.at(-1)).toMatchObject({ kind: 'recovery.applied', actor: 'day-shift' });
    expect(fs.readdirSync(join(deskDir, 'agent-requests'))).toEqual([]);
  });

  test('replayed statuses bring no agent back to life, for this console or a restarted one', async () => {
    const { desk, deskDir, open, view } = await fleet();
    await (await open()).close();
    await expect.poll(() => view().reachable).toBe(false);
    const recorded = desk.heard.filter(({ key }) => key.includes('/status/'));
    for (const sample of recorded) desk.recovery.receive(sample);
    expect(view().reachable).toBe(false);
    const recovery = restarted(desk, deskDir);
    for (const sample of recorded) recovery.receive(sample);
    expect([recorded.length > 2, recovery.view()]).toEqual([true, []]);
  });

  test('a lost reply is an unknown outcome until the console finds out, and the revert is applied once', async () => {
    const { desk, ask, versions, home, view, open } = await fleet();
    const args = { revision: (await versions())[0], reason: 'r' };
    const read = () => fs.readFileSync(join(home, 'workspace/a'), 'utf8');
    writeFiles(home, { 'workspace/a': 'second' });
    desk.loses = (key) => key.includes('/reply/');
    const reverting = ask('revert', args);
    await expect.poll(() => desk.heard.filter(({ key }) => key.includes('/reply/')).length).toBeGreaterThan(2);
    await expect.poll(read).toBe('first\n');
    await open();
    writeFiles(home, { 'workspace/a': 'third' });
    expect([(await reverting).code, view().doubt]).toEqual(['outcome-unknown', { title: 'revert', finding: null }]);
    expect((await ask('revert', args)).code).toBe('not-applied');
    desk.loses = () => false;
    await expect.poll(() => view().doubt.finding?.applied).toBe(true);
    expect([read(), desk.records.at(-1).kind]).toEqual(['third', 'recovery.applied']);
  });

  test('a repeat that is refused is not taken to mean that the first attempt was', async () => {
    const { desk, ask, versions, stateDir, log } = await fleet();
    const args = { revision: (await versions())[0], reason: 'r' };
    desk.loses = (key) => key.includes('/reply/');
    const reverting = ask('revert', args);
    await expect.poll(log).toContainEqual(expect.objectContaining({ event: 'request.answered', action: 'revert' }));
    new Access(stateDir).set(desk.signer.publicKey, 'revoked');
    await expect.poll(log).toContainEqual(expect.objectContaining({ event: 'request.refused' }));
    desk.loses = () => false;
    expect((await reverting).code).toBe('outcome-unknown');
  });

  test('a lost request is found not to have been applied, and can no longer be', async () => {
    const { desk, ask, versions, home, view, log } = await fleet();
    const args = { revision: (await versions())[0], reason: 'r' };
    writeFiles(home, { 'workspace/a': 'second' });
    desk.loses = (key) => key.includes('/request/');
    expect((await ask('revert', args)).code).toBe('outcome-unknown');
    const delayed = desk.sent.findLast(({ payload }) => payload.includes('reason'));
    desk.loses = () => false;
    await expect.poll(() => view().doubt.finding?.applied).toBe(false);
    desk.link.put(delayed.key, delayed.payload);
    await expect.poll(() => log().at(-1)).toMatchObject({ action: 'revert', code: 'not-applied' });
    expect(fs.readFileSync(join(home, 'workspace/a'), 'utf8')).toBe('second');
  });
});
