/**
 * Notifications on Linux, straight over D-Bus. Electron's own wait for the desktop's answer on the main thread, so a
 * notification service that hangs would hold up every stop for 25 s.
 */
import { sessionBus, Variant, type DBusPromise, type Message, type MessageBus } from 'dbus-native';
import type { Notice } from './notices.ts';

const NAME = 'org.freedesktop.Notifications';
const SERVICE = { destination: NAME, interface: NAME, path: '/org/freedesktop/Notifications' };
const URGENCY = { normal: 1, critical: 2 };
const DEFAULT_EXPIRY = -1;

export class BusNotifications {
  readonly #onClick: () => void;
  readonly #ours = new Set<unknown>();
  #bus: MessageBus | undefined;

  constructor(onClick: () => void) {
    this.#onClick = onClick;
  }

  /** Resolves with the way to take the notification back. */
  async post({ title, body, urgent }: Notice): Promise<() => Promise<void>> {
    const hints = { urgency: new Variant('y', urgent ? URGENCY.critical : URGENCY.normal) };
    const words = ['Allstop', 0, 'allstop-console', title, body, ['default', 'Open the console']];
    const id = await this.#call('Notify', 'susssasa{sv}i', [...words, hints, DEFAULT_EXPIRY]);
    this.#ours.add(id);
    return async () => {
      this.#ours.delete(id);
      // It is an error to close one that has expired.
      await this.#call('CloseNotification', 'u', [id]).catch(() => undefined);
    };
  }

  #call(member: string, signature: string, body: unknown[]): DBusPromise<unknown> {
    return (this.#bus ??= this.#connect()).invoke({ ...SERVICE, member, signature, body });
  }

  #connect(): MessageBus {
    const bus = sessionBus();
    // A failure reaches whoever is calling, and the next call connects afresh.
    bus.connection.on('error', () => undefined).on('close', () => (this.#bus = undefined));
    bus.connection.on('message', ({ member, body }: Message) => {
      if (member === 'ActionInvoked' && this.#ours.has(body?.[0])) this.#onClick();
    });
    void bus.addMatch(`type='signal',interface='${NAME}',member='ActionInvoked'`).catch(() => undefined);
    return bus;
  }
}
