/** The console and the command line through a real gateway, with no libzenohc, proved from the peers' own side. */
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { RealFleet, type FleetOptions } from '../interop/fleet.ts';
import { upstreamPython } from '../interop/upstream.ts';
import { Bed, SESSION } from '../src/agent/checkpoints/testing/bed.ts';
import { writeFiles } from '../src/agent/test-support.ts';
import { CLI, spawnAgent } from '../src/cli/agent/test-desk.ts';
import { ESTOP_KEY, RESUME_KEY } from '../src/mesh/keys.ts';
import { allstop, TestConsole } from '../test-support/console.ts';
import { listen } from '../test-support/listener.ts';
import { Gateway, startRelay } from './gateway.ts';

const CODE = 'example-override-code';
const BY_CODE = { STRANDS_MESH_OVERRIDE_CODE: CODE, ALLSTOP_RESUME_SCHEME: 'override-code' };
const PASSPHRASE = 'Correct horse 9 battery!';
const PEERS = { 'arm-1': 'arm', 'agent-1': 'no-telemetry' } as const;

async function setUp(options: FleetOptions) {
  const fleet = await RealFleet.create(options);
  onTestFinished(() => fleet.close());
  const gateway = await Gateway.start(fleet.variables().STRANDS_MESH_PORT!, fleet.variables('gateway'));
  onTestFinished(() => gateway.kill());
  const dataDir = join(fleet.folder, 'data');
  const env = { ...fleet.variables(), ...options.env, ALLSTOP_GATEWAY: gateway.url };
  const run = (...words: string[]) => allstop(dataDir, { ...env, ALLSTOP_LIBZENOHC: join(dataDir, 'absent') }, words);
  const open = async (changes = {}) => {
    const operator = new TestConsole(dataDir, { ...env, ...options.env, ...changes });
    onTestFinished(() => operator.close());
    await expect.poll(() => operator.summary.peers.live).toBe(fleet.peers.size);
    return operator;
  };
  const all = async (state: object) => {
    for (const actual of await fleet.states()) expect(actual).toMatchObject(state);
    return true;
  };
  return { fleet, gateway, run, open, all };
}

test.for([
  { version: '0.5.3', tls: true, topology: 'mesh' },
  { version: '0.5.2', tls: false, topology: 'hub', env: BY_CODE },
] as FleetOptions[])('$version: our stop and resume reach the robots, and theirs reach us', async (given) => {
  const options = { ...given };
  const { fleet, run, open, all } = await setUp(options);
  let proof: object = { code: CODE };
  if (!options.env) {
    const { python, env } = upstreamPython('0.5.3');
    const keygen =
      'import sys; from strands_robots.mesh.resume_authority import *; print(generate_signing_key(*sys.argv[1:]))';
    const keyFile = join(fleet.folder, 'resume.pem');
    const theirs = execFileSync(python, ['-c', keygen, keyFile, PASSPHRASE], { env, encoding: 'utf8' });
    options.env = { STRANDS_MESH_RESUME_PUBLIC_KEY: `${theirs.trim()},${(await run('key')).stdout.trim()}` };
    proof = { key_file: keyFile, passphrase: PASSPHRASE };
  }
  await fleet.addAll(PEERS);
  const wire = listen(fleet.variables('bystander'));
  const sent = () => [ESTOP_KEY, RESUME_KEY].map((key) => wire.texts(key).map((text) => JSON.parse(text)));
  await expect.poll(async () => (await run('peers')).stdout).toContain('2 peers, 2 live');

  const stop = await run('stop', '--wait', '30', '--json');
  expect([stop.code, stop.stderr, JSON.parse(stop.stdout).outcome]).toEqual([0, '', 'confirmed']);
  await all({ moving: false, locked: true });
  const resume = await run('resume', '--reason', 'all clear', '--yes');
  expect(resume.code, resume.stdout + resume.stderr).toBe(0);
  await all({ moving: false, locked: false });
  for (const envelopes of sent()) {
    const ours = envelopes.filter((envelope) => 'allstop' in envelope);
    expect(new Set(ours.map((envelope) => 'source_zid' in envelope))).toEqual(new Set([false]));
  }

  const operator = await open();
  await fleet.work();
  await fleet.peer('arm-1').call('emergency_stop');
  await expect.poll(() => operator.summary.stop).toMatchObject({ outcome: 'confirmed', held: [{ issuer: 'arm-1' }] });
  await all({ moving: false, locked: true });
  // A 0.5.2 peer's filter drops a resume that follows another safety message too closely.
  await sleep(1000);
  await fleet.peer('arm-1').call('resume', proof);
  await expect.poll(() => operator.summary.stop).toBeNull();
  await sleep(1500);
  await all({ locked: false });
  expect(sent()[0]!.find(({ peer_id }) => peer_id === 'arm-1')).toHaveProperty('source_zid');
  expect(operator.alarmKinds).toEqual([]);

  wire.link.put(
    ESTOP_KEY,
    wire.texts(ESTOP_KEY).find((text) => JSON.parse(text).peer_id === 'arm-1')!,
  );
  await expect
    .poll(() => operator.alarms.find(({ kind }) => kind === 'stop-replay')?.cause)
    .toContain('This is unattributed');
  expect(operator.summary.stop).toBeNull();
});

test('a stop pressed with the network dead is sent on its return, and a restart does not pass for stopped', async () => {
  const { fleet, gateway, open, all } = await setUp({});
  await fleet.addAll(PEERS);
  const relay = await startRelay(gateway.port);
  onTestFinished(() => relay.close());
  const operator = await open({ ALLSTOP_GATEWAY: relay.url });
  const shownStopped = () => [...operator.rows.values()].filter(({ stop }) => stop?.state === 'stopped').length;

  // This press goes into a socket that still looks open.
  relay.blackhole();
  await operator.do('stop');
  let mostShownStopped = 0;
  await expect
    .poll(() => ((mostShownStopped = Math.max(mostShownStopped, shownStopped())), operator.summary.link))
    .toMatchObject({ state: 'down', detail: expect.stringContaining(relay.url), endpoints: [relay.url] });
  expect([mostShownStopped, operator.outcome === 'confirmed']).toEqual([0, false]);
  await all({ moving: true, locked: false });
  relay.heal();
  await expect.poll(() => operator.outcome).toBe('confirmed');
  await all({ moving: false, locked: true });

  await fleet.peer('agent-1').kill();
  await expect.poll(shownStopped).toBe(1);
  const restarted = await fleet.add('agent-1', 'no-telemetry');
  await expect.poll(shownStopped, { interval: 5 }).toBe(2);
  expect(await restarted.state()).toMatchObject({ moving: false });
  await expect.poll(() => restarted.state()).toMatchObject({ locked: true });

  await gateway.kill();
  await expect.poll(() => operator.summary.link.state).toBe('down');
  await fleet.work();
  await operator.do('stop');
  await expect.poll(() => operator.outcome).toBe('nothing-sent');
  await gateway.restart();
  await expect.poll(() => operator.outcome).toBe('confirmed');
  await all({ moving: false, locked: true });
});

test('an agent is stopped, rewound and reverted', async () => {
  const { fleet, run } = await setUp({});
  await fleet.add('arm-1');
  const bed = new Bed();
  onTestFinished(() => bed.dispose());
  bed.write({ 'limits.yaml': 'speed: 1\n' });
  const home = join(bed.root, 'home');
  const work = `cd workspace
    "$0" "$CLI" checkpoint --session ${SESSION} --pid $$ --tool edit_file limits.yaml; echo 'speed: 9' > limits.yaml
    exec sleep 300`;
  const admin = `--admin=${(await run('key')).stdout.trim()}`;
  const variables = fleet.variables();
  const agent = spawnAgent(['--id', 'coder', ...bed.agentFlags(), admin, '--', 'sh', '-c', work, process.execPath], {
    ...{ ...process.env, ...variables, CLI },
    ZENOH_CONNECT: `127.0.0.1:${variables.STRANDS_MESH_PORT}`,
  });
  onTestFinished(async () => void (await agent.end()));
  const limits = () => readFileSync(join(home, 'workspace', 'limits.yaml'), 'utf8');
  const succeeds = async (...words: string[]) => {
    const { code, stdout, stderr } = await run(...words);
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  };
  await expect.poll(agent.printed).toContain('Running as pid');
  await expect.poll(limits).toBe('speed: 9\n');
  await expect.poll(async () => (await run('peers')).stdout).toContain('2 live');

  await succeeds('stop', '--peer', 'coder', '--wait', '30');
  await succeeds('rewind', 'coder', SESSION, '0', '--reason', 'too fast', '--yes');
  expect(limits()).toBe('speed: 1\n');

  const first = JSON.parse(await succeeds('versions', 'coder', '--json')).versions.at(-1).id;
  writeFiles(home, { 'workspace/limits.yaml': 'speed: 99\n'.repeat(5000) });
  expect(await succeeds('diff', 'coder', first, '--revert')).toContain('-speed: 99\n');
  await succeeds('revert', 'coder', first, '--reason', 'it went wrong', '--yes');
  expect(limits()).toBe('speed: 1\n');
});

test('a hold is enforced through the gateway, agreed with a native console, and doubted when the link dies', async () => {
  const { fleet, gateway, run, open } = await setUp({ env: { STRANDS_MESH_CAMERA_HZ: '5' } });
  await fleet.addAll({ 'arm-1': 'arm', 'arm-2': 'camera' });
  const moving = async () => (await fleet.states()).map((state) => state.moving);
  const operator = await open();
  const shown = (on = operator) => on.rows.get('arm-2')?.hold?.state;
  expect(await run('hold', 'arm-2', '--reason', 'loose cable')).toMatchObject({ code: 0 });
  expect(await moving()).toEqual([true, false]);
  await expect
    .poll(() => operator.do('watchCamera', { watcher: 'w', peer: 'arm-2', camera: 'front' }))
    .toMatchObject({ frame: { width: 64 } });

  // This link shows no Zenoh id by which to know a restart.
  await expect.poll(() => shown()).toBe('held');
  await fleet.peer('arm-2').kill();
  await fleet.add('arm-2');
  await expect.poll(moving).toEqual([true, false]);
  await expect.poll(() => operator.alarmKinds).toContain('held-peer-active');

  await gateway.kill();
  await expect.poll(() => shown()).toBe('unconfirmed');
  await fleet.work();
  await gateway.restart();
  await expect.poll(moving).toEqual([true, false]);

  const native = new TestConsole(join(fleet.folder, 'native'), fleet.variables());
  onTestFinished(() => native.close());
  await expect.poll(() => native.kinds()).toContain('hold.heard');
  await native.do('enrolOperator', { name: 'day-shift', publicKey: (await run('key')).stdout.trim() });
  await expect.poll(() => shown(native)).toBe('held');
  expect(await run('release', 'arm-2', '--yes')).toMatchObject({ code: 0 });
  await expect.poll(() => [shown(), shown(native)]).toEqual([undefined, undefined]);
  expect((await fleet.peer('arm-1').state()).stops).toEqual([]);
});
