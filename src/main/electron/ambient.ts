/** What the console does outside its windows: the tray, notifications, and keeping the machine awake. */
import { powerSaveBlocker } from 'electron';
import type { Alarm } from '../../shared/alarms.ts';
import { CONTACT_TIMEOUT_MS } from '../../shared/transport.ts';
import type { Update } from '../../shared/view.ts';
import { glanceAt, NO_WORD } from './glance.ts';
import type { Commands } from './menu.ts';
import { AlarmNotices, StopNotices } from './notices.ts';
import { Notifier } from './notifier.ts';
import { openTray } from './tray.ts';

export class Ambient {
  readonly notifier: Notifier;
  readonly #showInTray: ReturnType<typeof openTray>;
  readonly #alarmNotices = new AlarmNotices();
  readonly #silence = setTimeout(() => this.withdraw(), CONTACT_TIMEOUT_MS);
  #stopNotices = new StopNotices();
  #alarms: Alarm[] = [];
  #wakeLock: number | null = null;

  constructor(commands: Commands) {
    this.#showInTray = openTray(commands);
    this.notifier = new Notifier(commands.showConsole);
  }

  take({ summary, alarms, now }: Update, notify: boolean): void {
    this.#silence.refresh();
    this.#alarms = alarms?.alarms ?? this.#alarms;
    this.#showInTray(glanceAt(summary, this.#alarms));
    const { mode, link, peers, stop } = summary;
    // Also while the link to a known fleet is down, since a machine asleep would not reconnect.
    this.#stayAwake(mode === 'fleet' && (link.state === 'up' || peers.total > 0 || stop !== null));

    const ofStop = this.#stopNotices.next(summary, now);
    if (ofStop !== undefined) this.notifier.show('stop', notify ? ofStop : null);
    const ofAlarm = this.#alarmNotices.next(summary, this.#alarms, performance.now());
    if (ofAlarm && notify) this.notifier.show('alarm', ofAlarm);
  }

  /** A new press is answered even if the verdict on it is the same as on the last. */
  expectVerdict(): void {
    this.#stopNotices = new StopNotices();
    this.notifier.show('stop', null);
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
