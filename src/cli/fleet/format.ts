import { endpointsOf } from '../../main/settings/saved-fleets.ts';
import type { Station } from '../../main/station.ts';
import { compareText } from '../../shared/plain-text.ts';

export function byId(left: { id: string }, right: { id: string }): number {
  return compareText(left.id, right.id);
}

export function milliseconds(value: number | null | undefined): string {
  return typeof value === 'number' ? `${value.toFixed(0)} ms` : '-';
}

interface FleetLabel {
  name: string;
  endpoints: string[];
  namespace: string;
}

/** With its address, since variables can send a profile's name elsewhere. */
export function fleetOf({ settings }: Station): FleetLabel {
  return { name: settings.name, endpoints: endpointsOf(settings), namespace: settings.namespace };
}

export function fleetLine({ name, endpoints, namespace }: FleetLabel): string {
  return `Fleet: ${name} (${endpoints.join(', ')}; namespace ${namespace})`;
}
