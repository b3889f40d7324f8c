/** Takes commands off the mesh, refuses the bad ones as upstream does, and replies. */
import { newHexId, wireTime } from './ids.ts';
import { isIdentifier, replyKey } from './keys.ts';
import { clipped, type Body, type Parsed } from './messages.ts';
import { isObject } from './python-json.ts';
import { StrangerLimit, TokenBucket } from './rate-limit.ts';
import { ReplayCache } from './replay-cache.ts';
import type { Limits } from './settings.ts';

/** What a locked peer answers to anything that the lockout refuses. */
export const LOCKOUT_ERROR = 'command rejected';
const READS = new Set(['status', 'state', 'features', 'describe_tool']);

export type Answer = { result: Body } | { error: string };

export interface DeskOptions {
  id: string;
  limits: Limits;
  answer(action: string, command: Body, message: Parsed): Answer | Promise<Answer>;
  send(key: string, reply: Body): void;
  onRefused(cause: string, message: Parsed): void;
  onFault(error: unknown): void;
}

export class CommandDesk {
  readonly #options: DeskOptions;
  readonly #turns: ReplayCache<true>;
  readonly #rate = new StrangerLimit(new TokenBucket(60, 40), new TokenBucket(400, 200));
  readonly #rateReplies = new TokenBucket(40, 20);

  constructor(options: DeskOptions) {
    this.#options = options;
    const { replayCacheMax, freshnessS, forwardSkewS } = options.limits;
    this.#turns = new ReplayCache(replayCacheMax, (freshnessS + forwardSkewS) * 1000);
  }

  receive(message: Parsed): void {
    const options = this.#options;
    const { sender_id: sender = '', turn_id: named = null, command } = message.body;
    // Upstream runs a command that names no turn, and it may be a stop.
    const turn = named === null || named === '' ? newHexId() : named;
    if (sender === options.id) return;
    if ((sender !== '' && !isIdentifier(sender)) || !isIdentifier(turn)) {
      options.onRefused('its sender or turn is not a plain identifier', message);
      return;
    }
    const reply = (answer: Answer): void => {
      if (sender === '') return;
      const type = 'error' in answer ? 'error' : 'response';
      const body = { type, responder_id: options.id, turn_id: turn, ...answer, timestamp: wireTime() };
      options.send(replyKey(sender, options.id, turn), body);
    };
    const refuse = (error: string): void => {
      options.onRefused(error, message);
      reply({ error });
    };
    const action = isObject(command) ? (command.action ?? 'status') : null;
    const limited = action === 'stop' ? null : this.#rate.take(sender);
    if (limited) {
      if (!this.#rateReplies.take()) refuse(limited.message);
    } else if (!isObject(command)) refuse('validation: command must be an object');
    else if (typeof action !== 'string') refuse('validation: action must be a string');
    else if (this.#isReplay(action, sender, turn)) refuse('duplicate command rejected (replay)');
    else this.#run(() => options.answer(clipped(action, 64), command, message), reply);
  }

  #isReplay(action: string, sender: string, turn: string): boolean {
    if (READS.has(action)) return false;
    const key = `${sender}/${turn}`;
    if (this.#turns.get(key)) return true;
    // Past the sender's share a turn goes unremembered, and the command, which may be a stop, still runs.
    this.#turns.add(key, sender, true);
    return false;
  }

  #run(work: () => Answer | Promise<Answer>, reply: (answer: Answer) => void): void {
    const fail = (error: unknown): void => {
      this.#options.onFault(error);
      reply({ error: 'dispatch error' });
    };
    try {
      const answer = work();
      if (answer instanceof Promise) answer.then(reply).catch(fail);
      else reply(answer);
    } catch (error) {
      fail(error);
    }
  }
}
