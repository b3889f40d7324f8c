/** What a console does for the history while it is on the mesh: it keeps the fleet's state, and serves as a witness. */
import { hostname } from 'node:os';
import { join } from 'node:path';
import { WitnessDesk } from '../../mesh/witness/desk.ts';
import { messageOf } from '../../shared/refusal.ts';
import { toldOutcome } from '../../shared/stop-verdict.ts';
import { peerRow } from '../fleet/peer-view.ts';
import { RecentWriter } from '../near-miss/recent-writer.ts';
import { RecentFleet } from '../near-miss/recent.ts';
import type { Station } from '../station.ts';
import { Capture } from './capture.ts';

export interface Evidence {
  witness: WitnessDesk;
  close(): Promise<unknown>;
}

export function keepEvidence(station: Station): Evidence {
  const { consoleId, workstation, peers, settings, latch, view } = station;
  const { history } = workstation;
  const witness = new WitnessDesk({
    name: `${consoleId} on ${hostname()}`,
    folder: join(workstation.dir, 'witness'),
    put: (key, text): void => station.link.put(key, text, 'bulk'),
    own: () => history.checkpoint(),
    onError(error) {
      const summary = `Other consoles' checkpoints may not be kept: ${messageOf(error)}`;
      history.recordSample('witness.failed', { kind: 'witness.failed', severity: 'warning', summary });
    },
  });
  const fault = (error: unknown): void => station.fault(error);
  const capture = new Capture({
    consoleId,
    history,
    stops: () => latch.stops,
    peers: () => [...peers.keys()],
    row(id) {
      const peer = peers.get(id);
      return peer ? peerRow(peer, settings.limits, performance.now()) : null;
    },
    motion: (id, ...span) => peers.get(id)?.motionTrend.read(...span) ?? { times: [], series: [] },
    overview: () => ({
      link: view.link().state,
      stop: view.stop && { outcome: toldOutcome(view.stop), headline: view.stop.headline },
    }),
    fault,
  });
  const recent = new RecentWriter({ recent: new RecentFleet(workstation.dir), capture, history, fault });
  return { witness, close: () => Promise.all([capture.close(), recent.close(), witness.close()]) };
}
