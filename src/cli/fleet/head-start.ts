/**
 * A station's link, opened before the station's code has loaded, which broadcasts one stop as soon as it is up. That
 * proves and locks nothing: the station takes the link over and presses as it always does.
 */
import { consoleSubscriptions, newConsoleId } from '../../main/console-address.ts';
import { Commander } from '../../main/safety/commander.ts';
import { Scheduler } from '../../main/safety/scheduler.ts';
import type { Station, StationOptions } from '../../main/station.ts';
import { openConsoleLink } from '../../mesh/console-link.ts';
import type { Link, LinkEvents } from '../../mesh/link.ts';
import type { MeshSettings } from '../../mesh/settings.ts';
import { until } from '../../mesh/until.ts';
import { Refusal } from '../../shared/refusal.ts';

export class HeadStart {
  /** What the station is to be made with. It cannot reach agents, whose answers this link does not listen for. */
  readonly parts: Required<Pick<StationOptions, 'sender' | 'openLink'>>;
  readonly #link: Link;
  /** What the link has said, in order, until there is a station to tell. */
  readonly #news: ((events: LinkEvents) => void)[] = [];
  #station: LinkEvents | null = null;
  #sentAt: number | null = null;

  /** Null if there can be no link. The station finds that out for itself, and reports it. */
  static open(settings: MeshSettings): HeadStart | null {
    try {
      return new HeadStart(settings);
    } catch (error) {
      if (error instanceof Refusal) return null;
      throw error;
    }
  }

  private constructor(settings: MeshSettings) {
    const onFault = (error: unknown): void => this.#tell((events) => events.onFault(error));
    const consoleId = newConsoleId(settings);
    const scheduler = new Scheduler(settings.limits, onFault);
    const commander = new Commander(consoleId, (key, payload) => this.#link.put(key, payload));
    this.#link = openConsoleLink(settings, consoleSubscriptions(consoleId, false), {
      onSample: (sample): void => this.#tell((events) => events.onSample(sample)),
      onConnectivity: (up): void => {
        this.#tell((events) => events.onConnectivity(up));
        if (!up || this.#station || this.#sentAt !== null) return;
        scheduler.force('broadcast', () => commander.send('stop', null));
        this.#sentAt = Date.now();
      },
      onFault,
    });
    const openLink: StationOptions['openLink'] = (_settings, _subscriptions, events) => {
      this.#station = events;
      return this.#link;
    };
    this.parts = { sender: { consoleId, scheduler, commander }, openLink };
  }

  async sent(mostMs: number): Promise<void> {
    await until(() => this.#sentAt !== null, mostMs, 1);
  }

  /** Tells the station what it has missed, and has it press. To be called with no wait after making it. */
  pressAt(station: Station): void {
    for (const news of this.#news.splice(0)) {
      try {
        this.#tell(news);
      } catch (error) {
        station.fault(error);
      }
    }
    station.stop();
    if (this.#sentAt === null) return;
    const summary = 'Sent a first stop while the command was starting';
    station.history.record({
      kind: 'stop.ahead',
      severity: 'info',
      summary,
      actor: station.operator,
      at: this.#sentAt,
    });
  }

  close(): Promise<void> {
    return this.#link.close();
  }

  #tell(news: (events: LinkEvents) => void): void {
    if (this.#station) news(this.#station);
    else this.#news.push(news);
  }
}
