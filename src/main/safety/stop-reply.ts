import { LOCKOUT_ERROR } from '../../mesh/command-desk.ts';
import { clipped, objectIn, type Body } from '../../mesh/messages.ts';

export const LOCKED_REFUSAL = 'locked before it acknowledged, and now refuses the stop';

/** Null only for a reply that plainly says the stop worked. */
export function refusalIn(reply: Body): string | null {
  if (reply.type === 'error' && reply.error === LOCKOUT_ERROR) return LOCKED_REFUSAL;
  const result = objectIn(reply.result);
  const blocks = Array.isArray(result.content) ? result.content.map(objectIn) : [];
  const facts = objectIn(blocks.find(({ json }) => json !== undefined)?.json);
  const notStopped = Array.isArray(result.not_stopped) ? result.not_stopped.length > 0 : Boolean(result.not_stopped);
  const failed = result.ok === false || result.status === 'error' || Boolean(result.error) || notStopped;
  if (reply.type === 'error' || failed || result.stopped === false || facts.stopped === false) {
    const cause = clipped(reply.error) || clipped(result.error) || clipped(blocks[0]?.text) || clipped(facts.reason);
    return `it could not stop${cause ? `: ${cause}` : ''}`;
  }
  const agreed =
    result.ok === true || (result.ok === undefined && ['success', 'stopped'].includes(clipped(result.status)));
  return reply.type === 'response' && agreed ? null : 'its answer does not say that it stopped';
}
