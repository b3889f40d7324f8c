/**
 * Witnessing over the mesh: holds the checkpoints that consoles publish, and hands them back when asked.
 *
 * To be a witness, subscribe to `WITNESS_SUBSCRIPTION` and pass on what arrives there:
 *
 *     const desk = new WitnessDesk({ name: peerId, folder, put: (key, text) => link.put(key, text), onError });
 *     // for each message of kind 'console'; other topics are ignored
 *     desk.take(message);
 *     await desk.close();
 *
 * A console also gives `own`, and calls `announce` when it has signed a checkpoint and `ask` before it verifies.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { newHexId } from '../ids.ts';
import { consoleKey } from '../keys.ts';
import type { Link, Subscription } from '../link.ts';
import type { Message } from '../messages.ts';
import { StrangerLimit, TokenBucket } from '../rate-limit.ts';
import { checkpointSchema, publicKeySchema, type Checkpoint, type Testimony } from './checkpoint.ts';
import { Witness } from './witness.ts';

export const WITNESS_SUBSCRIPTION: Subscription = { key: consoleKey('witness'), delivery: 'lossless' };

/** For witnesses that have joined since the last checkpoint was signed. */
const REPEAT_MS = 10_000;
/** Nobody knows how many witnesses there are, so the asker listens for a fixed time. */
const ROUNDS = 2;
const ROUND_MS = 600;
const MAX_TESTIMONIES = 5000;

const question = z.string().max(64);
const messageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('checkpoint'), checkpoint: checkpointSchema }),
  z.object({ type: z.literal('ask'), question, publicKey: publicKeySchema }),
  z.object({
    type: z.literal('held'),
    question,
    witness: z.string().max(300),
    checkpoints: z.array(checkpointSchema).max(200),
  }),
]);
type WitnessMessage = z.infer<typeof messageSchema>;

export interface DeskOptions {
  /** How a verification names this witness. */
  name: string;
  /** Where others' checkpoints are kept. With null, the desk only asks. */
  folder: string | null;
  put: Link['put'];
  /** Hears of a file that is damaged or cannot be saved. */
  onError: (error: unknown) => void;
  /** This console's latest checkpoint. */
  own?: () => Checkpoint | null;
}

export class WitnessDesk {
  readonly #options: DeskOptions;
  readonly #witness: Promise<Witness | undefined>;
  readonly #offers = new StrangerLimit(new TokenBucket(10, 1), new TokenBucket(200, 50));
  readonly #answers = new StrangerLimit(new TokenBucket(12, 2), new TokenBucket(40, 5));
  readonly #questions = new Map<string, Map<string, Testimony>>();
  readonly #repeater: NodeJS.Timeout;
  #closed = false;

  constructor(options: DeskOptions) {
    const { folder, onError } = options;
    this.#options = options;
    this.#witness =
      folder === null
        ? Promise.resolve(undefined)
        : Witness.open(folder, onError).catch((error: unknown) => {
            onError(error);
            return undefined;
          });
    this.#repeater = setInterval(() => this.announce(), REPEAT_MS).unref();
  }

  announce(): void {
    const checkpoint = this.#options.own?.();
    if (checkpoint) this.#send({ type: 'checkpoint', checkpoint });
  }

  take({ topic, body }: Pick<Message<'console'>, 'topic' | 'body'>): void {
    // Everyone hears every answer, and only the asker needs to read it.
    if (topic !== 'witness' || (body.type === 'held' && this.#questions.size === 0)) return;
    const { data: message } = messageSchema.safeParse(body);
    if (message?.type === 'held') this.#collect(message);
    else if (message?.type === 'checkpoint') {
      const { checkpoint } = message;
      this.#serve(checkpoint.publicKey, this.#offers, (witness) => witness.offer(checkpoint));
    } else if (message) {
      this.#serve(message.publicKey, this.#answers, (witness) => {
        const checkpoints = witness.checkpointsOf(message.publicKey);
        if (checkpoints.length > 0)
          this.#send({ type: 'held', question: message.question, witness: this.#options.name, checkpoints });
      });
    }
  }

  /** What the witnesses in reach hold under this key, with signatures unchecked. Takes a little over a second. */
  async ask(publicKey: string): Promise<Testimony[]> {
    const id = newHexId();
    const heard = new Map<string, Testimony>();
    this.#questions.set(id, heard);
    for (let round = 0; round < ROUNDS; round++) {
      this.#send({ type: 'ask', question: id, publicKey });
      await sleep(ROUND_MS);
    }
    this.#questions.delete(id);
    return [...heard.values()];
  }

  async close(): Promise<void> {
    this.#closed = true;
    clearInterval(this.#repeater);
    await (await this.#witness)?.close();
  }

  #serve(publicKey: string, limit: StrangerLimit, work: (witness: Witness) => unknown): void {
    // A second console on the same data folder has the same key, and is no witness to it.
    if (this.#closed || publicKey === this.#options.own?.()?.publicKey || limit.take(publicKey)) return;
    this.#witness.then((witness) => witness && work(witness)).catch(this.#options.onError);
  }

  #collect({ question: id, witness, checkpoints }: Extract<WitnessMessage, { type: 'held' }>): void {
    const heard = this.#questions.get(id);
    for (const checkpoint of checkpoints) {
      // Known by all its fields, so that a forgery cannot take the place of a true checkpoint.
      const whole = JSON.stringify(checkpoint);
      if (heard && heard.size < MAX_TESTIMONIES && !heard.has(whole)) heard.set(whole, { witness, checkpoint });
    }
  }

  #send(message: WitnessMessage): void {
    if (!this.#closed) this.#options.put(WITNESS_SUBSCRIPTION.key, JSON.stringify(message));
  }
}
