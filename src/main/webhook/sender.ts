/** Tells the webhook of alarms, and that the console is alive. It runs on its own timer, so a stop never waits for it. */
import { hostname } from 'node:os';
import { Refusal } from '../../shared/refusal.ts';
import { WEBHOOK_RESTORED, type WebhookDelivery, type WebhookSettings } from '../../shared/webhook.ts';
import { toldOutcome } from '../../shared/stop-verdict.ts';
import { modifiedAt } from '../json-file.ts';
import type { Station } from '../station.ts';
import { AlarmNews, needsAttention, type News } from './alarm-news.ts';
import { Outbox, type Letter } from './outbox.ts';
import { newMessage, post, type Failure, type Message } from './post.ts';
import { readSettings, readTarget, settingsPath } from './store.ts';
import type { Target } from './target.ts';

const TICK_MS = 500;

/** All that belongs to one setting of the webhook. A new address starts afresh, and hears of every standing alarm. */
interface Run {
  settings: WebhookSettings;
  /** Read once, so that a key store that locks when the operator walks away does not silence the webhook. */
  target?: Target;
  news: AlarmNews;
  outbox: Outbox;
  heartbeatAt: number;
  sending: boolean;
  /** What the history last said of the receiver. */
  recorded?: 'reached' | 'failing';
  ended: AbortController;
}

export class WebhookSender {
  readonly #station: Station;
  readonly #timer = setInterval(() => this.#tick(), TICK_MS).unref();
  #run: Run | null = null;
  #readVersion = 0;
  #settingsProblem: string | null = null;

  constructor(station: Station) {
    this.#station = station;
  }

  get delivery(): WebhookDelivery | null {
    return this.#run?.outbox.delivery ?? null;
  }

  /** Waits for nothing. Alarms that were not delivered are still on the board at the next start. */
  close(): void {
    clearInterval(this.#timer);
    this.#run?.ended.abort();
  }

  #tick(): void {
    const station = this.#station;
    try {
      this.#followSettings();
      if (this.#run) this.#step(this.#run, performance.now());
      const trouble = this.#settingsProblem ?? this.#run?.outbox.trouble ?? null;
      station.alarms.board.setCondition('webhook-failing', trouble === null ? [] : [[null, trouble]]);
    } catch (error) {
      station.fault(error);
    }
  }

  #followSettings(): void {
    const { workstation } = this.#station;
    const version = modifiedAt(settingsPath(workstation));
    if (version === this.#readVersion) return;
    this.#readVersion = version;
    this.#run?.ended.abort();
    this.#run = this.#settingsProblem = null;
    try {
      const settings = readSettings(workstation);
      if (settings?.restored) throw new Refusal(WEBHOOK_RESTORED);
      const fresh = { news: new AlarmNews(), outbox: new Outbox(), ended: new AbortController() };
      this.#run = settings && { settings, ...fresh, heartbeatAt: 0, sending: false };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#settingsProblem = error.message;
    }
  }

  #step(run: Run, now: number): void {
    const { settings, outbox } = run;
    const { alarms } = this.#station.alarms.board.view();
    const standing = new Set(alarms.filter(needsAttention).map(({ id }) => id));
    // An alarm that was dealt with while its message waited must call nobody out. Those beside it go again.
    if (!run.sending) run.news.retell(outbox.withdraw((id) => !standing.has(id)));
    for (const news of run.news.next(alarms, settings.waitS * 1000, now)) outbox.add(this.#letterOf(run, news));
    if (now >= run.heartbeatAt) {
      run.heartbeatAt = now + settings.heartbeatS * 1000;
      outbox.setHeartbeat(this.#heartbeat(run, standing.size));
    }
    this.#recordHealth(run);
    const letter = run.sending ? undefined : outbox.due(now);
    if (!letter) return;
    run.sending = true;
    void this.#attempt(run, letter)
      .then((failure) => run.ended.signal.aborted || outbox.settle(letter, failure, performance.now()))
      .finally(() => (run.sending = false));
  }

  /** For `allstop webhook status`. The alarm will not do: its return is not recorded until it has been acknowledged. */
  #recordHealth(run: Run): void {
    const { trouble, delivery } = run.outbox;
    const health = trouble !== null ? 'failing' : delivery.deliveredAt !== null ? 'reached' : undefined;
    if (health === run.recorded || !health) return;
    run.recorded = health;
    this.#station.history.record({
      kind: `webhook.${health}`,
      severity: trouble === null ? 'info' : 'warning',
      summary: trouble === null ? 'The webhook is being reached' : `The webhook is not being reached. ${trouble}`,
    });
  }

  async #attempt(run: Run, letter: Letter): Promise<Failure | null> {
    try {
      run.target ??= await readTarget(this.#station.workstation);
      return await post(run.target, letter, { cancel: run.ended.signal });
    } catch (error) {
      if (error instanceof Refusal) return { why: error.message };
      this.#station.fault(error);
      return { why: 'There was a fault in the console.' };
    }
  }

  #letterOf(run: Run, { type, text, ids, data }: News): Letter {
    const message = this.#message(type, text, data);
    const callsOut = type === 'alarms.unacknowledged' ? ids : [];
    const onEnd = (delivered: boolean): void => {
      if (!delivered) run.news.retell(callsOut);
      this.#station.history.record({
        kind: delivered ? 'webhook.sent' : 'webhook.dropped',
        severity: delivered ? 'info' : 'warning',
        summary: `${delivered ? 'Told the webhook' : 'Gave up telling the webhook'} of ${text}`,
        detail: { message: message.id, alarms: ids },
      });
    };
    return { ...message, callsOut, onEnd };
  }

  #heartbeat({ settings, outbox }: Run, unacknowledged: number): Message {
    const { link, peers, stop, history } = this.#station.view.summary();
    const text = `link ${link.state}, ${peers.live} of ${peers.total} peers live, alarms not acknowledged: ${unacknowledged}`;
    return this.#message('console.heartbeat', text, {
      everyS: settings.heartbeatS,
      link: link.state,
      peers,
      stop: stop && toldOutcome(stop),
      history: history.state,
      unacknowledged,
      dropped: outbox.delivery.dropped,
    });
  }

  #message(type: string, text: string, data: object): Message {
    const { settings, consoleId } = this.#station;
    const from = { fleet: settings.name, console: consoleId, host: hostname() };
    return newMessage(type, `Allstop, ${settings.name}: ${text}`, { ...from, ...data });
  }
}
