/** A stop against many simulated peers, each its own Zenoh session, beside a bare broadcast and its replies. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { launchDemo } from '../src/demo/launcher.ts';
import { Station } from '../src/main/station.ts';
import { openWorkstation } from '../src/main/workstation.ts';
import { newHexId } from '../src/mesh/ids.ts';
import { BROADCAST_KEY, repliesKey } from '../src/mesh/keys.ts';
import { openLink } from '../src/mesh/open-link.ts';
import type { Row } from './row.ts';
import { waitFor } from './waiting.ts';

export async function scaleRows(scale: 'quick' | 'full'): Promise<Row[]> {
  const runs = scale === 'full' ? 25 : 5;
  return [await scaleRow(100, runs), await scaleRow(1000, runs)];
}

async function scaleRow(peers: number, runs: number): Promise<Row> {
  const dir = mkdtempSync(join(tmpdir(), 'allstop-bench-'));
  const workstation = openWorkstation(dir, process.env);
  const fleet = await launchDemo(workstation, { peers, telemetry: false });
  const station = new Station({ workstation, settings: fleet.settings, role: 'console' });
  try {
    return await timeStops(station, peers, runs, 'around a hub');
  } finally {
    await station.close();
    await Promise.all([fleet.close(), workstation.history.close()]);
    rmSync(dir, { recursive: true, force: true });
  }
}

export async function timeStops(station: Station, peers: number, runs: number, where: string): Promise<Row> {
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
      await sleep(1500);
      replies.count = 0;
      const sentAt = performance.now();
      bare.put(BROADCAST_KEY, JSON.stringify({ sender_id: 'bare', turn_id: newHexId(), command: { action: 'stop' } }));
      await sleep(1500);
      // A bare broadcast has no repeats. It is timed to the last reply that came, which favours it when some are lost.
      if (replies.count > 0) baselineMs.push(replies.lastAt - sentAt);
      if (replies.count < peers) console.error(`The bare broadcast got ${replies.count} of ${peers} replies.`);

      const pressedAt = performance.now();
      station.stop();
      await waitFor('the stop to be confirmed', () => station.view.stop?.outcome === 'confirmed');
      oursMs.push(
        Math.max(...[...station.peers.values()].map(({ stop }) => stop?.acknowledgement?.heardAt ?? NaN)) - pressedAt,
      );
      console.error(`${peers} peers ${where}: all acknowledged and locked in ${station.view.stop?.confirmedMs} ms.`);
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
