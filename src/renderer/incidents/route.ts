import { currentScreen } from '../state/navigation.ts';
import { Signal } from '../state/signal.ts';

/** Null for the list of incidents. */
export const shownIncident = new Signal<string | null>(null);

export function openIncident(id: string): void {
  shownIncident.set(id);
  currentScreen.set('incidents');
}
