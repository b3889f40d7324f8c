/** One WebSocket to the plugin and the zenoh-ts session on it, with the watch on both that zenoh-ts does not keep. */
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Config, Locality, Session, type Sample } from '@eclipse-zenoh/zenoh-ts';
import { messageOf } from '../../shared/refusal.ts';
import type { Terms } from './messages.ts';
import { openSocket, type Socket } from './socket.ts';

const BEAT_MS = 200;
/** How long the gateway may take to let us in, and then how far behind it may fall. */
export const PATIENCE_MS = 3000;

const SILENT = 'it does not answer. Check the address, the network and any firewall';
const NOT_A_GATEWAY = "its WebSocket opens, but does not answer as version 1.10 of Zenoh's remote-api plugin does";
const BEHIND = `nothing newer than ${PATIENCE_MS / 1000} s has come from it. It is frozen, or the network is down or too slow`;

export interface Plan {
  url: string;
  tls: Terms['tls'];
  /** Whole keys, with the namespace. */
  keys: string[];
  onSample: (sample: Sample) => void;
  /** Given the Zenoh ids of the gateway's neighbours, before the connection opens and then at every beat. */
  onNeighbours?: (ids: string[]) => void;
  /** Called once, whether or not it had opened, and never after `close`. */
  onEnd: (why: string) => void;
}

/**
 * The plugin queues samples and answers for a socket in one line, without limit. So whatever arrives is newer than the
 * latest question that has been answered, and by asking all the time we know that nothing we pass on is old.
 */
export class Connection {
  /** Set while it is subscribed and has not ended. */
  session: Session | null = null;
  /** Resolves once `session` is set, and never if the connection ends first. */
  readonly opened: Promise<void>;
  readonly #plan: Plan;
  readonly #watchdog = setInterval(() => this.#isCurrent(), BEAT_MS);
  #socket: Socket | undefined;
  #ended = false;
  #currentAsOf = moment();

  constructor(plan: Plan) {
    this.#plan = plan;
    this.opened = new Promise((resolve) => {
      this.#run(resolve).catch((error: unknown) => this.end(messageOf(error)));
    });
  }

  /** Resolves when the gateway has dealt with all that was sent before, or when that can no longer be known. */
  async roundTrip(): Promise<void> {
    await this.session?.newTimestamp().catch(() => this.end(BEHIND));
  }

  end(why: string): void {
    if (this.#ended) return;
    this.close();
    this.#plan.onEnd(why);
  }

  close(): void {
    this.#ended = true;
    this.session = null;
    clearInterval(this.#watchdog);
    this.#socket?.cut();
  }

  async #run(onOpen: () => void): Promise<void> {
    const { url, tls, keys, onSample, onNeighbours } = this.#plan;
    this.#socket = openSocket(url, tls, (why) => this.end(why));
    const { webSocket } = this.#socket;
    await once(webSocket, 'open');
    // zenoh-ts makes its own socket, with no way to give it a certificate, and then polls and retries for minutes.
    // Handed one that is open, it does none of that.
    Object.assign(globalThis, {
      WebSocket: function () {
        return webSocket;
      },
    });
    const session = await this.#ask(() => Session.open(new Config(url, 2 * PATIENCE_MS)));
    const handler = (sample: Sample): void => {
      if (this.#isCurrent()) onSample(sample);
    };
    const subscribing = keys.map((key) => session.declareSubscriber(key, { handler, allowedOrigin: Locality.REMOTE }));
    const [info] = await this.#ask(() => Promise.all([session.info(), ...subscribing]));
    while (!this.#ended) {
      if (onNeighbours) {
        const transports = await this.#ask(() => info.transports());
        if (this.#isCurrent()) onNeighbours(transports.map((transport) => transport.zid().toString()));
      }
      if (!this.#isCurrent()) return;
      this.session = session;
      onOpen();
      await sleep(BEAT_MS);
      if (!onNeighbours) await this.#ask(() => this.roundTrip());
    }
  }

  async #ask<Answer>(question: () => Promise<Answer>): Promise<Answer> {
    const askedAt = moment();
    const answer = await question();
    this.#currentAsOf = askedAt;
    return answer;
  }

  #isCurrent(): boolean {
    const [now, then] = [moment(), this.#currentAsOf];
    if (Math.max(now.steady - then.steady, now.wall - then.wall) > PATIENCE_MS) {
      const greeted = this.#socket?.webSocket.readyState === 1;
      this.end(this.session ? BEHIND : greeted ? NOT_A_GATEWAY : SILENT);
    }
    return !this.#ended;
  }
}

/** The steady clock stands still while the machine sleeps. The wall clock may be set forward, which costs a redial. */
function moment(): { steady: number; wall: number } {
  return { steady: performance.now(), wall: Date.now() };
}
