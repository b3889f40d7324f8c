/** What a second operator is shown of a request, on the screen and on the command line alike. */
import type { ApprovalRequest, PeerList } from './shift.ts';

function listed({ names, count }: PeerList): string {
  return names.join(', ') + (count > names.length ? ` and ${count - names.length} more` : '') || 'None';
}

export function approvalFacts(request: ApprovalRequest, time: (at: number) => string): [string, string][] {
  const { id, purpose, by, reason, stops, peers, unsettled, expiresAt } = request;
  const isDrill = purpose === 'drill';
  const facts = {
    Request: `${isDrill ? 'Stop and resume the fleet, as a drill' : 'Resume the fleet'} (${id.slice(0, 8)})`,
    By: by,
    Reason: reason,
    ...(!isDrill && {
      'Stopped by': stops.map((stop) => `${stop.by} at ${time(stop.at)}`).join('; ') || 'No stop that its console saw',
    }),
    [isDrill ? 'Stops and locks' : 'Unlocks']: listed(peers),
    ...(unsettled.count > 0 && { 'At work or silent': listed(unsettled) }),
    Expires: time(expiresAt),
  };
  return Object.entries(facts);
}
