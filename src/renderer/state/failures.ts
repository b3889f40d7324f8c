import { attempt, type Call } from './actions.ts';
import { Signal } from './signal.ts';

/** The latest action that failed with no form of its own to say so in. It stays until it is dismissed. */
export const latestFailure = new Signal<string | null>(null);

/** A click handler for a one-press action. `failure` says what did not happen, such as "arm-3 was not retired". */
export function perform(failure: string, call: Call<unknown>): () => void {
  return () => {
    void attempt(call).then((reply) => {
      if (!reply.ok) latestFailure.set(`${failure}: ${reply.error}`);
    });
  };
}
