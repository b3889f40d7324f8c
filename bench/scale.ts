/** A stop against many simulated peers, each its own Zenoh session, beside a bare broadcast and its replies. */
import { setTimeout as sleep } from 'node:timers/promises';
import { startCrowd, type Crowd } from '../soak/crowd.ts';
import { demoSettings, freePort } from '../src/demo/network.ts';
import { storedSigner } from '../src/main/operator/stored-keys.ts';
import { Station } from '../src/main/station.ts';
import { openWorkstation } from '../src/main/workstation.ts';
import { newHexId } from '../src/mesh/ids.ts';
import { BROADCAST_KEY, repliesKey } from '../src/mesh/keys.ts';
import { openLink } from '../src/mesh/open-link.ts';
import { scratchFolder, withCleanUp } from './electron-rig.ts';
import type { Row } from './row.ts';
import { waitFor } from './waiting.ts';

export async function scaleRows(scale: 'quick' | 'full'): Promise<Row[]> {
  const runs = scale === 'full' ? 25 : 7;
  return [await scaleRow(100, runs), await scaleRow(1000, runs)];
}

function scaleRow(peers: number, runs: number): Promise<Row> {
  return withCleanUp(async (defer) => {
    const workstation = openWorkstation(scratchFolder(defer), process.env);
    defer(() => workstation.history.close());
    const port = await freePort();
    const resumeKey = (await storedSigner(workstation.keys)).publicKey;
    const crowd = startCrowd({ peers, motionHz: 0, port, resumeKey });
    defer(crowd.close);
    await crowd.order('truth');
    const station = new Station({ workstation, settings: demoSettings(port), role: 'console' });
    defer(() => station.close());
    return timeStops(station, peers, runs, 'around a hub', crowd);
  });
}

export async function timeStops(
  station: Station,
  peers: number,
  runs: number,
  where: string,
  crowd: Crowd,
): Promise<Row> {
  const replies = { count: 0, lastAt: 0 };
  const bare = openLink(station.settings, [{ key: repliesKey('bare'), delivery: 'lossless' }], {
    // The console answers a broadcast too.
    onSample: ({ key }) =>
      key.includes(station.consoleId) ||
      Object.assign(replies, { count: replies.count + 1, lastAt: performance.now() }),
    onConnectivity: () => undefined,
    onFault: console.error,
  });
  const oursMs: number[] = [];
  const baselineMs: number[] = [];
  try {
    await waitFor('the peers', () => station.view.summary().peers.live === peers);
    for (let run = 0; run < runs; run++) {
      await sleep(1000);
      await crowd.order('putToWork');
      replies.count = 0;
      const sentAt = performance.now();
      bare.put(BROADCAST_KEY, JSON.stringify({ sender_id: 'bare', turn_id: newHexId(), command: { action: 'stop' } }));
      await sleep(1000);
      // A bare broadcast has no repeats. It is timed to the last reply that came, which favours it when some are lost.
      if (replies.count > 0) baselineMs.push(replies.lastAt - sentAt);
      if (replies.count < peers) console.error(`The bare broadcast got ${replies.count} of ${peers} replies.`);

      await crowd.order('putToWork');
      await sleep(600);
      const pressedAt = performance.now();
      station.stop();
      await waitFor('the stop to be confirmed', () => station.view.stop?.outcome === 'confirmed');
      const provenMs = Math.round(performance.now() - pressedAt);
      const { working, locked } = await crowd.order('truth');
      if (working > 0 || locked < peers) throw new Error('A confirmed stop left a peer working or unlocked.');
      oursMs.push(
        Math.max(...[...station.peers.values()].map(({ stop }) => stop?.acknowledgement?.heardAt ?? NaN)) - pressedAt,
      );
      console.error(
        `${peers} peers ${where}: all locked in ${station.view.stop?.confirmedMs} ms, and seen idle in ${provenMs}.`,
      );
      await waitFor('a resume', async () => (await station.resumer.resume('next run')).outcome === 'confirmed');
    }
  } finally {
    await bare.close();
  }
  return {
    work: `Press to every stop acknowledged, ${peers.toLocaleString('en-US')} peers ${where}`,
    baseline: 'a bare Zenoh broadcast and reply',
    target: 'within 2×',
    oursMs,
    baselineMs,
    met: (ours, baseline) => ours.median <= 2 * baseline.median,
  };
}
