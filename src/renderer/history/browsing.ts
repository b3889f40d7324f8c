/** What the history screen is showing. It lives outside React, so that a trip to another screen loses nothing. */
import type { HistoryFilter } from '../../shared/history.ts';
import { currentScreen } from '../state/navigation.ts';
import { Signal } from '../state/signal.ts';

export const NO_FILTER: HistoryFilter = { text: '' };
export const historyFilter = new Signal(NO_FILTER);

export type Tool = 'verify' | 'import' | 'export';
/** A tool, or the number of a record. */
export const historyPane = new Signal<Tool | number | null>(null);

export function changeFilter(changes: Partial<HistoryFilter>): void {
  historyFilter.set({ ...historyFilter.get(), ...changes });
}

export function isFiltered({ text, ...rest }: HistoryFilter): boolean {
  return text !== '' || Object.values<unknown>(rest).some((value) => value !== undefined);
}

export function browse(filter: Partial<HistoryFilter>): void {
  historyFilter.set({ ...NO_FILTER, ...filter });
  historyPane.set(null);
  currentScreen.set('history');
}
