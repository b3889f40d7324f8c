import { endpointsOf } from '../../main/settings/saved-fleets.ts';
import type { Station } from '../../main/station.ts';

// Made on first use, since loading collation tables would hold up the launch of a stop.
let collator: Intl.Collator | undefined;

export function byId(left: { id: string }, right: { id: string }): number {
  collator ??= new Intl.Collator('en', { numeric: true });
  return collator.compare(left.id, right.id);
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
