import type { Bridge } from '../../shared/contract.ts';
import type { ViewStore } from './view-store.ts';

/** The console sends an update at least once a second. */
export const CONTACT_TIMEOUT_MS = 3000;
const TICK_MS = 1000;

/** Feeds a store from a console for the life of the page, and tells it when the updates cease. */
export function follow(source: Pick<Bridge, 'subscribe'>, store: ViewStore): void {
  let watchdog: ReturnType<typeof setTimeout>;
  let clockOffsetMs = 0;

  function expectUpdateWithin(limitMs: number): void {
    clearTimeout(watchdog);
    watchdog = setTimeout(() => {
      expectUpdateWithin(TICK_MS);
      store.loseContact(Date.now() + clockOffsetMs);
    }, limitMs);
  }

  expectUpdateWithin(CONTACT_TIMEOUT_MS);
  source.subscribe((update) => {
    // A browser at the far end of a tunnel has a clock of its own.
    clockOffsetMs = update.now - Date.now();
    store.apply(update);
    expectUpdateWithin(CONTACT_TIMEOUT_MS);
  });
}
