import { createContext, use, useCallback, useSyncExternalStore } from 'react';
import type { PeerRow } from '../../shared/fleet.ts';
import type { Summary } from '../../shared/view.ts';
import { ViewStore } from './view-store.ts';

export const liveStore = new ViewStore();

/** The picture that the components below it show. Playback provides its own, which makes the fleet screen read-only. */
export const StoreContext = createContext(liveStore);

/** `select` must return the same value for as long as nothing it reads has changed. */
export function useView<Value>(select: (store: ViewStore) => Value): Value {
  const store = use(StoreContext);
  return useSyncExternalStore(store.subscribe, () => select(store));
}

export function useIsLiveStore(): boolean {
  return use(StoreContext) === liveStore;
}

/** Null while the console is not being heard, so that nothing old is shown as current. */
export function useSummary(): Summary | null {
  return useView((store) => (store.contact === 'live' ? store.summary : null));
}

export function useRow(id: string): PeerRow | undefined {
  const store = use(StoreContext);
  const subscribe = useCallback((listener: () => void) => store.subscribeToRow(id, listener), [store, id]);
  return useSyncExternalStore(subscribe, () => store.row(id));
}
