import type { Limits } from '../../mesh/settings.ts';
import type { Peer } from '../fleet/peer.ts';

/**
 * What to add to our clock to date a lockout. Peers drop one that is far from their own time, so when every peer that
 * is still to be locked would, their clock is used. One of them that agrees with us is enough to keep ours, so no
 * false heartbeat can spoil a lockout that would have worked. A resume is never dated by the peers' word.
 */
export function lockoutClockOffsetS(
  peers: Pick<Peer, 'isLive' | 'lockout' | 'clockSkewS'>[],
  { freshnessS, forwardSkewS }: Pick<Limits, 'freshnessS' | 'forwardSkewS'>,
): number {
  const skews = peers.flatMap(({ isLive, lockout, clockSkewS }) =>
    isLive && lockout !== 'locked' && clockSkewS !== null ? [clockSkewS] : [],
  );
  if (skews.some((skewS) => skewS <= freshnessS && -skewS <= forwardSkewS)) return 0;
  return skews.sort((left, right) => left - right)[Math.floor(skews.length / 2)] ?? 0;
}
