import type { Alarm } from '../../shared/alarms.ts';
import { bridge } from '../bridge.ts';
import { perform } from '../state/failures.ts';
import { Signal } from '../state/signal.ts';

/** The alarm whose detail is open. It lives here so that the strip at the top can open one. */
export const openAlarm = new Signal<string | null>(null);

export function needsAcknowledging(alarm: Alarm): boolean {
  return alarm.acknowledged === null && alarm.shelved === null;
}

export function stateOf(alarm: Alarm): string {
  if (alarm.shelved) return 'Shelved';
  if (alarm.acknowledged) return 'Acknowledged';
  return alarm.active ? 'Unacknowledged' : 'Cleared, unacknowledged';
}

export function acknowledge(alarms: Alarm[]): () => void {
  return perform('Not acknowledged', () => bridge.acknowledgeAlarms({ ids: alarms.map((alarm) => alarm.id) }));
}
