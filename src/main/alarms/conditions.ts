/** The alarms that stand for as long as something is so. */
import type { StopStatus } from '../../shared/safety.ts';
import type { Summary } from '../../shared/view.ts';
import type { Peer } from '../fleet/peer.ts';
import type { AlarmBoard } from './board.ts';

export interface Conditions extends Pick<Summary, 'link' | 'history'> {
  peers: Peer[];
  stop: StopStatus | null;
  /** Which certificates are out of date or nearly so, if any. */
  expiry?: string;
}

export function setConditions(board: AlarmBoard, { peers, stop, link, history, expiry = '' }: Conditions): void {
  const when = (holds: boolean, cause: string): [null, string][] => (holds ? [[null, cause]] : []);
  const each = (matching: Peer[], cause: (peer: Peer) => string): [string, string][] =>
    matching.map((peer) => [peer.id, `${peer.id}: ${cause(peer)}.`]);
  const stopDetail = (peer: Peer): string => peer.stop?.view.detail ?? '';
  const moving = peers.filter((peer) => peer.stop?.view.state === 'still-moving');
  const failedAlone = peers.filter(({ stop: attempt }) => attempt?.scope === 'peer' && attempt.view.useHardwareStop);
  const unconfirmed = stop?.outcome === 'unconfirmed' || stop?.outcome === 'nothing-sent';

  board.setCondition('moving-after-stop', each(moving, stopDetail));
  board.setCondition('stop-unconfirmed', [
    ...when(unconfirmed, stop?.headline ?? ''),
    ...each(failedAlone, stopDetail),
  ]);
  board.setCondition('stop-disputed', when(stop?.outcome === 'disputed', stop?.headline ?? ''));
  board.setCondition('link-down', when(link.state === 'down', link.detail));
  board.setCondition('history-failing', when(history.state === 'failing', history.detail));
  board.setCondition('certificate-expiring', when(expiry !== '', expiry));
  // With the link down nobody can be heard, and that is one alarm rather than one for each peer.
  if (link.state !== 'up') return;
  const lost = peers.filter(({ liveness }) => liveness === 'lost');
  board.setCondition(
    'peer-lost',
    each(lost, () => 'not heard for over 10 s'),
  );
}
