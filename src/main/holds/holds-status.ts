/** Sums up the holds in a line or two, exceptions first. */
import type { HoldListing, HoldsStatus, PeerHold } from '../../shared/roster.ts';
import type { Peer } from '../fleet/peer.ts';
import { namesOf } from '../safety/stop-status.ts';

const OTHERS = 'The other peers are not stopped. One press stops every peer and locks it out.';

/** Null while there is no hold, and no doubt of that. `problems` are those of the holds' files. */
export function holdsStatus(
  holds: HoldListing[],
  peers: ReadonlyMap<string, Peer>,
  problems: string[],
): HoldsStatus | null {
  const covered = [...new Set(holds.flatMap((hold) => hold.peers))].map((id) => ({ id, peer: peers.get(id) }));
  const where = (...states: PeerHold['state'][]): typeof covered =>
    covered.filter(({ peer }) => peer?.hold && states.includes(peer.hold.state));
  // Named apart, so that one at work is never lost among "and 5 more".
  const unsafe = [where('active'), where('unconfirmed').filter(({ peer }) => peer?.isLive)].filter(
    (some) => some.length > 0,
  );
  if (unsafe.length > 0) {
    const names = unsafe.map((some) => namesOf(some)).join(', ');
    const advice = `Keep clear, and use the hardware stop on ${names}.`;
    return { outcome: 'unsafe', headline: `Held, but not seen at rest: ${names}`, advice };
  }
  if (problems.length > 0)
    return { outcome: 'doubtful', headline: 'The list of holds cannot be relied on', advice: problems.join(' ') };
  if (covered.length === 0) return null;
  const doubts = Object.entries({
    'Held, but silent': where('unconfirmed'),
    'Held, but not seen to stop': where('unverified'),
    'Released here, but held elsewhere': where('releasing'),
  });
  const certain = Object.entries({
    Stopping: where('stopping'),
    'Held and at rest': where('held'),
    'Held when back in the fleet': covered.filter(({ peer }) => !peer),
  });
  return {
    outcome: doubts.some(([, named]) => named.length > 0) ? 'doubtful' : 'held',
    headline: [...doubts, ...certain]
      .flatMap(([words, named]) => (named.length > 0 ? `${words}: ${namesOf(named)}` : []))
      .join('. '),
    advice: OTHERS,
  };
}
