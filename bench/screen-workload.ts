/** What a console has gathered after some use, for the window to show. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DEMO_NAMESPACE } from '../src/demo/network.ts';
import { AlarmBoard } from '../src/main/alarms/board.ts';
import { CATALOGUE } from '../src/main/alarms/catalogue.ts';
import type { History } from '../src/main/audit/history.ts';
import { FleetMemory } from '../src/main/incidents/fleet-memory.ts';
import { packPiece } from '../src/main/incidents/piece.ts';
import { fleetDir } from '../src/main/settings/fleet-choice.ts';
import { sampleRow, stoppedPeer } from '../src/renderer/state/samples.ts';
import type { AlarmKind } from '../src/shared/alarms.ts';
import type { Trend } from '../src/shared/fleet.ts';
import { CAPTURE_MARGIN_MS, captureName } from '../src/shared/history-capture.ts';
import { sampleRecord, STOP } from './audit-workload.ts';

const PIECE_MS = 10_000;

/** A stop of up to 1,000 six-jointed arms an hour ago, with the minute around it as the console keeps it. */
export async function recordIncident(history: History, peers: number): Promise<void> {
  const [incident, stopAt] = ['benchmark', Date.now() - 3_600_000];
  for (let step = 0; step < STOP.records; step++) {
    if (step % 1000 < peers) history.record({ ...sampleRecord(step), incident, at: stopAt + step / 10 });
  }
  const memory = new FleetMemory();
  const stopped = { stop: stoppedPeer, motion: 'still', activity: 'idle', lockout: 'locked' } as const;
  for (let from = stopAt - CAPTURE_MARGIN_MS; from < stopAt + CAPTURE_MARGIN_MS; from += PIECE_MS) {
    for (let at = from; at < from + PIECE_MS; at += 1000) {
      memory.noteLook({ at, stepMs: 1000, link: 'up', stop: null });
      for (let peer = 0; peer < peers; peer++) {
        const row = sampleRow(`arm-${peer}`, { cpuLoad: (at + peer) % 7, ...(at > stopAt && stopped) });
        memory.noteRow(row.id, row, at);
      }
    }
    const times = Array.from({ length: PIECE_MS / 100 }, (_, tick) => from + tick * 100);
    const motionOf = (id: string): Trend => ({
      times,
      series: [1, 2, 3, 4, 5, 6].map((joint) => ({
        name: `joint ${joint}`,
        values: times.map((at) => Math.sin(Math.min(at, stopAt) / 700 / joint + Number(id.slice(4)))),
      })),
    });
    const content = await packPiece(memory, motionOf, { from, to: from + PIECE_MS });
    await history.attach({ incident, name: captureName(from, 'console'), mediaType: 'application/gzip', content });
  }
}

/** A board holds four rows for each kind, so about 100. Each has two messages of the largest size that is kept. */
export function saveAlarms(dataDir: string, count: number): void {
  const board = new AlarmBoard(null, []);
  const kinds = Object.keys(CATALOGUE) as AlarmKind[];
  const payload = JSON.stringify(Array.from({ length: 600 }, (_, index) => ({ index }))).slice(0, 4096);
  const message = { key: 'strands/safety/estop', issuer: 'arm-1', wireId: null, claimedAt: null, signedBy: null };
  const evidence = ['Original', 'Repeat'].map((label) => ({ ...message, label, payload, receivedAt: Date.now() }));
  for (let index = 0; index < count; index++) {
    board.raise(kinds[index % kinds.length]!, `arm-${index}`, `Raised for arm-${index}.`, () => evidence);
  }
  const dir = fleetDir(dataDir, DEMO_NAMESPACE);
  mkdirSync(dir, { recursive: true });
  writeFileSync(join(dir, 'alarms.json'), JSON.stringify(board.rows));
}
