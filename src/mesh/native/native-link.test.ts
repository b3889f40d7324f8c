import { execFile } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Refusal } from '../../shared/refusal.ts';
import { ESTOP_KEY } from '../keys.ts';
import { MAX_PAYLOAD_BYTES } from '../link.ts';
import { TestAuthority } from '../test-certificates.ts';
import { Heard, settingsFrom, tempDir, vacantPort } from '../test-support.ts';
import { openLink } from '../open-link.ts';
import { zenohConfig } from '../zenoh-config.ts';
import { NativeLink } from './native-link.ts';
import { Session } from './session.ts';

const PLAIN = { STRANDS_MESH_LOCAL_DEV: '1' };
const STATE_KEY = 'strands/arm-1/state';
const SUBSCRIPTIONS = [
  { key: ESTOP_KEY, delivery: 'lossless' },
  { key: STATE_KEY, delivery: 'latest' },
];
const configOf = (env) => zenohConfig(settingsFrom(env));

function open(env, { heard = new Heard(), ...options } = {}) {
  const link = new NativeLink({ config: configOf(env), subscriptions: SUBSCRIPTIONS, ...options }, heard);
  onTestFinished(() => link.close());
  return { link, heard };
}

/** Repeats the put until it is heard, since a subscription takes a moment to reach the sender. */
async function deliver(from, to, text, key = ESTOP_KEY) {
  await expect
    .poll(() => {
      from.link.put(key, text);
      to.link.poll();
      return to.heard.find(text);
    })
    .toBeDefined();
  return to.heard.find(text);
}

async function pair(options = {}, env = PLAIN, dialEnv = env) {
  const address = `127.0.0.1:${await vacantPort()}`;
  const listener = open({ ...env, ZENOH_LISTEN: address }, options);
  const dialler = open({ ...dialEnv, ZENOH_CONNECT: address });
  return { listener, dialler, address };
}

test("a sample arrives whole, stamped with its sender's id, and not at its sender", async () => {
  const { listener, dialler } = await pair();
  const sample = await deliver(dialler, listener, 'é\0🛑');
  expect(sample).toMatchObject({ key: ESTOP_KEY, wireId: dialler.link.wireId });
  expect(sample.wireId).toMatch(/^[1-9a-f][0-9a-f]{0,31}$/);
  expect((await deliver(listener, dialler, '', STATE_KEY)).wireId).toBe(listener.link.wireId);
  expect(dialler.heard.find('é\0🛑')).toBeUndefined();
});

test('a busy link, which has Zenoh remember its routes, still hears each sample once and under its own key', async () => {
  const subscriptions = [{ key: 'strands/*/presence', delivery: 'lossless' }];
  const { listener, dialler } = await pair({ subscriptions });
  await deliver(dialler, listener, 'ready', 'strands/first/presence');
  const declare = vi.spyOn(Session.prototype, 'declare');
  onTestFinished(() => declare.mockRestore());
  const keys = Array.from({ length: 300 }, (_, index) => `strands/arm-${index}/presence`);
  let round = 0;
  const sendRound = async () => {
    const text = `round ${++round}`;
    for (const key of keys) dialler.link.put(key, text, 'bulk');
    const heard = () => listener.heard.samples.filter(({ payload }) => String(payload) === text);
    await expect.poll(() => heard().map(({ key }) => key), { interval: 1 }).toEqual(keys);
  };
  while (declare.mock.settledResults.filter(({ type }) => type === 'fulfilled').length < 50) await sendRound();
  await sendRound();
  const declared = declare.mock.calls.flat();
  expect(keys.filter((key) => declared.includes(key)).toSorted()).toEqual(declared.toSorted());
});

test.each([STATE_KEY, ESTOP_KEY])('a backlog on %s does not bring a link that has gone back up', async (key) => {
  const address = `127.0.0.1:${await vacantPort()}`;
  const listener = open({ ...PLAIN, ZENOH_LISTEN: address });
  const heard = new Heard();
  const dialler = open({ ...PLAIN, ZENOH_CONNECT: address }, { heard });
  await deliver(listener, dialler, 'ready', key);
  // Long enough for the dialler to have listed its neighbour.
  await sleep(600);
  const whileDown = [];
  heard.onSample = () => {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    if (heard.connectivity.includes(false)) whileDown.push(key);
  };
  for (let sent = 0; sent < 1500; sent++) listener.link.put(key, 'last words', 'bulk');
  await listener.link.close();
  await expect.poll(() => heard.connectivity.at(-1)).toBe(false);
  await sleep(300);
  expect({ whileDown, since: heard.connectivity.slice(heard.connectivity.indexOf(false)) }).toEqual({
    whileDown: [],
    since: [false],
  });
});

test('an id is written as Zenoh writes it, without leading zeros', async () => {
  const config = { ...configOf({ ...PLAIN, ZENOH_LISTEN: '127.0.0.1:0' }), id: 'a0b00c' };
  expect(open(PLAIN, { config }).link.wireId).toBe('a0b00c');
});

test('the link comes up when its listener appears, goes down with it, and returns with its subscriptions', async () => {
  const address = `127.0.0.1:${await vacantPort()}`;
  const dialler = open({ ...PLAIN, ZENOH_CONNECT: address });
  expect(dialler.link.up).toBe(false);
  for (const text of ['first', 'second']) {
    const listener = open({ ...PLAIN, ZENOH_LISTEN: address });
    await deliver(listener, dialler, text);
    await deliver(dialler, listener, text);
    expect(dialler.link.up).toBe(true);
    await listener.link.close();
    await expect.poll(() => dialler.link.up).toBe(false);
    expect(dialler.heard.connectivity.at(-1)).toBe(false);
  }
});

test('a failed start gives back its ports, and does not pile up threads or files', async () => {
  const { address: taken } = await pair();
  const port = await vacantPort();
  const env = { ...PLAIN, ZENOH_LISTEN: `127.0.0.1:${port}` };
  const held = () => ['task', 'fd'].flatMap((kind) => (existsSync('/proc') ? readdirSync(`/proc/self/${kind}`) : []));
  const failBothWays = async () => {
    expect(() => open({ ...env, ZENOH_LISTEN: `127.0.0.1:${port},${taken}` })).toThrow(/already in use/);
    await expect.poll(() => vacantPort(port)).toBe(port);
    expect(() => open(env, { subscriptions: [{ key: 'a//b', delivery: 'lossless' }] })).toThrow('not a Zenoh key');
    await expect.poll(() => vacantPort(port)).toBe(port);
  };
  await failBothWays();
  const before = held().length;
  for (let attempt = 0; attempt < 15; attempt++) await failBothWays();
  await expect.poll(() => held().length).toBeLessThan(before + 8);
});

test('settings that Zenoh refuses are a refusal', () => {
  expect(() => open(PLAIN, { config: { mode: 'neither' } })).toThrow(Refusal);
});

test.each([
  { rules: [{ permision: 'allow' }] },
  {
    rules: [{ id: 'all', permission: 'allow', messages: ['put'], key_exprs: ['**'] }],
    subjects: [{ id: 'fleet' }],
    policies: [{ rules: ['all'], subjects: ['absent'] }],
  },
])('access rules that Zenoh refuses are named as the cause: %j', (rules) => {
  const acl = { enabled: true, default_permission: 'deny', ...rules };
  const settings = { ...settingsFrom({ ...PLAIN, ZENOH_LISTEN: '127.0.0.1:0' }), acl };
  expect(() => void openLink(settings, [], new Heard()).close()).toThrow('The access rules file');
});

test('when the port to listen on is held, the link joins whoever holds it', async () => {
  const env = { ...PLAIN, ZENOH_LISTEN: `127.0.0.1:${await vacantPort()}` };
  const holder = open(env);
  const link = openLink(settingsFrom(env), [], new Heard());
  onTestFinished(() => link.close());
  expect((await deliver({ link }, holder, 'hello')).wireId).toBe(link.wireId);
});

test('an oversized payload is reported unread, and the link carries on', async () => {
  const { listener, dialler } = await pair();
  await deliver(dialler, listener, 'x'.repeat(MAX_PAYLOAD_BYTES));
  await expect
    .poll(() => {
      dialler.link.put(ESTOP_KEY, 'x'.repeat(MAX_PAYLOAD_BYTES + 1));
      return listener.heard.samples.some(({ payload }) => payload === null);
    })
    .toBe(true);
  await deliver(dialler, listener, 'after');
});

test('a watch has its own size limit and its own handler, and ends when told to', async () => {
  const { listener, dialler } = await pair();
  const watched = new Heard();
  const end = listener.link.watch('camera/*', MAX_PAYLOAD_BYTES + 1, (sample) => watched.onSample(sample));
  await deliver(dialler, { ...listener, heard: watched }, 'x'.repeat(MAX_PAYLOAD_BYTES + 1), 'camera/front');
  end();
  end();
  const count = watched.samples.length;
  dialler.link.put('camera/front', 'late');
  await deliver(dialler, listener, 'after', STATE_KEY);
  expect(watched.samples).toHaveLength(count);
  expect(listener.heard.samples.every(({ key }) => key === STATE_KEY)).toBe(true);
});

test('telemetry that nobody reads does not stall a stop', async () => {
  const { listener, dialler } = await pair({ polled: true });
  await deliver(dialler, listener, 'ready');
  for (let count = 0; count < 20_000; count++) dialler.link.put(STATE_KEY, '{}');
  await deliver(dialler, listener, 'stop');
  expect(listener.heard.samples.some(({ key }) => key === STATE_KEY)).toBe(false);
});

test('a handler that throws is reported as a fault, and the next sample still comes', async () => {
  const bug = new Error('a bug');
  const heard = new Heard();
  heard.onSample = (sample) => {
    heard.samples.push(sample);
    throw bug;
  };
  const { listener, dialler } = await pair({ heard });
  await deliver(dialler, listener, 'one');
  await deliver(dialler, listener, 'two');
  expect(heard.faults).toEqual(heard.samples.map(() => bug));
});

test('closing twice, and putting afterwards, are harmless, and the port is free', async () => {
  const { listener, dialler, address } = await pair();
  await deliver(dialler, listener, 'ready');
  await Promise.all([listener.link.close(), listener.link.close()]);
  listener.link.put(ESTOP_KEY, 'late');
  const port = Number(address.split(':')[1]);
  await expect.poll(() => vacantPort(port)).toBe(port);
});

test.each([
  ['exits while idle', 0, 'process.exit(0)'],
  ['closes while idle', 0, 'await Promise.all([reader.close(), writer.close()])'],
  ['exits with its inbox full', 40_000, 'process.exit(0)'],
  ['closes with its inbox full', 40_000, 'await Promise.all([reader.close(), writer.close()])'],
])('a process that %s ends', async (_name, flood, ending) => {
  const address = `127.0.0.1:${await vacantPort()}`;
  const [listen, connect] = ['ZENOH_LISTEN', 'ZENOH_CONNECT'].map((name) =>
    JSON.stringify(configOf({ ...PLAIN, [name]: address })),
  );
  const script = `
    import { setTimeout as sleep } from 'node:timers/promises';
    import { NativeLink } from '${new URL('./native-link.ts', import.meta.url)}';
    let heard = false;
    const events = { onSample: () => (heard = true), onConnectivity() {}, onFault: console.log };
    const reader = new NativeLink({ config: ${listen}, subscriptions: [{ key: 'k', delivery: 'lossless' }] }, events);
    const writer = new NativeLink({ config: ${connect}, subscriptions: [], polled: true }, events);
    while (!heard) await sleep(20, writer.put('k', ''));
    await sleep(100);
    for (let count = 0; count < ${flood}; count++) writer.put('k', '');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);
    console.log('ending');
    ${ending};`;
  const options = { timeout: 30_000, killSignal: 'SIGKILL' };
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], options);
  expect(stdout).toBe('ending\n');
});

test("mutual TLS admits the fleet's certificate and not another CA's", async () => {
  const fleet = new TestAuthority(tempDir());
  const { listener, dialler, address } = await pair(
    {},
    fleet.issue('hub'),
    fleet.issue('console', { algorithm: 'rsa' }),
  );
  const foreign = { ...new TestAuthority(tempDir()).issue('stranger'), STRANDS_MESH_TLS_CA: fleet.ca };
  const stranger = open({ ...foreign, ZENOH_CONNECT: address });
  for (let round = 0; round < 10; round++) {
    stranger.link.put(ESTOP_KEY, 'stranger');
    await deliver(dialler, listener, `round ${round}`);
  }
  expect(listener.heard.find('stranger')).toBeUndefined();
  expect(stranger.heard.connectivity).toEqual([]);
});

test("an address that was given must be in its listener's certificate", async () => {
  const fleet = new TestAuthority(tempDir());
  const { listener, dialler, address } = await pair(
    {},
    fleet.issue('hub', { hosts: 'IP:127.0.0.1' }),
    fleet.issue('a'),
  );
  const misled = open({ ...fleet.issue('b'), ZENOH_CONNECT: address.replace('127.0.0.1', 'localhost') });
  for (let round = 0; round < 10; round++) {
    misled.link.put(ESTOP_KEY, 'misled');
    await deliver(dialler, listener, `round ${round}`);
  }
  expect(listener.heard.find('misled')).toBeUndefined();
  expect(misled.heard.connectivity).toEqual([]);
});
