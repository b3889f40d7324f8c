/** What may be said of the fleet's stop. The banner, the small window, the tray and notifications all say this. */
import { countOf } from './plain-text.ts';
import type { HoldsStatus } from './roster.ts';
import type { StopOutcome, StopStatus } from './safety.ts';
import type { Summary } from './view.ts';

export const VERDICT_WORDS = {
  'nothing-sent': 'Nothing sent',
  'in-progress': 'Stop in progress',
  confirmed: 'Stop confirmed',
  unverified: 'Stop not verified',
  unconfirmed: 'Stop not confirmed',
  disputed: 'Stop disputed',
  resuming: 'Resuming',
  'resume-incomplete': 'Resume incomplete',
  locked: 'Locked out',
  unreachable: 'No stop is held',
  'holds-held': 'Holding',
  'holds-doubtful': 'Check the holds',
  'holds-unsafe': 'Hold not confirmed',
  'holds-unreachable': 'Holds not confirmed',
  'standing-by': 'Standing by',
} as const satisfies Record<StopOutcome, string> & Record<string, string>;

export interface Verdict {
  kind: keyof typeof VERDICT_WORDS;
  headline: string;
  advice: string;
  useHardwareStop?: boolean;
}

/** A stop can be confirmed on the word of peers that show neither status nor motion. This takes evidence from all. */
export function isVerified({ outcome, stopped, total }: StopStatus): boolean {
  return outcome === 'confirmed' && stopped === total;
}

export type ToldOutcome = StopOutcome | 'unverified';

/** The outcome as it is recorded and passed on, where nothing stands beside it to say how many were seen to stop. */
export function toldOutcome(stop: StopStatus): ToldOutcome {
  return stop.outcome === 'confirmed' && !isVerified(stop) ? 'unverified' : stop.outcome;
}

export function verdictOnStop(stop: StopStatus): Verdict {
  const { outcome, headline, advice, useHardwareStop } = stop;
  if (toldOutcome(stop) !== 'unverified') return { kind: outcome, headline, advice, useHardwareStop };
  return {
    kind: 'unverified',
    headline: `${countOf(stop.total - stop.stopped, 'peer')} acknowledged and locked out, but not seen to stop`,
    advice: `${advice} Check by eye.`.trim(),
    useHardwareStop,
  };
}

function verdictOnHolds({ outcome, headline, advice }: HoldsStatus): Verdict {
  return { kind: `holds-${outcome}`, headline, advice, useHardwareStop: outcome === 'unsafe' };
}

export function verdictOn({ stop, peers, resume, mode, link, firstRun, shift }: Summary): Verdict {
  const holding = shift?.holds && verdictOnHolds(shift.holds);
  // A disputed stop follows no unlocked peer, so it cannot speak for a held one that is at work.
  if (holding?.useHardwareStop && (!stop || stop.outcome === 'disputed')) return holding;
  if (stop) return verdictOnStop(stop);
  if (resume && resume.outcome !== 'confirmed') {
    const kind = resume.outcome === 'in-progress' ? 'resuming' : 'resume-incomplete';
    return { kind, headline: resume.headline, advice: resume.advice };
  }
  if (peers.locked > 0) {
    return {
      kind: 'locked',
      headline: `${countOf(peers.locked, 'peer')} locked out, with no stop held here`,
      advice: 'A locked peer refuses work until it is resumed.',
    };
  }
  if (mode === 'unconfigured' || link.state === 'down') {
    const advice = firstRun ? 'No fleet is connected yet.' : link.detail;
    return {
      kind: holding ? 'holds-unreachable' : 'unreachable',
      headline: 'A stop would reach no peer right now',
      advice,
    };
  }
  if (holding) return holding;
  return {
    kind: 'standing-by',
    headline: 'No stop is held',
    advice: resume
      ? `Last resume, by ${resume.by}: ${resume.headline}`
      : 'One press stops every peer and locks it out.',
  };
}
