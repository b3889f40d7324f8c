/**
 * A station's link, opened before the station's code has loaded, which broadcasts a stop as its neighbours appear.
 * That proves and locks nothing: the station takes the link over and presses as it always does.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { consoleSubscriptions, newConsoleId } from '../../main/console-address.ts';
import { Commander } from '../../main/safety/commander.ts';
import { Scheduler } from '../../main/safety/scheduler.ts';
import type { Station, StationOptions } from '../../main/station.ts';
import { openConsoleLink } from '../../mesh/console-link.ts';
import { repliesKey } from '../../mesh/keys.ts';
import type { Link, LinkEvents, Sample } from '../../mesh/link.ts';
import type { MeshSettings } from '../../mesh/settings.ts';
import { until } from '../../mesh/until.ts';
import { Refusal } from '../../shared/refusal.ts';

/** Time enough to link up over a local network. A slower link comes up while the rest loads. */
const LINK_MS = 50;
/** The first neighbour does not relay to other peers. Gossip brings each of them within a tenth of a second. */
const GOSSIP_MS = { most: 100, quiet: 25, betweenStops: 5 };

export class HeadStart {
  /** What the station is to be made with. It cannot reach agents, whose answers this link does not listen for. */
  readonly parts: Required<Pick<StationOptions, 'sender' | 'openLink'>>;
  readonly #link: Link;
  /** What the link has said, in order, until there is a station to tell. */
  readonly #news: ((events: LinkEvents) => void)[] = [];
  /** These wait for the press too, since only a peer that is being stopped has its answers recorded. */
  readonly #answers: Sample[] = [];
  #station: LinkEvents | null = null;
  #hasNewNeighbour = false;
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
    const answersKey = repliesKey(consoleId).replace('**', '');
    const scheduler = new Scheduler(settings.limits, onFault);
    const commander = new Commander(consoleId, (key, payload) => this.#link.put(key, payload));
    this.#link = openConsoleLink(settings, consoleSubscriptions(consoleId, false), {
      onSample: (sample): void => {
        if (!this.#station && sample.key.startsWith(answersKey)) this.#answers.push(sample);
        else this.#tell((events) => events.onSample(sample));
      },
      onConnectivity: (up): void => {
        this.#tell((events) => events.onConnectivity(up));
        this.#hasNewNeighbour = up;
      },
      onFault,
    });
    const openLink: StationOptions['openLink'] = (_settings, _subscriptions, events) => {
      this.#station = events;
      return this.#link;
    };
    this.parts = { sender: { consoleId, scheduler, commander }, openLink };
  }

  /** Resolves when no more neighbours are coming, or soon in any case, since the lockout waits for this. */
  async send(): Promise<void> {
    const { scheduler, commander } = this.parts.sender;
    const someoneNew = (mostMs: number): Promise<boolean> => until(() => this.#hasNewNeighbour, mostMs, 1);
    if (!(await someoneNew(LINK_MS))) return;
    const endsAt = performance.now() + GOSSIP_MS.most;
    do {
      this.#hasNewNeighbour = false;
      try {
        // Those who have just had one drop this at their filters, and that costs nothing.
        scheduler.force('broadcast', () => commander.send('stop', null));
        this.#sentAt ??= Date.now();
      } catch (error) {
        this.#tell((events) => events.onFault(error));
      }
      await sleep(GOSSIP_MS.betweenStops);
    } while (performance.now() < endsAt && (await someoneNew(GOSSIP_MS.quiet)));
  }

  /** Tells the station what it has missed, and has it press. To be called with no wait after making it. */
  pressAt(station: Station): void {
    const catchUp = (news: (events: LinkEvents) => void): void => {
      try {
        this.#tell(news);
      } catch (error) {
        station.fault(error);
      }
    };
    for (const news of this.#news.splice(0)) catchUp(news);
    station.stop();
    for (const sample of this.#answers.splice(0)) catchUp((events) => events.onSample(sample));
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
