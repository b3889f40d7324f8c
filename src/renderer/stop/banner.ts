import { Circle, CircleCheck, Lock, Unplug } from 'lucide-react';
import { countOf } from '../../shared/plain-text.ts';
import type { StopOutcome, StopStatus } from '../../shared/safety.ts';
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

const OUTCOMES: Record<StopOutcome, Look> = {
  'nothing-sent': danger('Nothing sent'),
  'in-progress': waiting('Stop in progress'),
  confirmed: { icon: CircleCheck, word: 'Stop confirmed', tone: 'strong' },
  unconfirmed: danger('Stop not confirmed'),
  disputed: warning('Stop disputed'),
};

function ofStop(stop: StopStatus): Banner {
  const { headline, advice, useHardwareStop } = stop;
  if (stop.outcome !== 'confirmed' || isVerified(stop))
    return { look: OUTCOMES[stop.outcome], headline, advice, useHardwareStop, stop };
  const unseen = countOf(stop.total - stop.stopped, 'peer');
  return {
    look: warning('Stop not verified'),
    headline: `${unseen} acknowledged and locked out, but not seen to stop`,
    advice: `${advice} Check by eye.`.trim(),
    useHardwareStop,
    stop,
  };
}

/** A stop can be confirmed on the word of peers that show neither status nor motion. This takes evidence from all. */
export function isVerified({ outcome, stopped, total }: StopStatus): boolean {
  return outcome === 'confirmed' && stopped === total;
}

/** Without an answer the stop may still have gone out, so "nothing sent" is kept for a call that says so. */
function ofFailedPress(error: string): Banner {
  const failure = { useHardwareStop: true, dismissible: true, advice: error };
  return error.startsWith('Nothing sent')
    ? { ...failure, look: OUTCOMES['nothing-sent'], headline: 'The stop did not reach the console' }
    : { ...failure, look: OUTCOMES.unconfirmed, headline: 'The console has not confirmed that it sent the stop' };
}

function withNoStop({ peers, resume, mode, link }: Summary): Banner {
  const held = 'No stop is held';
  if (resume && resume.outcome !== 'confirmed') {
    const look = resume.outcome === 'in-progress' ? waiting('Resuming') : warning('Resume incomplete');
    return { look, headline: resume.headline, advice: resume.advice };
  }
  if (peers.locked > 0) {
    return {
      look: { icon: Lock, word: 'Locked out', tone: 'medium' },
      headline: `${countOf(peers.locked, 'peer')} locked out, with no stop held here`,
      advice: 'A locked peer refuses work until it is resumed.',
    };
  }
  if (mode === 'unconfigured' || link.state === 'down') {
    return { look: warning(held), headline: 'A stop would reach no peer right now', advice: link.detail };
  }
  return {
    look: { icon: Circle, word: 'Standing by', tone: 'quiet' },
    headline: held,
    advice: resume
      ? `Last resume, by ${resume.by}: ${resume.headline}`
      : 'One press stops every peer and locks it out.',
  };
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
  if (press?.state === 'calling') return { look: OUTCOMES['in-progress'], headline: 'Sending the stop…', advice: '' };
  if (press?.state === 'answered' && press.over === summary) return ofStop(press.status);
  if (summary?.stop) return ofStop(summary.stop);
  // With no fleet there is nothing to hold a stop for, so the answer to the press is all there is.
  if (press?.state === 'answered' && press.status.held.length === 0 && summary?.mode === 'unconfigured') {
    return ofStop(press.status);
  }
  if (summary) return withNoStop(summary);
  return { look: waiting('Starting'), headline: 'Waiting for the console', advice: 'The stop control already works.' };
}
