import type { StopStatus } from '../../shared/safety.ts';
import type { Summary } from '../../shared/view.ts';
import { attempt, type Call } from '../state/actions.ts';
import { liveStore } from '../state/hooks.ts';
import { Signal } from '../state/signal.ts';

/** What came of the latest press on this screen, as far as the call itself tells. */
export type Press =
  | { state: 'calling' }
  /** `over` is the summary that was on screen when the answer came, and so is older than it. */
  | { state: 'answered'; status: StopStatus; over: Summary | null }
  | { state: 'failed'; error: string }
  | { state: 'unanswered' };

/** The console answers as soon as the stop is on the wire, which takes milliseconds. */
export const ANSWER_TIMEOUT_MS = 1500;

export const latestPress = new Signal<Press | null>(null);
let presses = 0;

/** Sends first and keeps notes afterwards. */
export function pressStop(stop: Call<StopStatus>): void {
  const call = attempt(stop);
  const thisPress = ++presses;
  const note = (press: Press): void => {
    if (thisPress === presses) latestPress.set(press);
  };
  // An operator who keeps pressing must not keep wiping the warning that the console is not answering.
  const previous = latestPress.get()?.state;
  if (previous !== 'failed' && previous !== 'unanswered') note({ state: 'calling' });
  const timer = setTimeout(() => {
    if (thisPress === presses || latestPress.get()?.state === 'calling') latestPress.set({ state: 'unanswered' });
  }, ANSWER_TIMEOUT_MS);
  void call.then((reply) => {
    clearTimeout(timer);
    note(
      reply.ok
        ? { state: 'answered', status: reply.value, over: liveStore.summary }
        : { state: 'failed', error: reply.error },
    );
  });
}
