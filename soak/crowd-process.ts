/** Simulated peers, in a process of their own that `crowd.ts` starts and gives orders to. */
import { Fleet } from '../src/demo/fleet.ts';
import { demoSettings } from '../src/demo/network.ts';
import type { Robot } from '../src/demo/robot.ts';
import { ESTOP_KEY, peerKey } from '../src/mesh/keys.ts';
import { NativeLink } from '../src/mesh/native/native-link.ts';
import { resolveSettings, type MeshSettings } from '../src/mesh/settings.ts';
import { parsePublicKey } from '../src/mesh/signing.ts';
import { zenohConfig } from '../src/mesh/zenoh-config.ts';
import type { CrowdOptions } from './crowd.ts';

const TICK_MS = 5;

const { peers, port, consolePort, resumeKey, motionHz } = JSON.parse(process.argv[2]!) as CrowdOptions;
const onFault = (error: unknown): void => console.error('Fault in the simulated fleet:', error);
const resumeKeys = [parsePublicKey(resumeKey)!];
const fleet = new Fleet({
  port,
  peers,
  resumeKeys,
  telemetry: false,
  onFault,
  ...(port === 0 && { routers: inTurn() }),
});
const sent = { motion: 0, flood: 0 };

function inTurn(): (place: number) => MeshSettings {
  const { settings, problems } = resolveSettings(process.env, null);
  if (!settings) throw new Error(problems.join(' '));
  const { connect } = settings;
  return (place) => ({ ...settings, connect: [connect[place % connect.length]!] });
}

/** Calls `send` at this rate. What falls more than a tenth of a second behind is skipped, so the counts tell the truth. */
function pace(perS: () => number, send: () => void): void {
  let [owed, lastAt] = [0, performance.now()];
  setInterval(() => {
    const now = performance.now();
    owed = Math.min(owed + ((now - lastAt) / 1000) * perS(), Math.ceil(perS() / 10));
    for (lastAt = now; owed >= 1; owed--) send();
  }, TICK_MS);
}

const motionOf = (robot: Robot) =>
  robot.motion() ?? ({ topic: 'state', body: { task: { status: robot.status } } } as const);

// Through one session, which batches. From a session each, the fleet alone would take both of a small machine's cores.
const reporter = fleet.dial();
let turn = 0;
pace(
  () => peers * motionHz,
  () => {
    const { robot } = fleet.peers[turn++ % peers]!;
    if (robot.fault === 'frozen') return;
    const stamp = { peer_id: robot.id, t: Date.now() / 1000 };
    const { topic, body } = motionOf(robot);
    reporter.put(peerKey(robot.id, topic), JSON.stringify({ ...stamp, ...body }), 'bulk');
    sent.motion++;
    if (Math.floor(turn / peers) % (2 * motionHz) === 0)
      reporter.put(peerKey(robot.id, 'health'), JSON.stringify({ ...stamp, ...robot.health() }), 'bulk');
  },
);

// Linked to the console alone. Through the hub, each message would be copied to every peer, and it is the hub that would be measured.
let [captured, floodPerS] = ['', 0];
if (consolePort) {
  const flooder = new NativeLink(
    {
      config: {
        ...zenohConfig(demoSettings(consolePort)),
        scouting: { multicast: { enabled: false }, gossip: { enabled: false } },
      },
      subscriptions: [{ key: ESTOP_KEY, delivery: 'lossless' }],
    },
    { onSample: ({ payload }) => void (captured = String(payload)), onConnectivity: () => undefined, onFault },
  );
  pace(
    () => (captured === '' ? 0 : floodPerS),
    () => flooder.put(ESTOP_KEY, sent.flood++ % 10 === 0 ? captured.slice(0, 50) : captured, 'bulk'),
  );
}

let churned = 0;
/** The next few peers in turn, so that in a long run every one is picked. */
const some = (count: number) => Array.from({ length: count }, () => fleet.peers[churned++ % peers]!);

const orders = {
  /** What the peers themselves are doing, and how much has been sent. */
  truth: () => ({
    locked: fleet.peers.filter(({ mesh }) => mesh.lockout !== null).length,
    working: fleet.peers.filter(({ robot }) => robot.running).length,
    ...sent,
  }),
  putToWork(): void {
    for (const { robot, mesh } of fleet.peers) robot.running ||= mesh.lockout === null;
  },
  restart: async (count: number): Promise<void> =>
    void (await Promise.all(some(count).map((peer) => fleet.restart(peer)))),
  /** They hear nothing and say nothing for this long. */
  freeze(count: number, ms: number): void {
    for (const { robot } of some(count)) {
      robot.fault = 'frozen';
      setTimeout(() => (robot.fault = 'none'), ms);
    }
  },
  /** Replays the console's latest stop at it, one in ten cut short. */
  flood: (perS: number): void => void (floodPerS = perS),
};
export type Orders = typeof orders;

process.on('message', async ([name, input]: [keyof Orders, unknown[]]) => {
  process.send!([await Reflect.apply(orders[name], orders, input)]);
});
// Closing a thousand sessions in order takes longer than it is worth.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
