/** What the console does outside its windows: the tray, notifications, and keeping the machine awake. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Notification, powerSaveBlocker } from 'electron';
import type { Alarm } from '../../shared/alarms.ts';
import { messageOf } from '../../shared/refusal.ts';
import { CONTACT_TIMEOUT_MS } from '../../shared/transport.ts';
import type { Summary, Update } from '../../shared/view.ts';
import { note } from '../diagnostics/log.ts';
import type { BusNotifications } from './bus-notifications.ts';
import { glanceAt, NO_WORD } from './glance.ts';
import type { Commands } from './menu.ts';
import { AlarmNotices, dated, StopNotices, type Notice } from './notices.ts';
import { Notifier, type TakeBack, type Topic } from './notifier.ts';
import { openTray } from './tray.ts';

/** The D-Bus library is a third of our code, so it loads once the launch is over. */
const LOAD_BUS_AFTER_MS = 1000;

async function openBus(onClick: () => void): Promise<BusNotifications> {
  await sleep(LOAD_BUS_AFTER_MS);
  return new (await import('./bus-notifications.ts')).BusNotifications(onClick);
}

function postNatively({ title, body }: Notice, onClick: () => void): TakeBack {
  const notification = new Notification({ title, body });
  notification.on('click', onClick).show();
  return () => notification.close();
}

export class Ambient {
  readonly #notifier: Notifier;
  readonly #showInTray: ReturnType<typeof openTray>;
  readonly #alarmNotices = new AlarmNotices();
  readonly #silence = setTimeout(() => this.withdraw(), CONTACT_TIMEOUT_MS);
  #stopNotices = new StopNotices();
  #summary: Summary | undefined;
  #alarms: Alarm[] = [];
  #wakeLock: number | null = null;

  constructor(commands: Commands) {
    this.#showInTray = openTray(commands);
    const bus = process.platform === 'linux' ? openBus(commands.showConsole) : null;
    this.#notifier = new Notifier(
      (notice) => bus?.then((open) => open.post(notice)) ?? postNatively(notice, commands.showConsole),
      (error) => note('fault', `The desktop did not take a notification: ${messageOf(error)}`),
    );
  }

  take({ summary, alarms, now }: Update, notify: boolean): void {
    this.#silence.refresh();
    this.#summary = summary;
    this.#alarms = alarms?.alarms ?? this.#alarms;
    this.#showInTray(glanceAt(summary, this.#alarms));
    const { mode, link, peers, stop } = summary;
    // Also while the link to a known fleet is down, since a machine asleep would not reconnect.
    this.#stayAwake(mode === 'fleet' && (link.state === 'up' || peers.total > 0 || stop !== null));

    const ofStop = this.#stopNotices.next(summary, now);
    if (ofStop !== undefined) this.#notifier.show('stop', notify ? ofStop : null);
    const ofAlarm = this.#alarmNotices.next(summary, this.#alarms, performance.now());
    if (ofAlarm !== undefined) this.#notifier.show('alarm', notify ? ofAlarm : null);
  }

  tell(topic: Topic, notice: Notice): void {
    this.#notifier.show(topic, this.#summary ? dated(notice, this.#summary, Date.now()) : notice);
  }

  clearNotifications(): void {
    for (const topic of ['stop', 'alarm', 'window'] as const) this.#notifier.show(topic, null);
  }

  /** A new press is answered even if the verdict on it is the same as on the last. */
  expectVerdict(): void {
    this.#stopNotices = new StopNotices();
    this.#notifier.show('stop', null);
  }

  /** Claims nothing until the next update. */
  withdraw(): void {
    this.#showInTray(NO_WORD);
    this.expectVerdict();
  }

  #stayAwake(wanted: boolean): void {
    if (wanted) this.#wakeLock ??= powerSaveBlocker.start('prevent-app-suspension');
    else if (this.#wakeLock !== null) {
      powerSaveBlocker.stop(this.#wakeLock);
      this.#wakeLock = null;
    }
  }
}
