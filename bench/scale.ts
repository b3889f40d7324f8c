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
  const runs = scale === 'full' ? 25 : 7;
  return [await scaleRow(100, runs), await scaleRow(1000, runs)];
}

async function scaleRow(peers: number, runs: number): Promise<Row> {
  const dir = mkdtempSync(join(tmpdir(), 'allstop-bench-'));
  const workstation = openWorkstation(dir, process.env);
  const fleet = await launchDemo(workstation, { peers, telemetry: false });
  const station = new Station({ workstation, settings: fleet.settings, role: 'console' });
  const replies = { count: 0, lastAt: 0 };
  const bare = openLink(fleet.settings, [{ key: repliesKey('bare'), delivery: 'lossless' }], {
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
      let sentAt = 0;
      // A bare broadcast has no repeats, so one that a filter dropped is not a measurement.
      await waitFor('every bare reply', async () => {
        await sleep(1000);
        replies.count = 0;
        sentAt = performance.now();
        bare.put(
          BROADCAST_KEY,
          JSON.stringify({ sender_id: 'bare', turn_id: newHexId(), command: { action: 'stop' } }),
        );
        await sleep(1000);
        return replies.count === peers;
      });
      baselineMs.push(replies.lastAt - sentAt);

      const pressedAt = performance.now();
      station.stop();
      await waitFor('the stop to be confirmed', () => station.view.stop?.outcome === 'confirmed');
      oursMs.push(
        Math.max(...[...station.peers.values()].map(({ stop }) => stop?.acknowledgement?.heardAt ?? NaN)) - pressedAt,
      );
      await waitFor('a resume', async () => (await station.resumer.resume('next run')).outcome === 'confirmed');
    }
  } finally {
    await Promise.all([bare.close(), station.close()]);
    await Promise.all([fleet.close(), workstation.history.close()]);
    rmSync(dir, { recursive: true, force: true });
  }
  return {
    work: `Press to every stop acknowledged, ${peers.toLocaleString('en-US')} peers`,
    baseline: 'a bare Zenoh broadcast and reply',
    target: 'within 2×',
    oursMs,
    baselineMs,
    met: (ours, baseline) => ours.median <= 2 * baseline.median,
  };
}
