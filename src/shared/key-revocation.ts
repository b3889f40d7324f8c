/** Revoking one operator key on many agents, for the screen and the command line alike. */
import { revokedText, type AgentRevocation, type KeyRevoked } from './agent-keys.ts';
import type { Reply } from './contract.ts';

/** A silent agent is listened for before it is given up on, so they are asked side by side. */
const AT_ONCE = 64;

/** Asks every peer, whatever becomes of the others. Asking again is harmless. */
export async function revokeOnAgents(
  peers: string[],
  revoke: (peer: string) => Promise<Reply<KeyRevoked>>,
): Promise<AgentRevocation[]> {
  const results: AgentRevocation[] = [];
  const waiting = peers.entries();
  const work = async (): Promise<void> => {
    for (const [index, peer] of waiting) {
      const reply = await revoke(peer);
      results[index] = reply.ok
        ? { peer, status: reply.value.status, detail: revokedText(reply.value) }
        : { peer, status: 'outstanding', detail: reply.error };
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  return results;
}

export const outstandingAmong = (results: AgentRevocation[]): string[] =>
  results.flatMap(({ peer, status }) => (status === 'outstanding' ? [peer] : []));
