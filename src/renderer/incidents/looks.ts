import { CircleCheck, CircleHelp } from 'lucide-react';
import type { ToldOutcome } from '../../shared/stop-verdict.ts';
import { formatSpan } from '../history/looks.ts';
import { danger, waiting, warning } from '../ui/looks.ts';
import type { Look } from '../ui/Status.tsx';

export const OUTCOME: Record<ToldOutcome, Look> = {
  confirmed: { icon: CircleCheck, word: 'Confirmed', tone: 'strong' },
  unverified: warning('Not verified'),
  'in-progress': waiting('In progress'),
  unconfirmed: danger('Unconfirmed'),
  'nothing-sent': danger('Nothing sent'),
  disputed: warning('Disputed'),
};

/** A record may hold a state that this version does not know, or none. */
export function lookOf(looks: Record<string, Look>, state: string | null): Look {
  const known = state !== null && Object.hasOwn(looks, state) ? looks[state] : undefined;
  return known ?? { icon: CircleHelp, word: 'Not recorded', tone: 'medium' };
}

/** A time as it stands to the stop. */
export function formatOffset(ms: number): string {
  return Math.abs(ms) < 1 ? '0 ms' : `${ms < 0 ? '−' : '+'}${formatSpan(Math.abs(ms))}`;
}
