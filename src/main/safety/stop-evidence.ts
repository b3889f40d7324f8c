/** What a peer's task reports and telemetry say once it has acknowledged a stop. */
import type { StopState } from '../../shared/fleet.ts';
import { STALE_MS, TELEMETRY_SILENT_MS, type Heard, type Peer } from '../fleet/peer.ts';

/** A peer must have been heard this long before we conclude that it has no telemetry. */
const FIRST_TELEMETRY_MS = 350;
/** Stillness counts only if it goes on this long after the acknowledgement. */
const STILL_AFTER_ACK_MS = 200;

export interface Finding {
  state: StopState;
  detail: string;
  /** Evidence may yet change this, so it is too early to call it either way. */
  pending?: boolean;
  /** Acknowledged, and nothing speaks against it. */
  sound?: boolean;
}

export function weighEvidence(peer: Peer, since: Heard, brakingEndsAt: number, waiting: boolean, now: number): Finding {
  const acknowledged = (detail: string, soundInTheEnd: boolean): Finding => ({
    state: 'acknowledged',
    detail,
    pending: waiting,
    sound: !waiting && soundInTheEnd,
  });
  const reports = [peer.published, peer.answered].filter((report) => report !== null);
  const running = reports.filter(({ activity }) => activity === 'running');
  if (running.some(({ heardAt }) => heardAt > brakingEndsAt)) {
    return { state: 'still-running', detail: 'It acknowledged, but still reports a running task' };
  }

  const trackers = [...peer.trackers.values()];
  const current = trackers.filter(({ heardAt }) => now - heardAt < TELEMETRY_SILENT_MS);
  if (current.some(({ verdict }) => verdict === 'moving')) {
    return { state: 'acknowledged', detail: 'Coming to rest', pending: true };
  }
  if (
    trackers.some(({ verdict, movedAt }) => verdict === 'moving' || (verdict === 'settling' && movedAt > -Infinity))
  ) {
    return acknowledged('It was moving when its telemetry was last read', false);
  }
  // A task that was running before the stop counts against it until the peer says otherwise.
  const idle = reports.some(
    (report) =>
      report.activity === 'idle' &&
      follows(report, since, 0) &&
      (Boolean(peer.wireId) || now - report.heardAt < STALE_MS),
  );
  if (running.some((report) => follows(report, since, 0)) || (running.length > 0 && !idle)) {
    return acknowledged('Its task has not been seen to end', false);
  }
  const atRest = current.every(
    (tracker) => tracker.verdict !== 'settling' && follows(tracker, since, STILL_AFTER_ACK_MS),
  );
  if (!atRest || now - peer.presentSince < FIRST_TELEMETRY_MS) return acknowledged('Checking that it is still', false);

  const still = peer.motion(now) === 'still';
  if (still || idle) {
    const detail = still ? (idle ? 'Idle and still' : 'Still') : 'Idle; motion unverified';
    return { state: 'stopped', detail, sound: true };
  }
  const detail = 'It reports neither status nor motion; motion unverified';
  // Once it has answered `status` with nothing useful, there is nothing more to wait for.
  return peer.answered && follows(peer.answered, since, 0)
    ? { state: 'acknowledged', detail, sound: true }
    : acknowledged(detail, true);
}

/** Later by our clock and by the peer's, so that a message delayed or sent again is not taken for fresh. */
export function follows(evidence: Heard, earlier: Heard, byMs: number): boolean {
  if (evidence.heardAt < earlier.heardAt + byMs) return false;
  return (
    evidence.claimedAt === null || earlier.claimedAt === null || evidence.claimedAt >= earlier.claimedAt + byMs / 1000
  );
}
