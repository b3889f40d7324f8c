import { Notification } from 'electron';
import type { Notice } from './notices.ts';

export type Topic = 'stop' | 'alarm' | 'window';

/** Shows at most one notification on each topic, so that a newer one always takes the older one away. */
export class Notifier {
  readonly #onClick: () => void;
  readonly #shown = new Map<Topic, Notification>();

  constructor(onClick: () => void) {
    this.#onClick = onClick;
  }

  show(topic: Topic, notice: Notice | null): void {
    this.#shown.get(topic)?.close();
    this.#shown.delete(topic);
    if (!notice) return;
    const { title, body, urgent } = notice;
    const notification = new Notification({ title, body, urgency: urgent ? 'critical' : 'normal' });
    this.#shown.set(topic, notification);
    notification.on('click', this.#onClick).show();
  }
}
