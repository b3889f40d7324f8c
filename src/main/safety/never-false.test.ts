/** A whole station against generated fleets and faults, on a simulated clock and a lossy network with rate filters. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { BROADCAST_KEY, ESTOP_KEY } from '../../mesh/keys.ts';
import { MeshPeer } from '../../mesh/mesh-peer.ts';
import { DEFAULT_LIMITS, resolveSettings } from '../../mesh/settings.ts';
import { Operators } from '../operator/operators.ts';
import { SignIn } from '../operator/sign-in.ts';
import { Station } from '../station.ts';

const STEP_MS = 5;
/** How long the console cannot yet know that a peer has started again: until it is called stale. */
const BLIND_MS = 2600;
const KINDS = ['honest', 'honest-no-telemetry', 'refuses', 'lies-and-moves', 'lies-and-runs', 'odd-answer'] as const;
const FAULTS = ['restart', 'freeze', 'thaw', 'press', 'link-down', 'link-up'] as const;

const plan = (mostDelayMs: number) =>
  fc.record({ kind: fc.constantFrom(...KINDS), hasWireId: fc.boolean(), delayMs: fc.nat(mostDelayMs) });
const conditions = {
  faults: fc.array(fc.record({ afterMs: fc.nat(1500), fault: fc.constantFrom(...FAULTS), peer: fc.nat(3) }), {
    maxLength: 6,
  }),
  viaGateway: fc.boolean(),
  losses: fc.array(fc.constantFrom(false, false, false, true), { minLength: 37, maxLength: 37 }),
};
const scenario = fc.record({ ...conditions, peers: fc.array(plan(80), { minLength: 1, maxLength: 4 }) });
/** The deaf peer keeps the repeats going, and with events hidden only a probe between them shows a lockout. */
const largeScenario = fc.record({
  ...conditions,
  peers: fc
    .array(plan(200), { minLength: 60, maxLength: 80 })
    .map((plans) => [...plans, { kind: 'deaf', hasWireId: true, delayMs: 0 }]),
  hidesEvents: fc.constant(true),
});

afterEach(() => vi.useRealTimers());

test('no peer is shown stopped unless it is, and every honest one ends stopped and locked', async () => {
  await fc.assert(fc.asyncProperty(scenario, play), {
    seed: 20_270_104,
    numRuns: Number(process.env.ALLSTOP_RUNS ?? 80),
  });
});

test('the same holds of a fleet large enough to be asked one thing at a time', async () => {
  await fc.assert(fc.asyncProperty(largeScenario, play), {
    seed: 20_270_105,
    numRuns: Number(process.env.ALLSTOP_RUNS ?? 80) / 20,
  });
});

async function play({ peers: plans, faults, losses, viaGateway, hidesEvents = false }) {
  vi.useFakeTimers();
  const dir = mkdtempSync(join(tmpdir(), 'allstop-test-'));
  const network = { up: true, lossy: true, messages: 0 };
  const carried = () => network.up && !(network.lossy && losses[network.messages++ % losses.length]);
  let events;
  let boots = 0;

  const boot = (plan, index: number) => {
    const id = `peer-${index}`;
    const wireId = viaGateway ? undefined : plan.hasWireId ? `a${++boots}` : null;
    const peer = {
      ...plan,
      id,
      running: true,
      moving: true,
      frozen: false,
      angle: 0,
      bootedAt: performance.now(),
      filters: new Map(),
    };
    peer.publish = (key, body) => {
      if (hidesEvents && key.endsWith('/safety/event')) return;
      const sample = { key, payload: Buffer.from(JSON.stringify(body)), wireId };
      if (carried()) setTimeout(() => network.up && events.onSample(sample), plan.delayMs);
    };
    const status = () => (peer.running ? 'running' : 'idle');
    const stop = () => {
      if (plan.kind === 'refuses') return { ok: false };
      if (plan.kind === 'odd-answer') return { done: 'maybe' };
      peer.running = plan.kind === 'lies-and-runs';
      peer.moving = plan.kind === 'lies-and-moves';
      return { ok: true };
    };
    peer.mesh = new MeshPeer({
      id,
      limits: DEFAULT_LIMITS,
      authority: () => ({ scheme: 'override-code', code: null }),
      publish: peer.publish,
      perform: (action) => ({ result: action === 'stop' ? stop() : { status: status() } }),
      onFault: (error) => expect.unreachable(String(error)),
    });
    let beats = 0;
    const beat = () => {
      if (peer.frozen) return;
      const t = Date.now() / 1000;
      if (beats++ % 5 === 0) peer.publish(`strands/${id}/presence`, { robot_id: id, timestamp: t });
      if (peer.moving) peer.angle += 0.05;
      if (plan.kind !== 'honest-no-telemetry')
        peer.publish(`strands/${id}/state`, { t, joints: { elbow: peer.angle }, task: { status: status() } });
    };
    beat();
    peer.timer = setInterval(beat, 100);
    return peer;
  };

  const put = (key: string, text: string) => {
    for (const peer of peers) {
      if (![BROADCAST_KEY, ESTOP_KEY, `strands/${peer.id}/cmd`].includes(key) || !carried()) continue;
      setTimeout(() => {
        const gapMs = key === ESTOP_KEY ? 500 : 50;
        if (peer.kind === 'deaf' || peer.frozen || performance.now() - (peer.filters.get(key) ?? -Infinity) < gapMs)
          return;
        peer.filters.set(key, performance.now());
        peer.mesh.receive({ key, payload: Buffer.from(text), wireId: viaGateway ? null : 'c0' });
      }, peer.delayMs);
    }
  };

  const history = {
    record() {},
    recordSample() {},
    status: () => ({ state: 'writing' }),
    checkpoint: () => null,
    attach: async () => {},
  };
  const keys = { getOrCreate: () => Promise.reject(new Error('no keys')) };
  const signIn = new SignIn(dir, 'day-shift', () => history);
  const station = new Station({
    workstation: {
      dir,
      env: {},
      operator: 'day-shift',
      signIn,
      keys,
      history,
      operators: new Operators(join(dir, 'none'), history, signIn),
    },
    settings: resolveSettings({ STRANDS_MESH_LOCAL_DEV: '1' }, null).settings,
    role: 'console',
    openLink: (_settings, _subscriptions, given) => (
      (events = given),
      { wireId: viaGateway ? undefined : 'c0', up: true, put, watch: () => () => {}, close: async () => {} }
    ),
  });
  // A diagnosis would open a real socket.
  station.linkWatch.diagnose = () => {};
  events.onConnectivity(true);
  const peers = plans.map(boot);

  const run = (ms: number) => {
    for (let passed = 0; passed < ms; passed += STEP_MS) {
      vi.advanceTimersByTime(STEP_MS);
      for (const row of station.view.rows()) {
        const peer = peers.find(({ id }) => id === row.id);
        const seenThisBoot = performance.now() - peer.bootedAt > BLIND_MS || !peer.rebooted;
        if (row.stop?.state === 'stopped' && seenThisBoot && (peer.running || peer.moving))
          expect([peer.kind, peer.running, peer.moving]).toEqual([peer.kind, false, false]);
      }
    }
  };

  try {
    run(1500);
    station.stop();
    for (const { afterMs, fault, peer: index } of faults) {
      run(afterMs);
      const peer = peers[index % peers.length];
      if (fault === 'press') station.stop();
      else if (fault === 'freeze' || fault === 'thaw') peer.frozen = fault === 'freeze';
      else if (fault === 'restart') {
        peer.frozen = true;
        // No process restarts in no time, and this one does not land on its old beat.
        run(150 - ((performance.now() - peer.bootedAt) % 100));
        peers[index % peers.length] = Object.assign(boot(plans[index % peers.length], index % peers.length), {
          rebooted: true,
        });
      } else events.onConnectivity((network.up = fault === 'link-up'));
    }
    run(3000);
    Object.assign(network, { up: true, lossy: false });
    events.onConnectivity(true);
    for (const peer of peers) peer.frozen = false;
    run(9000);

    const honest = peers.filter(({ kind }) => kind.startsWith('honest'));
    for (const { mesh, id } of peers.filter(({ kind }) => kind !== 'deaf'))
      expect([mesh.lockout !== null, station.peers.get(id).lockout]).toEqual([true, 'locked']);
    for (const { id } of honest) expect(station.peers.get(id).stop.view.state).toBe('stopped');
    expect(station.view.stop.outcome).toBe(honest.length === peers.length ? 'confirmed' : 'unconfirmed');
    expect(station.alarms.board.rows.filter(({ kind }) => kind === 'internal-error')).toEqual([]);
  } finally {
    await station.close();
    vi.useRealTimers();
    rmSync(dir, { recursive: true, force: true });
  }
}
