import { bridge } from '../bridge.ts';
import { perform } from '../state/failures.ts';

export const NOT_A_LOCKOUT = 'Stops this peer only. It is not a lockout: the peer can be given work again at once.';
export const RETIRING =
  'A lost peer counts in every stop until it is retired. It is stopped and counted whenever it is live.';

export function stopPeer(peer: string): () => void {
  return perform(`The stop of ${peer} is not confirmed`, () => bridge.stopPeer({ peer }));
}

export function retirePeer(peer: string): () => void {
  return perform(`${peer} was not retired`, () => bridge.retirePeer({ peer }));
}
