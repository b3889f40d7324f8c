/** What everything above `Link` relies on, asked of both links. At the far end is a native Zenoh peer. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ESTOP_KEY } from '../src/mesh/keys.ts';
import { MAX_PAYLOAD_BYTES, type Link, type Subscription } from '../src/mesh/link.ts';
import { NativeLink } from '../src/mesh/native/native-link.ts';
import { openLink } from '../src/mesh/open-link.ts';
import { Heard, settingsFrom, vacantPort } from '../src/mesh/test-support.ts';
import { zenohConfig } from '../src/mesh/zenoh-config.ts';
import { Gateway, startRelay } from './gateway.ts';

const MESH = { STRANDS_MESH_LOCAL_DEV: '1', STRANDS_MESH_NAMESPACE: 'plant/cell-1' };
const STATE_KEY = 'strands/arm-1/state';
const SUBSCRIPTIONS: Subscription[] = [
  { key: ESTOP_KEY, delivery: 'lossless' },
  { key: 'strands/*/state', delivery: 'latest' },
];

interface End {
  link: Link;
  heard: Heard;
}

function open(settings: Parameters<typeof openLink>[0], heard = new Heard()): End {
  const link = openLink(settings, SUBSCRIPTIONS, heard);
  onTestFinished(() => link.close());
  return { link, heard };
}

/** Repeats the put until it is heard, since a subscription takes a moment to reach the sender. */
async function deliver(from: Pick<End, 'link'>, to: Pick<End, 'heard'>, text: string, key = ESTOP_KEY) {
  await expect.poll(() => (from.link.put(key, text), to.heard.find(text))).toBeDefined();
  return to.heard.find(text)!;
}

/** Below the ports that the system hands out, so that nothing takes it while the far end is away. */
function quietPort(): Promise<number> {
  return vacantPort(20_000 + Math.floor(Math.random() * 10_000)).catch(quietPort);
}

async function setUp(kind: string) {
  const port = await quietPort();
  const direct = settingsFrom({ ...MESH, ZENOH_CONNECT: `127.0.0.1:${port}` });
  const gateway = kind === 'gateway' ? await Gateway.start(port) : null;
  onTestFinished(() => gateway?.kill());
  const settings = { ...direct, gateway: gateway ? [gateway.url] : [] };
  const openFar = () => open(settingsFrom({ ...MESH, ZENOH_LISTEN: `127.0.0.1:${port}` }));
  return { direct, settings, openFar, gateway: gateway! };
}

async function joined(kind: string, heard?: Heard) {
  const site = await setUp(kind);
  const [far, near] = [site.openFar(), open(site.settings, heard)];
  await deliver(far, near, 'ready');
  await deliver(near, far, 'ready too');
  return { ...site, far, near };
}

const textsOf = ({ heard }: End, start: string) =>
  heard.samples.map(({ payload }) => String(payload)).filter((text) => text.startsWith(start));

describe.each(['native', 'gateway'])('the %s link', (kind) => {
  test('carries a sample whole each way, and not back to its sender', async () => {
    const { near, far } = await joined(kind);
    const hidden = kind === 'gateway';
    expect(near.link.wireId === undefined).toBe(hidden);
    expect(await deliver(near, far, 'é\0🛑')).toMatchObject({ key: ESTOP_KEY, wireId: near.link.wireId ?? null });
    const wireId = hidden ? undefined : far.link.wireId;
    expect(await deliver(far, near, '', STATE_KEY)).toEqual({ key: STATE_KEY, payload: Buffer.alloc(0), wireId });
    await deliver(far, near, 'last');
    expect(near.heard.find('é\0🛑')).toBeUndefined();
    expect(near.heard.faults).toEqual([]);
  });

  test('hears another link of its own kind', async () => {
    const { near, settings } = await joined(kind);
    await deliver(open(settings), near, 'from next door');
  });

  test('hears its own namespace alone, and a wildcard over it as the peers do', async () => {
    const { near, far, direct } = await joined(kind);
    const config = { ...zenohConfig(direct), namespace: undefined };
    const link = new NativeLink({ config, subscriptions: [], polled: true }, new Heard());
    onTestFinished(() => link.close());
    for (const namespace of ['plant/cell-1', 'plant/*']) {
      link.put(`plant/cell-2/${ESTOP_KEY}`, 'next cell');
      for (const end of [near, far])
        expect((await deliver({ link }, end, namespace, `${namespace}/${ESTOP_KEY}`)).key).toBe(ESTOP_KEY);
    }
    expect(near.heard.find('next cell')).toBeUndefined();
  });

  test('keeps the order of each lane, and sends what was put just before it closed', async () => {
    const { near, far } = await joined(kind);
    const numbered = (lane: string) => Array.from({ length: 8 }, (_, index) => `${lane} ${index}`);
    for (const lane of ['bulk', 'urgent'] as const)
      for (const text of numbered(lane)) near.link.put(ESTOP_KEY, text, lane);
    await Promise.all([near.link.close(), near.link.close()]);
    near.link.put(ESTOP_KEY, 'late');
    expect(near.link.up).toBe(false);
    for (const lane of ['bulk', 'urgent']) await expect.poll(() => textsOf(far, lane)).toEqual(numbered(lane));
  });

  test('is up only while the mesh is there, returns subscribed, and sends nothing that was put meanwhile', async () => {
    const { settings, openFar } = await setUp(kind);
    const near = open(settings);
    const watched = new Heard();
    near.link.watch('camera', 100, (sample) => watched.onSample(sample));
    for (const text of ['first', 'second']) {
      if (kind === 'gateway') await expect.poll(() => near.link.problem).toContain('connected to no Zenoh router');
      expect(near.link.up).toBe(false);
      near.link.put(ESTOP_KEY, 'while down');
      const far = openFar();
      await deliver(far, near, text);
      await deliver(far, near, `${text} state`, STATE_KEY);
      await deliver(far, { heard: watched }, text, 'camera');
      await deliver(near, far, text);
      expect([near.link.up, far.heard.find('while down')]).toEqual([true, undefined]);
      await far.link.close();
      await expect.poll(() => near.heard.connectivity.at(-1)).toBe(false);
    }
  });

  test('reports an oversized payload unread, and gives a watch a limit of its own', async () => {
    const { near, far } = await joined(kind);
    const [largest, over] = ['x'.repeat(MAX_PAYLOAD_BYTES), 'x'.repeat(MAX_PAYLOAD_BYTES + 1)];
    await deliver(far, near, largest);
    await expect
      .poll(() => (far.link.put(ESTOP_KEY, over), near.heard.samples.some(({ payload }) => payload === null)))
      .toBe(true);
    const watched = new Heard();
    const end = near.link.watch('camera/*', over.length, (sample) => watched.onSample(sample));
    expect((await deliver(far, { heard: watched }, over, 'camera/front')).key).toBe('camera/front');
    end();
    far.link.put('camera/front', 'late');
    await deliver(far, near, 'after', STATE_KEY);
    expect([watched.find('late'), near.heard.samples.filter(({ key }) => key.startsWith('camera'))]).toEqual([
      undefined,
      [],
    ]);
  });

  test('carries stops each way through a flood of telemetry, and ends on the latest', async () => {
    const { near, far } = await joined(kind);
    await deliver(far, near, 'state', STATE_KEY);
    for (let count = 0; count < 20_000; count++) far.link.put(STATE_KEY, '{}', 'bulk');
    await Promise.all([deliver(far, near, 'stop'), deliver(near, far, 'our stop')]);
    await deliver(far, near, 'latest', STATE_KEY);
  });

  test('reports a handler that throws, and carries on', async () => {
    const [heard, bug] = [new Heard(), new Error('a bug')];
    heard.onSample = (sample) => {
      heard.samples.push(sample);
      throw bug;
    };
    const { near, far } = await joined(kind, heard);
    await deliver(far, near, 'next');
    expect(heard.faults).toEqual(heard.samples.map(() => bug));
  });

  test.each(['up', 'down'])('prints nothing, and lets its process end once closed while %s', async (state) => {
    const { settings, openFar } = await setUp(kind);
    if (state === 'up') openFar();
    const script = `
      import { setTimeout as sleep } from 'node:timers/promises';
      import { openLink } from '${new URL('../src/mesh/open-link.ts', import.meta.url)}';
      const link = openLink(${JSON.stringify(settings)}, [], { onSample() {}, onConnectivity() {}, onFault: console.log });
      do await sleep(300); while (${state === 'up'} && !link.up);
      await link.close();`;
    const options = { timeout: 30_000, killSignal: 'SIGKILL' } as const;
    const printed = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], options);
    expect(printed).toEqual({ stdout: '', stderr: '' });
  });
});

// The gateway that we ship is a client, and has only ever one neighbour.
test('the native link says so when a new neighbour connects', async () => {
  const { near, direct } = await joined('native');
  const reports = near.heard.connectivity.length;
  open(direct);
  await expect.poll(() => near.heard.connectivity.slice(reports)).toContain(true);
});

describe('a gateway', () => {
  async function expectOutage(near: End, far: End, cause: RegExp, mend: () => unknown) {
    await expect.poll(() => near.link.problem).toMatch(cause);
    expect([near.link.up, near.heard.connectivity.at(-1)]).toEqual([false, false]);
    await mend();
    await deliver(far, near, 'back');
    await deliver(far, near, 'state is back', STATE_KEY);
    await deliver(near, far, 'back too');
    expect([near.link.up, near.heard.faults]).toEqual([true, []]);
  }

  test('that is killed is missed, and joined again when it is back', async () => {
    const { near, far, gateway } = await joined('gateway');
    await gateway.kill();
    await expectOutage(near, far, /nothing is listening/, () => gateway.restart());
  });

  test('that is frozen is missed, though its socket stays open', async () => {
    const { near, far, gateway } = await joined('gateway');
    gateway.process!.kill('SIGSTOP');
    await expectOutage(near, far, /frozen|does not answer/, () => gateway.process!.kill('SIGCONT'));
  });

  test('behind a network that swallows everything is missed, and no dead socket is kept', async () => {
    const { settings, openFar, gateway } = await setUp('gateway');
    const relay = await startRelay(gateway.port);
    onTestFinished(() => relay.close());
    const [far, near] = [openFar(), open({ ...settings, gateway: [relay.url] })];
    await deliver(far, near, 'ready');
    relay.blackhole();
    await expectOutage(near, far, /network/, relay.heal);
    await expect.poll(relay.connections).toBe(2);
  });

  test('that fails is replaced by the next one named', async () => {
    const { settings, openFar, gateway, direct } = await setUp('gateway');
    const spare = await Gateway.start(direct.connect[0]!.split(':')[1]!);
    onTestFinished(() => spare.kill());
    await spare.kill();
    const [far, near] = [openFar(), open({ ...settings, gateway: [spare.url, gateway.url] })];
    await deliver(far, near, 'ready');
    await gateway.kill();
    await expectOutage(near, far, /gateway ws.*gateway ws/, () => spare.restart());
  });
});
