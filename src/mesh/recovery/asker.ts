/** The console's end of the channel: it signs a request, repeats it until it is answered, and checks the answer. */
import { failure, type Outcome } from '../../shared/recovery.ts';
import { newHexId } from '../ids.ts';
import type { Sample } from '../link.ts';
import type { Signer } from '../signing.ts';
import { Seal } from './seal.ts';
import { answerKey, readMessage, replySchema, requestKey, signMessage, type ReplyBody, type Session } from './wire.ts';

const REPEAT_MS = 1000;
/** An agent that is at work says so in answer to each repeat, so only silence counts. */
const MAX_SILENT_ATTEMPTS = 5;
const MAX_ATTEMPTS = 900;

/** An agent as it last announced itself. */
export interface Addressee {
  peer: string;
  key: string;
  session: Session;
  /** On our monotonic clock. */
  heardAt: number;
}

export interface Question {
  id: string;
  action: string;
  args: unknown;
  operator: string;
  signer: Signer;
}

export interface Heard {
  outcome: Outcome<unknown>;
  /** The outcome is the agent's answer, and not a refusal at its door or our own giving up. */
  answered: boolean;
  /** False when an attempt may have been acted on without our hearing of it. */
  certain: boolean;
}

export class Asker {
  readonly #id = newHexId();
  readonly replyKey = answerKey(this.#id);
  readonly #seal = new Seal();
  readonly #put: (key: string, payload: string) => void;
  readonly #attempts = new Map<string, { to: Addressee; onReply(body: ReplyBody): void }>();
  readonly #abandon = new Set<() => void>();

  constructor(put: (key: string, payload: string) => void) {
    this.#put = put;
  }

  ask(to: Addressee, { signer, ...question }: Question): Promise<Heard> {
    return new Promise((resolve) => {
      const nonces: string[] = [];
      let { session, heardAt } = to;
      const askedAt = performance.now();
      let silent = 0;
      const finish = (heard: Heard): void => {
        clearInterval(timer);
        this.#abandon.delete(giveUp);
        for (const nonce of nonces) this.#attempts.delete(nonce);
        resolve(heard);
      };
      const giveUp = (): void => {
        finish({
          outcome: failure('unreachable', `The agent on ${to.peer} did not answer.`),
          answered: false,
          certain: false,
        });
      };
      const onReply = (body: ReplyBody): void => {
        if (body.kind === 'answer') {
          finish({ outcome: body.outcome, answered: true, certain: true });
          return;
        }
        if (body.kind === 'working') {
          silent = 0;
          return;
        }
        if (body.kind === 'refused') {
          finish({ outcome: { ok: false, ...body.problem }, answered: false, certain: !body.begun });
          return;
        }
        session = body.session;
        heardAt = performance.now();
        attempt();
      };
      const attempt = (): void => {
        if (silent++ >= MAX_SILENT_ATTEMPTS || nonces.length >= MAX_ATTEMPTS) {
          giveUp();
          return;
        }
        const nonce = newHexId();
        nonces.push(nonce);
        this.#attempts.set(nonce, { to, onReply });
        const now = { launch: session.launch, clock: session.clock + performance.now() - heardAt };
        const address = { peer: to.peer, session: now, asker: this.#id, sealTo: this.#seal.publicKey };
        this.#put(
          requestKey(to.peer),
          signMessage('request', { ...question, ...address, nonce, ageMs: performance.now() - askedAt }, signer),
        );
      };
      const timer = setInterval(attempt, REPEAT_MS);
      this.#abandon.add(giveUp);
      attempt();
    });
  }

  receive(sample: Sample): void {
    const reply = this.#attempts.size > 0 ? readMessage('reply', sample) : null;
    const attempt = reply && this.#attempts.get(reply.message.nonce);
    if (!attempt || reply.key !== attempt.to.key || reply.message.peer !== attempt.to.peer) return;
    if (!reply.isGenuine()) return;
    const body = replySchema.safeParse(this.#seal.open(reply.message.sealed, reply.message.sealedBy)).data;
    if (!body) return;
    // An attempt is answered once, so copies of a reply cannot keep a request waiting.
    this.#attempts.delete(reply.message.nonce);
    attempt.onReply(body);
  }

  close(): void {
    for (const giveUp of this.#abandon) giveUp();
  }
}
