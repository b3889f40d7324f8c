/** The messages that wait for the webhook, and when the next attempt is due. Times are monotonic. */
import type { WebhookDelivery } from '../../shared/webhook.ts';
import type { Failure, Message } from './post.ts';

export const MAX_WAITING = 50;
export const MAX_ATTEMPTS = 8;
const FIRST_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 120_000;
const LONGEST_ASKED_WAIT_MS = 900_000;
const FAILURES_TO_ALARM = 3;

export interface Letter extends Message {
  /** The alarms that it asks somebody to attend to. */
  callsOut?: string[];
  /** Called once, unless it is withdrawn. */
  onEnd?: (delivered: boolean) => void;
}

export class Outbox {
  #letters: Letter[] = [];
  /** Goes only when nothing else waits, and only the latest: an old one would say nothing true. */
  #heartbeat: Letter | undefined;
  readonly #attempts = new WeakMap<Letter, number>();
  #failures = 0;
  #failure: Failure | null = null;
  #dueAt = 0;
  #deliveredAt: number | null = null;
  #dropped = 0;

  get delivery(): WebhookDelivery {
    return {
      deliveredAt: this.#deliveredAt,
      failure: this.#failure?.why ?? null,
      waiting: this.#letters.length + Number(this.#heartbeat !== undefined),
      dropped: this.#dropped,
    };
  }

  /** Why nothing is getting through, once that is more than a hiccup. */
  get trouble(): string | null {
    return this.#failure && (this.#failure.gone || this.#failures >= FAILURES_TO_ALARM) ? this.#failure.why : null;
  }

  add(letter: Letter): void {
    const [oldest] = this.#letters;
    if (this.#letters.push(letter) > MAX_WAITING && oldest) this.#end(oldest, false);
  }

  /** Takes back each letter that calls somebody out for an alarm that is over. Returns all the alarms in them. */
  withdraw(isOver: (alarm: string) => boolean): string[] {
    const outdated = this.#letters.filter(({ callsOut }) => callsOut?.some(isOver));
    this.#letters = this.#letters.filter((letter) => !outdated.includes(letter));
    return outdated.flatMap(({ callsOut = [] }) => callsOut);
  }

  setHeartbeat(letter: Letter): void {
    this.#heartbeat = letter;
  }

  due(now: number): Letter | undefined {
    return now < this.#dueAt || this.#failure?.gone ? undefined : (this.#letters[0] ?? this.#heartbeat);
  }

  /** Takes the outcome of an attempt. */
  settle(letter: Letter, failure: Failure | null, now: number): void {
    this.#failure = failure;
    if (!failure) {
      this.#failures = 0;
      this.#deliveredAt = Date.now();
      if (letter === this.#heartbeat) this.#heartbeat = undefined;
      this.#end(letter, true);
      return;
    }
    const backOffMs = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** this.#failures++) * (1 - Math.random() / 4);
    this.#dueAt = now + Math.max(backOffMs, Math.min(failure.retryAfterMs ?? 0, LONGEST_ASKED_WAIT_MS));
    const attempts = (this.#attempts.get(letter) ?? 0) + 1;
    this.#attempts.set(letter, attempts);
    // One message that the receiver will never take must not hold up the rest for ever.
    if (attempts >= MAX_ATTEMPTS) this.#end(letter, false);
  }

  #end(letter: Letter, delivered: boolean): void {
    if (!this.#letters.includes(letter)) return;
    this.#letters = this.#letters.filter((other) => other !== letter);
    if (!delivered) this.#dropped++;
    letter.onEnd?.(delivered);
  }
}
