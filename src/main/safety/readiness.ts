/** Would a stop land right now? Asks each peer for its status, which stops nothing. */
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../mesh/until.ts';
import type { PeerReadiness, Readiness } from '../../shared/fleet.ts';
import { compareText, countOf } from '../../shared/plain-text.ts';
import { peerWarnings } from '../fleet/peer-view.ts';
import type { Peer } from '../fleet/peer.ts';
import type { SafetyContext } from './context.ts';
import { namesOf } from './stop-status.ts';

const ASKS = 4;
const PATIENCE_MS = 400;

export async function checkReadiness(context: SafetyContext, checks: Readiness['checks']): Promise<Readiness> {
  const { scheduler, commander, peers } = context;
  const askedAt = performance.now();
  const answered = (peer: Peer): boolean => (peer.answered?.heardAt ?? -Infinity) >= askedAt;
  const allAnswered = (): boolean => [...peers.values()].every((peer) => answered(peer) || peer.liveness === 'lost');
  for (let ask = 0; ask < ASKS && context.linkUpAt !== null && (ask === 0 || !allAnswered()); ask++) {
    scheduler.request('broadcast', 'status-probe', () => commander.send('status', null));
    // A lost peer is not waited for, but gets a moment to answer.
    await sleep(10);
    await until(allAnswered, PATIENCE_MS);
  }

  const now = performance.now();
  context.proofs.reload();
  const rows = [...peers.values()].map((peer): PeerReadiness => {
    const answers = answered(peer);
    const { stopAt, resumeAt, refusal } = context.proofs.of(peer.id);
    const leftLocked = peer.lockout === 'locked' && context.latch.stops.length === 0;
    const problems = [
      ...(answers ? [] : ['It does not answer commands.']),
      ...(answers && peer.stop?.view.useHardwareStop ? ['Its latest stop is not confirmed.'] : []),
      ...peerWarnings(peer, context.settings.limits, now),
      ...(refusal === null ? [] : [`Its latest resume failed. ${refusal}`]),
      ...(refusal !== null && leftLocked
        ? ['It is still locked, and needs a restart once its settings are right.']
        : []),
    ];
    const roundTripMs = answers ? peer.roundTripMs : null;
    return {
      id: peer.id,
      liveness: peer.liveness,
      answers,
      roundTripMs,
      clockSkewS: peer.clockSkewS,
      stopProvedAt: stopAt,
      resumeProvedAt: resumeAt,
      ready: problems.length === 0,
      problems,
    };
  });
  rows.sort((left, right) => Number(left.ready) - Number(right.ready) || compareText(left.id, right.id));
  const doubtful = rows.filter(({ ready }) => !ready);
  const failing = checks.filter(({ ok }) => !ok).map(({ name }) => name.toLowerCase());
  const reach =
    rows.length === 0 || context.linkUpAt === null
      ? 'A stop would reach no peer'
      : doubtful.length === 0
        ? `A stop would reach ${rows.length === 1 ? 'the one peer' : `all ${countOf(rows.length, 'peer')}`}`
        : `${rows.length - doubtful.length} of ${rows.length} ready; check ${namesOf(doubtful)}`;
  const headline = failing.length > 0 ? `${reach}. On this console, check: ${failing.join(', ')}` : reach;
  return {
    checkedAt: Date.now(),
    ready: rows.length > 0 && doubtful.length + failing.length === 0,
    headline,
    checks,
    peers: rows,
  };
}
