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
  unconfirmed: danger('Stop unconfirmed'),
  disputed: warning('Stop disputed'),
};

function ofStop(stop: StopStatus): Banner {
  const { headline, advice, useHardwareStop } = stop;
  return { look: OUTCOMES[stop.outcome], headline, advice, useHardwareStop, stop };
}

function ofUndeliveredPress(headline: string, advice: string): Banner {
  return { look: OUTCOMES['nothing-sent'], headline, advice, useHardwareStop: true, dismissible: true };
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
  if (press?.state === 'failed')
    return ofUndeliveredPress('The stop failed. Assume that nothing was sent.', press.error);
  if (press?.state === 'unanswered') {
    return ofUndeliveredPress('The console has not answered the stop', 'Assume that nothing was sent.');
  }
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
