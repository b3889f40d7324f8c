import { Circle, CircleCheck, Hand, Lock, Unplug } from 'lucide-react';
import type { StopStatus } from '../../shared/safety.ts';
import { VERDICT_WORDS, verdictOn, verdictOnStop, type Verdict } from '../../shared/stop-verdict.ts';
import type { Summary } from '../../shared/view.ts';
import type { Contact } from '../state/view-store.ts';
import { danger, waiting, warning } from '../ui/looks.ts';
import type { Look } from '../ui/Status.tsx';
import type { Press } from './press.ts';

export interface Banner {
  look: Look;
  headline: string;
  advice: string;
  useHardwareStop?: boolean;
  /** The stop whose progress and holders are shown. */
  stop?: StopStatus;
  /** It tells of one press, which the operator may put away once read. */
  dismissible?: boolean;
}

const LOOKS: Record<Verdict['kind'], (word: string) => Look> = {
  'nothing-sent': danger,
  'in-progress': waiting,
  confirmed: (word) => ({ icon: CircleCheck, word, tone: 'strong' }),
  unverified: warning,
  unconfirmed: danger,
  disputed: warning,
  resuming: waiting,
  'resume-incomplete': warning,
  locked: (word) => ({ icon: Lock, word, tone: 'medium' }),
  unreachable: warning,
  'holds-held': (word) => ({ icon: Hand, word, tone: 'strong' }),
  'holds-doubtful': warning,
  'holds-unsafe': danger,
  'holds-unreachable': warning,
  'standing-by': (word) => ({ icon: Circle, word, tone: 'quiet' }),
};

function ofVerdict({ kind, ...words }: Verdict): Banner {
  return { look: LOOKS[kind](VERDICT_WORDS[kind]), ...words };
}

function ofStop(stop: StopStatus): Banner {
  return { ...ofVerdict(verdictOnStop(stop)), stop };
}

/** Without an answer the stop may still have gone out, so "nothing sent" is kept for a call that says so. */
function ofFailedPress(error: string): Banner {
  const [kind, headline] = error.startsWith('Nothing sent')
    ? (['nothing-sent', 'The stop did not reach the console'] as const)
    : (['unconfirmed', 'The console has not confirmed that it sent the stop'] as const);
  return { ...ofVerdict({ kind, headline, advice: error, useHardwareStop: true }), dismissible: true };
}

/** Chooses what the banner says. Whether anything has stopped is only ever the console's word, and only while fresh. */
export function bannerFor(contact: Contact, summary: Summary | null, press: Press | null): Banner {
  if (press?.state === 'failed') return ofFailedPress(press.error);
  if (press?.state === 'unanswered') return ofFailedPress('It is not answering. Treat every peer as moving.');
  if (contact === 'lost') {
    return {
      look: { icon: Unplug, word: 'Console lost', tone: 'high' },
      headline: 'This screen has lost its console. Nothing shown is live.',
      advice: 'A stop from here may not be delivered. To stop the fleet, use the hardware stop or run "allstop stop".',
    };
  }
  if (press?.state === 'calling') return ofVerdict({ kind: 'in-progress', headline: 'Sending the stop…', advice: '' });
  if (press?.state === 'answered' && press.over === summary) return ofStop(press.status);
  if (summary?.stop) return { ...ofVerdict(verdictOn(summary)), stop: summary.stop };
  // With no fleet there is nothing to hold a stop for, so the answer to the press is all there is.
  if (press?.state === 'answered' && press.status.held.length === 0 && summary?.mode === 'unconfigured') {
    return ofStop(press.status);
  }
  if (summary) return ofVerdict(verdictOn(summary));
  return { look: waiting('Starting'), headline: 'Waiting for the console', advice: 'The stop control already works.' };
}
