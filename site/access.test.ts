/** A site as `allstop site init` writes it, with the real zenohd, real strands-robots peers and a real agent. */
import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { RealFleet, RealPeer, type StubKind } from '../interop/fleet.ts';
import { isAlive } from '../src/agent/runs/processes.ts';
import { recordFileIn, type RunRecord } from '../src/agent/runs/record.ts';
import { scratch } from '../src/agent/test-support.ts';
import { spawnAgent } from '../src/cli/agent/test-desk.ts';
import { openKeyStore } from '../src/main/keys/open-key-store.ts';
import { storedSigner } from '../src/main/operator/stored-keys.ts';
import { HOLDS_KEY, makeHold, makeRelease } from '../src/mesh/holds/wire.ts';
import { NativeLink } from '../src/mesh/native/native-link.ts';
import { TestAuthority } from '../src/mesh/test-certificates.ts';
import { Heard, settingsFrom, tempDir, vacantPort } from '../src/mesh/test-support.ts';
import { zenohConfig } from '../src/mesh/zenoh-config.ts';
import { allstop, TestConsole } from '../test-support/console.ts';
import { Router } from './router.ts';

function openConsole(dataDir: string, env: Record<string, string>): TestConsole {
  const opened = new TestConsole(dataDir, env);
  onTestFinished(() => opened.close());
  return opened;
}

describe('a generated site', () => {
  const root = mkdtempSync(join(tmpdir(), 'allstop-site-'));
  const [dataDir, site] = [join(root, 'data'), join(root, 'the site')];
  const folderOf = (name: string) => join(site, 'members', name);
  const routers: Router[] = [];
  const endpoints: string[] = [];

  function variablesOf(name: string): Record<string, string> {
    const script = ['--norc', '-c', '. "$1/mesh.env" && env', 'bash', folderOf(name)];
    const lines = execFileSync('bash', script, { env: { PATH: process.env.PATH }, encoding: 'utf8' }).split('\n');
    const ours = lines.filter((line) => /^(STRANDS|ZENOH|ALLSTOP)_/.test(line));
    return Object.fromEntries(ours.map((line) => line.split(/=(.*)/, 2) as [string, string]));
  }

  function startRobot(name: string, kind: StubKind = 'arm'): RealPeer {
    const own = { STRANDS_MESH_AUDIT_DIR: tempDir(), ...(kind === 'camera' && { STRANDS_MESH_CAMERA_HZ: '5' }) };
    const robot = new RealPeer(name, kind, '0.5.3', { ...variablesOf(name), ...own });
    onTestFinished(() => robot.kill());
    return robot;
  }

  /** Returns the first process of its run. */
  async function startAgent() {
    const agentDir = scratch();
    const admin = `--admin=${variablesOf('planner').STRANDS_MESH_RESUME_PUBLIC_KEY}`;
    const where = ['--id', 'planner', '--home', scratch(), '--data-dir', agentDir, '--sessions', scratch()];
    const agent = spawnAgent([...where, admin, '--', 'sleep', '300'], { ...process.env, ...variablesOf('planner') });
    onTestFinished(async () => void (await agent.end()));
    await expect.poll(agent.printed).toContain('Running as pid');
    return (recordFileIn(join(agentDir, 'agents/planner')).read() as RunRecord).leader;
  }

  /** A member's certificate with no rules of its own, so that only the other end's are at work. */
  function joinAs(name: string, changes: Record<string, string> = {}, asClient = true) {
    const settings = settingsFrom({ ...variablesOf(name), STRANDS_MESH_ACL_FILE: '', ALLSTOP_ROUTERS: '', ...changes });
    const client = { mode: 'client', listen: { endpoints: [] } };
    const config = { ...zenohConfig(settings), ...(asClient && client) };
    const heard = new Heard();
    const subscriptions = ['strands/**', 'allstop/**'].map((key) => ({ key, delivery: 'lossless' as const }));
    const link = new NativeLink({ config, subscriptions, polled: true }, heard);
    const timer = setInterval(() => link.poll(), 5);
    onTestFinished(() => {
      clearInterval(timer);
      return link.close();
    });
    return { name, link, heard };
  }

  /** Which of `keys` get through. A link keeps its order, so all that will have once the open key has. */
  async function passing(from: ReturnType<typeof joinAs>, to: ReturnType<typeof joinAs>, keys: string[]) {
    const arrives = async (text: string) => {
      const sent = () => (from.link.put(`strands/${from.name}/presence`, text), to.heard.find(text));
      await expect.poll(sent).toBeDefined();
    };
    const mark = `${from.name} to ${to.name}`;
    await arrives(`${mark} begins`);
    for (const key of keys) from.link.put(key, `${mark} ${key}`);
    await arrives(`${mark} ends`);
    return keys.filter((key) => to.heard.find(`${mark} ${key}`));
  }

  beforeAll(async () => {
    while (new Set(endpoints).size < 2) endpoints[endpoints.length > 0 ? 1 : 0] = `127.0.0.1:${await vacantPort()}`;
    const made = await allstop(dataDir, {}, [
      ...['site', 'init', site, '--router', ...endpoints, '--robot', 'arm-1=127.0.0.1', 'arm-2', 'arm-3'],
      ...['--agent', 'planner@router-2', '--dispatcher', 'foreman', '--console', 'desk', 'spare', 'lost'],
    ]);
    expect(made).toMatchObject({ code: 0, stderr: '' });
    cpSync(dataDir, join(root, 'shift'), { recursive: true });
    for (const [index, endpoint] of endpoints.entries()) {
      const folder = folderOf(`router-${index + 1}`);
      routers.push(await Router.start({ folder, config: 'zenohd.json5', listen: `tls/${endpoint}` }));
    }
  });

  afterAll(async () => {
    await Promise.all(routers.map((router) => router.kill()));
    rmSync(root, { recursive: true, force: true });
  });

  test('robots and an agent are heard, stopped and resumed, and a robot can stop the rest', async () => {
    const robots = ['arm-1', 'arm-2', 'arm-3'].map((name) => startRobot(name));
    const leader = await startAgent();
    const states = () => Promise.all(robots.map((robot) => robot.state()));
    const truth = async () => (await states()).map(({ moving, locked }) => ({ moving, locked }));
    const all = (moving: boolean, locked: boolean) => robots.map(() => ({ moving, locked }));
    expect(await truth()).toEqual(all(true, false));

    const desk = openConsole(dataDir, variablesOf('desk'));
    await expect.poll(() => desk.summary.peers.live).toBe(4);
    const versions = () => allstop(dataDir, variablesOf('desk'), ['versions', 'planner']);
    await expect.poll(versions).toMatchObject({ code: 0 });
    await desk.do('stop');
    await expect.poll(() => desk.outcome).toBe('confirmed');
    expect([await truth(), isAlive(leader)]).toEqual([all(false, true), false]);
    await desk.do('resume', { reason: 'all clear' });
    await expect.poll(truth).toEqual(all(false, false));
    await expect.poll(() => desk.summary.peers.locked).toBe(0);

    // Only arm-1's certificate has an address, so arm-3's stop can reach arm-2 by way of the console alone.
    await expect.poll(async () => (await robots[2]!.state()).peers).toContain('arm-1');
    expect((await robots[2]!.state()).peers).not.toContain('arm-2');
    await Promise.all(robots.slice(0, 2).map((robot) => robot.call('work')));
    await robots[2]!.call('emergency_stop');
    await expect.poll(truth).toEqual(all(false, true));
  });

  test('holds, cameras, approvals and drills work, and a robot can neither place a hold nor lift one', async () => {
    const robot = startRobot('arm-1', 'camera');
    const leader = await startAgent();
    expect(await robot.state()).toMatchObject({ moving: true });
    const signer = await storedSigner(openKeyStore(dataDir, { ALLSTOP_KEY_STORE: 'file' }));
    const desk = openConsole(join(root, 'shift'), variablesOf('desk'));
    const spare = openConsole(tempDir(), variablesOf('spare'));
    await expect.poll(() => [desk, spare].map(({ summary }) => summary.peers.live)).toEqual([2, 2]);
    for (const opened of [desk, spare]) await expect.poll(() => opened.kinds()).toContain('peer.joined');
    await spare.do('enrolOperator', { name: 'day-shift', publicKey: signer.publicKey });
    await desk.do('enrolOperator', { name: 'supervisor', publicKey: (await spare.do('settings')).operatorPublicKey! });
    await expect
      .poll(() => desk.do('watchCamera', { watcher: 'w', peer: 'arm-1', camera: 'front' }))
      .toMatchObject({ frame: { width: 64 } });

    for (const id of ['arm-1', 'planner']) await desk.do('changeRoster', { id, groups: ['Cell A'] });
    const { id } = await desk.do('placeHold', { target: { kind: 'group', name: 'Cell A' }, reason: 'guard open' });
    await expect
      .poll(() => ['arm-1', 'planner'].map((peer) => spare.rows.get(peer)?.hold))
      .toMatchObject(['console', 'agent'].map((enforcedBy) => ({ state: 'held', enforcedBy })));
    expect([(await robot.state()).moving, isAlive(leader)]).toEqual([false, false]);

    // Even a release with a good signature, so that the rules alone are what keeps it out.
    const release = { type: 'release', release: makeRelease(id, 'day-shift', '', signer) };
    const hold = { type: 'hold', hold: makeHold({ kind: 'peer', name: 'arm-1' }, 'x', 'forged', null), peers: [] };
    const [asRobot, bystander] = [joinAs('arm-2'), joinAs('desk')];
    await expect
      .poll(() => (asRobot.link.put('strands/arm-2/imu', 'linked'), bystander.heard.find('linked')))
      .toBeDefined();
    for (const entry of [release, hold])
      asRobot.link.put(HOLDS_KEY, JSON.stringify({ ...entry, from: 'desk', role: 'console' }));

    for (const name of ['day-shift', 'night-shift'])
      await desk.do('addOperator', { name, passphrase: `passphrase of ${name}` });
    await desk.do('setShiftPolicy', { twoOperators: true });
    const request = await desk.do('requestApproval', { purpose: 'drill', reason: 'Drill', shown: [] });
    await expect.poll(() => spare.summary.shift?.toApprove).toMatchObject([{ id: request.id }]);
    await spare.do('approveRequest', { id: request.id });
    await expect.poll(() => desk.summary.shift?.request?.approvedBy).toBe('supervisor');
    const accepted = (await desk.do('checkDrill')).doubts.map((doubt) => doubt.id);
    expect(await desk.do('runDrill', { accepted, warningS: 3 })).toMatchObject({ outcome: 'passed' });
    expect((await robot.changes()).map(({ locked }) => locked)).toEqual([false, false, true, false]);
    expect(await spare.kinds()).toContain('drill.started');

    for (const opened of [desk, spare]) expect((await opened.do('listRoster')).holds).toMatchObject([{ id }]);
    const start = () => desk.do('startRun', { peer: 'planner', args: { reason: 'go' } });
    expect(await start()).toMatchObject({ ok: false, code: 'held' });
    await desk.do('releaseHold', { id });
    await expect.poll(start, { interval: 1000 }).toMatchObject({ ok: true });
    await expect.poll(() => spare.summary.shift?.holds).toBeNull();
  });

  const OWN = (name: string) => [
    `strands/${name}/state`,
    `strands/${name}__left/state`,
    `strands/x/response/${name}/1`,
  ];
  const OTHERS = [
    'strands/arm-2/state',
    'strands/arm-10/state',
    'strands/arm-2/safety/event',
    'strands/x/response/arm-2/1',
  ];
  const [STOP, RESUME, ALL, ONE] = [
    'strands/safety/estop',
    'strands/safety/resume',
    'strands/broadcast',
    'strands/arm-2/cmd',
  ];
  const [WITNESS, RECORD] = ['allstop/consoles/witness', 'allstop/consoles/resume-record'];
  const [STATUS, REQUEST, REPLY] = ['status/planner', 'request/planner', 'reply/1'].map(
    (key) => `allstop/agents/${key}`,
  ) as [string, string, string];
  const SHIFT = ['approval', 'drill', 'trust'].map((topic) => `allstop/consoles/${topic}`);
  const SHARED = [STOP, RESUME, ALL, ONE, WITNESS, HOLDS_KEY, RECORD, ...SHIFT, STATUS, REQUEST, REPLY];

  test.for([
    ['arm-1', [STOP, ALL, 'strands/arm-1/input/leader']],
    ['planner', [STOP, WITNESS, HOLDS_KEY, STATUS, REPLY]],
    ['foreman', [STOP, ALL, ONE, WITNESS, HOLDS_KEY, REPLY]],
    ['spare', [STOP, RESUME, ALL, ONE, WITNESS, HOLDS_KEY, RECORD, ...SHIFT, REQUEST]],
  ] as const)('through both routers, %s sends its own part and no more', async ([name, allowed]) => {
    const from = joinAs(name, { ZENOH_CONNECT: endpoints[0]! });
    const to = joinAs('desk', { ZENOH_CONNECT: endpoints[1]! });
    const keys = [...OWN(name), ...OTHERS, ...SHARED, `strands/${name}/input/leader`];
    await passing(from, to, []);
    // The two subscriptions travel apart, and the second may still be on its way.
    const open = name === 'arm-1' ? STOP : WITNESS;
    await expect.poll(() => (from.link.put(open, 'open'), to.heard.find('open'))).toBeDefined();
    to.heard.samples.length = 0;
    expect(await passing(from, to, keys)).toEqual([...OWN(name), ...allowed]);
  });

  test('a robot hears neither the commands to another nor what consoles tell agents', async () => {
    const keys = [STOP, RESUME, ALL, 'strands/arm-1/cmd', ONE, RECORD, HOLDS_KEY, REQUEST, 'strands/desk/state'];
    expect(await passing(joinAs('desk'), joinAs('arm-1'), keys)).toEqual(keys.slice(0, 4));
  });

  test("on a direct link, a robot's own rules keep another from commanding or resuming it", async () => {
    const address = `127.0.0.1:${await vacantPort()}`;
    const rules = variablesOf('arm-1').STRANDS_MESH_ACL_FILE!;
    const to = joinAs('arm-1', { ZENOH_CONNECT: '', ZENOH_LISTEN: address, STRANDS_MESH_ACL_FILE: rules }, false);
    const keys = [STOP, ALL, 'strands/arm-1/cmd', RESUME, 'strands/arm-2/input/leader'];
    expect(await passing(joinAs('arm-2', { ZENOH_CONNECT: address }, false), to, keys)).toEqual([STOP, ALL, keys[4]]);
    expect(await passing(joinAs('planner', { ZENOH_CONNECT: address }, false), to, keys)).toEqual([STOP]);
  });

  test("on a direct link, an agent's own rules keep a robot from holding or releasing it", async () => {
    const address = `127.0.0.1:${await vacantPort()}`;
    const rules = variablesOf('planner').STRANDS_MESH_ACL_FILE!;
    const to = joinAs('planner', { ZENOH_CONNECT: address, STRANDS_MESH_ACL_FILE: rules }, false);
    const from = joinAs('arm-1', { ZENOH_CONNECT: '', ZENOH_LISTEN: address }, false);
    expect(await passing(from, to, [STOP, HOLDS_KEY])).toEqual([STOP]);
  });

  test('once the routers restart, added and renewed members work and a removed one is told why it does not', async () => {
    const lost = { ...variablesOf('lost'), STRANDS_MESH_ACL_FILE: variablesOf('desk').STRANDS_MESH_ACL_FILE! };
    for (const words of [
      ['add', site, '--robot', 'arm-4'],
      ['renew', site],
      ['remove', site, 'lost'],
    ])
      expect(await allstop(dataDir, {}, ['site', ...words])).toMatchObject({ code: 0 });
    for (const router of routers) await router.restart();
    const robot = startRobot('arm-4');
    const [shutOut, spare] = [openConsole(tempDir(), lost), openConsole(tempDir(), variablesOf('spare'))];
    await expect.poll(() => spare.summary.peers.live).toBe(1);
    await shutOut.do('stop');
    await expect.poll(() => shutOut.outcome).toMatch(/unconfirmed|nothing-sent/);
    await expect
      .poll(() => shutOut.summary.link.detail)
      .toContain('named "lost", which the access rules here do not list');
    expect(await robot.state()).toMatchObject({ moving: true, locked: false });
    await spare.do('stop');
    await expect.poll(() => robot.state()).toMatchObject({ moving: false, locked: true });
  });
});

test("certificates near their end, ours and the router's, raise an alarm and fail doctor", async () => {
  const authority = new TestAuthority(tempDir());
  const listen = `tls/127.0.0.1:${await vacantPort()}`;
  const router = await Router.start({ folder: tempDir(), tls: authority.issue('router', { days: [-300, 5] }), listen });
  onTestFinished(() => router.kill());
  const env = { ...authority.issue('desk', { days: [-300, 20] }), ZENOH_CONNECT: listen, ALLSTOP_ROUTERS: '1' };
  const both = new RegExp(`Our own certificate expires on .* UTC\\. The certificate of ${listen} expires on`);
  const desk = openConsole(tempDir(), env);
  expect(await allstop(tempDir(), env, ['doctor'])).toMatchObject({ code: 1, stdout: expect.stringMatching(both) });
  await expect
    .poll(() => JSON.stringify(desk.alarms.filter(({ kind }) => kind === 'certificate-expiring')))
    .toMatch(both);
});

test("with the grants of upstream's sample ACL, the console tells locked from unlocked", async () => {
  const fleet = await RealFleet.create({ tls: true });
  onTestFinished(() => fleet.close());
  // Robots may publish no safety event, and operators no presence.
  const published = {
    robots: 'presence state/** health pose imu odom lidar/** hand/** camera/** response/**',
    operators: 'cmd broadcast safety/**',
  };
  const rule = (id: string, message: string, flows: string[], keys: string[]) => ({
    id,
    messages: [message],
    flows,
    permission: 'allow',
    key_exprs: keys,
  });
  const rules = [
    ...Object.entries(published).map(([id, topics]) =>
      rule(
        id,
        'put',
        ['ingress'],
        topics.split(' ').map((topic) => `**/${topic}`),
      ),
    ),
    rule('subscribe', 'declare_subscriber', ['ingress', 'egress'], ['**']),
    rule('deliver', 'put', ['egress'], ['**']),
  ];
  const subjects = [
    { id: 'robots', cert_common_names: ['arm-1', 'arm-2'] },
    { id: 'operators', cert_common_names: ['console'] },
  ];
  const policies = subjects.map(({ id }) => ({ subjects: [id], rules: [id, 'subscribe', 'deliver'] }));
  const acl = join(fleet.folder, 'acl.json5');
  writeFileSync(acl, JSON.stringify({ enabled: true, default_permission: 'deny', rules, subjects, policies }));
  const dataDir = tempDir();
  const key = (await allstop(dataDir, {}, ['key'])).stdout.trim();
  fleet.options.env = { STRANDS_MESH_ACL_FILE: acl };
  await fleet.add('arm-1', 'arm', { env: { STRANDS_MESH_RESUME_PUBLIC_KEY: key } });
  await fleet.add('arm-2');
  const desk = openConsole(dataDir, { ...fleet.variables(), STRANDS_MESH_ACL_FILE: acl });
  const shown = () => ['arm-1', 'arm-2'].map((id) => desk.rows.get(id)?.lockout);
  await expect.poll(shown).toEqual(['unlocked', 'unlocked']);
  await desk.do('stop');
  await expect.poll(() => desk.outcome).toBe('confirmed');
  await expect.poll(shown).toEqual(['locked', 'locked']);

  // arm-2 trusts no key, so it stays locked.
  await desk.do('resume', { reason: 'all clear' });
  await expect.poll(shown).toEqual(['unlocked', 'locked']);
  expect((await fleet.states()).map(({ locked }) => locked)).toEqual([false, true]);
  expect(await desk.kinds()).not.toContain('safety.event');
});
