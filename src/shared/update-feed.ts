import type { Update } from './view.ts';

export interface UpdateFeed {
  subscribe: (listener: (update: Update) => void) => () => void;
  deliver: (update: Update) => void;
}

/** Shares one stream of updates among a page's listeners. Each starts from a full update, never from a partial one. */
export function createUpdateFeed(requestFullUpdate: () => void): UpdateFeed {
  const subscriptions = new Set<{ listener: (update: Update) => void; started: boolean }>();
  return {
    subscribe(listener) {
      const subscription = { listener, started: false };
      subscriptions.add(subscription);
      requestFullUpdate();
      return () => void subscriptions.delete(subscription);
    },
    deliver(update) {
      for (const subscription of subscriptions) {
        subscription.started ||= update.full;
        if (subscription.started) subscription.listener(update);
      }
    },
  };
}
