import type { Bridge } from '../../shared/contract.ts';
import { CONTACT_TIMEOUT_MS } from '../../shared/transport.ts';
import type { ViewStore } from './view-store.ts';

const TICK_MS = 1000;

/**
 * Feeds a store from a console for the life of the page, and tells it when the updates cease. Returns the way to say
 * that they have, for whoever knows sooner.
 */
export function follow(source: Pick<Bridge, 'subscribe'>, store: ViewStore): () => void {
  let watchdog: ReturnType<typeof setTimeout>;
  let clockOffsetMs = 0;

  function lose(): void {
    expectUpdateWithin(TICK_MS);
    store.loseContact(Date.now() + clockOffsetMs);
  }

  function expectUpdateWithin(limitMs: number): void {
    clearTimeout(watchdog);
    watchdog = setTimeout(lose, limitMs);
  }

  expectUpdateWithin(CONTACT_TIMEOUT_MS);
  source.subscribe((update) => {
    // A browser at the far end of a tunnel has a clock of its own.
    clockOffsetMs = update.now - Date.now();
    store.apply(update);
    expectUpdateWithin(CONTACT_TIMEOUT_MS);
  });
  return lose;
}
