import { Hand } from 'lucide-react';
import type { PeerRow } from '../../shared/fleet.ts';
import type { PeerHold, Service } from '../../shared/roster.ts';
import { danger, waiting, warning } from '../ui/looks.ts';
import type { Look } from '../ui/Status.tsx';

export const HOLD_STATE: Record<PeerHold['state'], Look> = {
  stopping: waiting('Hold: stopping'),
  held: { icon: Hand, word: 'Held', tone: 'strong' },
  unverified: warning('Held, unverified'),
  active: danger('Held, but at work'),
  unconfirmed: danger('Hold not confirmed'),
  releasing: warning('Held elsewhere'),
};

export const SERVICE: Record<Service, string> = {
  'in-service': 'In service',
  'out-of-service': 'Out of service',
  retired: 'Retired',
};

/** A row keeps its last hold when the screen loses its console, and that must not read as safe. */
export function holdOf({ hold, liveness }: PeerRow): PeerHold | null {
  if (!hold || liveness === 'live' || hold.state === 'unconfirmed' || hold.state === 'releasing') return hold ?? null;
  return { ...hold, state: 'unconfirmed', detail: 'Its state is unknown' };
}

export function isUrgent(hold: PeerHold | null): boolean {
  return hold?.state === 'active' || hold?.state === 'unconfirmed';
}
