/** The console and the command line against each published release, and in the cases where they differ. */
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { resumeEnvelope } from '../src/mesh/envelopes.ts';
import { RESUME_KEY } from '../src/mesh/keys.ts';
import { allstop, TestConsole } from '../test-support/console.ts';
import { listen } from '../test-support/listener.ts';
import { RealFleet, type FleetOptions } from './fleet.ts';
import { upstreamPython } from './upstream.ts';

const CODE = 'example-override-code-é';
const BY_CODE = { STRANDS_MESH_OVERRIDE_CODE: CODE, ALLSTOP_RESUME_SCHEME: 'override-code' };
const THREE = { 'arm-1': 'arm', 'arm-2': 'arm', 'agent-1': 'no-telemetry' } as const;
const RESUME = ['resume', '--reason', 'all clear', '--yes'];

async function setUp(options: FleetOptions) {
  const fleet = await RealFleet.create(options);
  const dataDir = join(fleet.folder, 'data');
  const consoles: TestConsole[] = [];
  onTestFinished(async () => {
    await Promise.all(consoles.map((open) => open.close()));
    await fleet.close();
  });
  const run = (words: string[], env = {}, input = '') =>
    allstop(dataDir, { ...fleet.variables(), ...env }, words, input);
  const trust = async () =>
    (options.env = { ...options.env, STRANDS_MESH_RESUME_PUBLIC_KEY: (await run(['key'])).stdout.trim() });
  const open = async (env = {}) => {
    const opened = new TestConsole(dataDir, { ...fleet.variables(), ...env });
    consoles.push(opened);
    await expect.poll(() => opened.summary.peers.live).toBe(fleet.peers.size);
    return opened;
  };
  const locked = async () => (await fleet.states()).map((state) => state.locked);
  return { fleet, run, trust, open, locked };
}

test.for(['0.5.2', '0.5.1'] as const)(
  '%s is stopped, then locked, and resumed by the override code alone',
  async (version) => {
    const { fleet, run, locked } = await setUp({
      version,
      topology: version === '0.5.1' ? 'hub' : 'mesh',
      env: BY_CODE,
    });
    await fleet.addAll(THREE);
    const wire = listen(fleet.variables());

    expect(await run(['stop', '--wait', '20'])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('All 3 peers stopped'),
    });
    for (const { moving, stops, lockedAt } of await fleet.states())
      expect([moving, stops[0]! < lockedAt]).toEqual([false, true]);

    const unasked = await run(RESUME, { STRANDS_MESH_OVERRIDE_CODE: CODE });
    expect(unasked).toMatchObject({ code: 1, stdout: expect.stringContaining('needs the override-code scheme') });
    const wrong = await run(RESUME, { ...BY_CODE, STRANDS_MESH_OVERRIDE_CODE: 'not-the-override-code' });
    expect(wrong).toMatchObject({ code: 1, stdout: expect.stringContaining('did not accept the override code') });
    expect(await locked()).toEqual([true, true, true]);
    expect(wire.texts(RESUME_KEY)).toHaveLength(2);

    expect((await run(['key', 'set-code'], {}, `${CODE}\r\n`)).code).toBe(0);
    expect((await run(RESUME, { ALLSTOP_RESUME_SCHEME: 'override-code' })).code).toBe(0);
    for (const state of await fleet.states()) expect(state).toMatchObject({ locked: false, moving: false });
    expect(wire.texts().join()).not.toContain('example-override-code');
  },
);

test("a key that 0.5.3 does not trust is explained, and kept out of the peers' throttle", async () => {
  const { fleet, run, locked } = await setUp({ topology: 'hub' });
  const keyFile = join(fleet.folder, 'resume.pem');
  const passphrase = 'Correct horse 9 battery!';
  const { python, env } = upstreamPython('0.5.3');
  const keygen =
    'import sys; from strands_robots.mesh.resume_authority import *; print(generate_signing_key(*sys.argv[1:]))';
  const publicKey = execFileSync(python, ['-c', keygen, keyFile, passphrase], { env, encoding: 'utf8' }).trim();
  fleet.options.env = { STRANDS_MESH_RESUME_PUBLIC_KEY: publicKey };
  await fleet.addAll(THREE);
  expect((await run(['stop', '--wait', '20'])).code).toBe(0);

  for (let attempt = 0; attempt < 2; attempt++) {
    expect(await run(RESUME)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('STRANDS_MESH_RESUME_PUBLIC_KEY'),
    });
  }
  expect(await run(RESUME)).toMatchObject({ code: 1, stderr: expect.stringMatching(/Retry in \d+ s/) });
  expect((await fleet.states()).map(({ failedResumes }) => failedResumes)).toEqual([2, 2, 2]);

  expect((await run(['key', 'import', keyFile], {}, 'wrong')).stderr).toContain('does not open with that passphrase');
  expect((await run(['key', 'import', keyFile], {}, `${passphrase}\n`)).stdout).toContain(publicKey);
  expect((await run(RESUME)).code).toBe(0);
  expect(await locked()).toEqual([false, false, false]);
});

test('`allstop stop` exits 1 for a stub that refuses, one that keeps moving, and one that is gone', async () => {
  const { fleet, run } = await setUp({ tls: true });
  await fleet.addAll({ 'arm-1': 'arm', 'no-brake': 'cannot-stop', 'yes-man': 'keeps-moving', gone: 'arm' });
  await expect.poll(async () => (await run(['peers'])).stdout).toContain('4 peers, 4 live');
  await fleet.peer('gone').kill();
  const { code, stdout } = await run(['stop', '--json']);
  const states = Object.fromEntries(JSON.parse(stdout).peers.map((peer) => [peer.id, peer.stop.state]));
  expect(states).toEqual({
    'arm-1': 'stopped',
    'no-brake': 'still-moving',
    'yes-man': 'still-moving',
    gone: 'no-answer',
  });
  expect(code).toBe(1);
});

test('a 0.5.2 peer, whose presence has no Zenoh id, is stopped and locked again when it restarts', async () => {
  const { fleet, open } = await setUp({ version: '0.5.2', topology: 'hub' });
  await fleet.addAll(THREE);
  const operator = await open();
  await operator.do('stop');
  await expect.poll(() => operator.outcome).toBe('confirmed');
  await fleet.peer('agent-1').kill();
  const restarted = await fleet.add('agent-1', 'no-telemetry');
  await expect.poll(() => restarted.state()).toMatchObject({ moving: false, locked: true });
  await expect.poll(() => operator.outcome).toBe('confirmed');
});

test("a robot's resume releases the console, and a proof from before the stop does not", async () => {
  const { fleet, open, locked } = await setUp({ version: '0.5.2', env: BY_CODE });
  await fleet.addAll(THREE);
  const operator = await open(BY_CODE);
  const wire = listen(fleet.variables());
  const outdated = resumeEnvelope({ id: 'elsewhere', wireId: wire.link.wireId, signer: null }, { code: CODE }, [], 1);
  await sleep(10);
  await operator.do('stop');
  await expect.poll(() => operator.outcome).toBe('confirmed');

  const sentAt = Date.now() / 1000;
  wire.link.put(RESUME_KEY, outdated.text);
  await expect
    .poll(async () => (await fleet.states()).every((state) => state.locked && state.lockedAt > sentAt))
    .toBe(true);
  await expect.poll(() => operator.outcome).toBe('confirmed');
  expect(operator.alarmKinds).toContain('resume-outdated');

  // A 0.5.2 peer sends an event just before its resume, which the safety filter then drops on links that carry both.
  await sleep(1000);
  expect(await fleet.peer('arm-2').call('resume', { code: CODE })).toEqual({ status: 'ok' });
  await expect.poll(() => operator.summary.stop).toBeNull();
  await sleep(1500);
  expect(await locked()).toEqual([false, false, false]);
});

test('peers locked under different epochs are all released, with no false alert', async () => {
  const { fleet, trust, open, locked } = await setUp({});
  await trust();
  await fleet.addAll(THREE);
  const operator = await open();
  // The robot locks itself at once, under its own epoch, but announces that only three seconds later.
  const robotStop = fleet.peer('arm-2').call('emergency_stop');
  await sleep(500);
  await operator.do('stop');
  await robotStop;
  await expect
    .poll(() => operator.summary.stop)
    .toMatchObject({ outcome: 'confirmed', held: [{}, { issuer: 'arm-2' }] });
  expect((await operator.do('resume', { reason: 'all clear' })).outcome).toBe('confirmed');
  expect(await locked()).toEqual([false, false, false]);
  await sleep(1000);
  expect(operator.alarmKinds).toEqual(['corroborated-claimed']);
});

test('under an ACL that hides safety events, the console still tells locked from unlocked', async () => {
  const { fleet, trust, open, locked } = await setUp({ tls: true });
  const acl = join(fleet.folder, 'acl.json5');
  const rule = {
    id: 'no-events',
    messages: ['put'],
    flows: ['egress'],
    permission: 'deny',
    key_exprs: ['**/safety/event'],
  };
  const subjects = [{ id: 'console', cert_common_names: ['console'] }];
  const policies = [{ rules: [rule.id], subjects: ['console'] }];
  writeFileSync(acl, JSON.stringify({ enabled: true, default_permission: 'allow', rules: [rule], subjects, policies }));
  fleet.options.env = { STRANDS_MESH_ACL_FILE: acl };
  await trust();
  await fleet.addAll(THREE);
  const operator = await open();
  await operator.do('stop');
  await expect.poll(() => operator.outcome).toBe('confirmed');
  expect((await operator.do('resume', { reason: 'all clear' })).outcome).toBe('confirmed');
  expect(await locked()).toEqual([false, false, false]);
  expect(await operator.kinds()).not.toContain('safety.event');
});
