/** `Form` is an update, or its text. */
export interface UpdateFeed<Form> {
  subscribe: (listener: (update: Form) => void) => () => void;
  deliver: (update: Form, full: boolean) => void;
}

/** Shares one stream of updates among a page's listeners. Each starts from a full update, never from a partial one. */
export function createUpdateFeed<Form>(requestFullUpdate: () => void): UpdateFeed<Form> {
  const subscriptions = new Set<{ listener: (update: Form) => void; started: boolean }>();
  return {
    subscribe(listener) {
      const subscription = { listener, started: false };
      subscriptions.add(subscription);
      requestFullUpdate();
      return () => void subscriptions.delete(subscription);
    },
    deliver(update, full) {
      for (const subscription of subscriptions) {
        subscription.started ||= full;
        if (subscription.started) subscription.listener(update);
      }
    },
  };
}
