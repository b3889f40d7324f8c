/** Sums up a fleet stop in the words that the screen and the command line both show. */
import type { StopState } from '../../shared/fleet.ts';
import { countOf } from '../../shared/plain-text.ts';
import type { HeldStop, StopStatus } from '../../shared/safety.ts';
import type { Peer } from '../fleet/peer.ts';

const HARDWARE = 'Use the hardware stop';
/** How long a peer that acknowledged may take to show its lockout. It covers one send lost to the safety filter. */
const LOCK_WAIT_MS = 2500;
/** Presence comes twice a second, so after this long on the link we have heard everyone who is there. */
export const ROLL_CALL_MS = 1100;

const EXCEPTIONS: Partial<Record<StopState, string>> = {
  'still-moving': 'still moving:',
  'still-running': 'still running:',
  refused: 'refused by',
  'no-answer': 'no answer from',
  acknowledged: 'not seen to stop:',
};

/** In order of name, and not of which happened to be heard first. */
export function namesOf(peers: { id: string }[], most = 4): string {
  let names: string[] = [];
  // Asked at every look at the fleet, so the many that are left out are not sorted.
  for (const { id } of peers)
    if (names.length < most || id < (names.at(-1) ?? '')) names = [...names, id].sort().slice(0, most);
  return peers.length > most ? `${names.join(', ')} and ${peers.length - most} more` : names.join(', ');
}

export function bareStatus(
  held: HeldStop[],
  outcome: StopStatus['outcome'],
  headline: string,
  advice: string,
  total = 0,
): StopStatus {
  const useHardwareStop = outcome === 'nothing-sent' || outcome === 'unconfirmed';
  return {
    held,
    outcome,
    headline,
    advice,
    useHardwareStop,
    total,
    acknowledged: 0,
    stopped: 0,
    locked: 0,
    confirmedMs: null,
  };
}

export function nothingSent(why: string, held: HeldStop[] = [], total = 0): StopStatus {
  const later = held.length > 0 ? ' The stop is held, and is sent as soon as there is a link.' : '';
  return bareStatus(held, 'nothing-sent', `Nothing sent: ${why}`, `${HARDWARE}.${later}`, total);
}

export interface StopScene {
  held: HeldStop[];
  peers: Peer[];
  /** How long the link has been up. */
  listenedMs: number;
  /** Why the list of peers may not be the whole fleet. */
  incomplete: string | null;
  now: number;
}

export function stopStatus({ held, peers, listenedMs, incomplete, now }: StopScene): StopStatus {
  if (peers.length === 0) {
    return listenedMs < ROLL_CALL_MS
      ? bareStatus(held, 'in-progress', 'Stop sent; listening for peers', '')
      : bareStatus(
          held,
          'unconfirmed',
          'Stop sent, but no peers were found',
          `${HARDWARE}. Nothing shows that any robot heard it.`,
        );
  }
  const counts = { total: peers.length, acknowledged: 0, stopped: 0, locked: 0 };
  const exceptions = new Map<string, Peer[]>([...Object.values(EXCEPTIONS), 'not locked:'].map((words) => [words, []]));
  let pending = listenedMs < ROLL_CALL_MS;
  let slowestMs = 0;
  for (const peer of peers) {
    const attempt = peer.stop;
    const locked = peer.lockout === 'locked';
    if (locked) counts.locked++;
    if (!attempt) {
      pending = true;
      continue;
    }
    const { state, acknowledgedMs, lockedMs, useHardwareStop } = attempt.view;
    if (attempt.acknowledgement && peer.isLive) counts.acknowledged++;
    if (state === 'stopped') counts.stopped++;
    slowestMs = Math.max(slowestMs, acknowledgedMs ?? 0, lockedMs ?? 0);
    const unlockedTooLong =
      !locked && now - Math.max(attempt.startedAt, attempt.lockedAt === null ? 0 : peer.lockoutAsOf) > LOCK_WAIT_MS;
    if (useHardwareStop) exceptions.get(EXCEPTIONS[state] ?? 'no answer from')?.push(peer);
    else if (unlockedTooLong) exceptions.get('not locked:')?.push(peer);
    else pending ||= attempt.pending || !locked;
  }

  const trouble = [...exceptions].filter(([, named]) => named.length > 0);
  const unsafe = trouble.flatMap(([words, named]) => (words === 'not locked:' ? [] : named));
  const { total, acknowledged, stopped, locked } = counts;
  const confirmedMs = acknowledged === total && locked === total ? slowestMs : null;
  const status = (outcome: StopStatus['outcome'], headline: string, advice: string): StopStatus => ({
    ...bareStatus(held, outcome, headline, advice),
    ...counts,
    confirmedMs: outcome === 'unconfirmed' ? null : confirmedMs,
    useHardwareStop: unsafe.length > 0,
  });
  const tally = `${stopped} of ${total} stopped`;
  if (trouble.length > 0) {
    return status(
      'unconfirmed',
      [tally, ...trouble.map(([words, named]) => `${words} ${namesOf(named)}`)].join('; '),
      unsafe.length > 0 ? `${HARDWARE} on ${namesOf(unsafe)}.` : 'A peer that is not locked can be given new work.',
    );
  }
  if (incomplete) return status('unconfirmed', `${tally}, but there may be more`, incomplete);
  if (pending)
    return status('in-progress', `Stopping: ${acknowledged} of ${total} acknowledged, ${stopped} stopped`, '');
  const unverified = peers.filter((peer) => peer.motion(now) !== 'still');
  const advice = unverified.length > 0 ? `Motion unverified for ${namesOf(unverified)}.` : '';
  const everyone = total === 1 ? 'The one peer is' : `All ${countOf(total, 'peer')}`;
  return stopped === total
    ? status('confirmed', `${everyone} stopped and locked out`, advice)
    : status('confirmed', `${total} of ${total} acknowledged and locked out; ${stopped} seen to stop`, advice);
}
