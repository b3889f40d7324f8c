/** Revoking one operator key on many agents, for the screen and the command line alike. */
import { revokedText, type AgentRevocation, type KeyRevoked } from './agent-keys.ts';
import type { Reply } from './contract.ts';
import { PROBLEMS, type Outcome } from './recovery.ts';

/** A silent agent is listened for before it is given up on, so they are asked side by side. */
const AT_ONCE = 64;

function judge(reply: Reply<Outcome<KeyRevoked>>, ownKey: boolean): Omit<AgentRevocation, 'peer'> {
  if (!reply.ok) return { status: 'outstanding', detail: reply.error };
  const outcome = reply.value;
  if (outcome.ok) return { status: outcome.value.status, detail: revokedText(outcome.value) };
  // The agent signs its refusal, so turning this very key away is its word that the key is not admitted.
  if (ownKey && outcome.code === 'forbidden') return { status: 'not-enrolled', detail: 'it is not admitted' };
  return { status: 'outstanding', detail: `${PROBLEMS[outcome.code]}: ${outcome.message}` };
}

/** Asks every peer, whatever becomes of the others. Asking again is harmless. `ownKey`: it also signs the requests. */
export async function revokeOnAgents(
  peers: string[],
  revoke: (peer: string) => Promise<Reply<Outcome<KeyRevoked>>>,
  ownKey: boolean,
): Promise<AgentRevocation[]> {
  const results: AgentRevocation[] = [];
  const waiting = peers.entries();
  const work = async (): Promise<void> => {
    for (const [index, peer] of waiting) results[index] = { peer, ...judge(await revoke(peer), ownKey) };
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return results;
}

export const outstandingAmong = (results: AgentRevocation[]): string[] =>
  results.flatMap(({ peer, status }) => (status === 'outstanding' ? [peer] : []));
