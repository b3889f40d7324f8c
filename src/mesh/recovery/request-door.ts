/** The agent's end of the channel. It lets in only what is signed, meant for this launch, fresh, unused and allowed. */
import { jsonOrUndefined } from '../../shared/json.ts';
import type { AgentStatus, Problem } from '../../shared/recovery.ts';
import { newHexId } from '../ids.ts';
import { MAX_PAYLOAD_BYTES, type Sample } from '../link.ts';
import { TokenBucket } from '../rate-limit.ts';
import type { Signer } from '../signing.ts';
import { Seal } from './seal.ts';
import { answerKey, readMessage, signMessage, statusKey, type ReplyBody, type Session } from './wire.ts';
import { challengeSchema, MAX_ECHOES, type WireMessage } from './wire.ts';

const FRESH_MS = 30_000;
const MAX_REQUEST_BYTES = 32 * 1024;
const MAX_SEALED_BYTES = MAX_PAYLOAD_BYTES - 1024;

const NOT_ENROLLED = `This key is not the agent's owner or an admin. "allstop agent enrol" on the peer admits it.`;

export type Admitted = WireMessage<'request'> & { key: string };

export interface DoorOptions {
  peer: string;
  signer: Signer;
  put(key: string, payload: string): void;
  /** The one access check, for every request. */
  admits(key: string): boolean;
  hasBegun(requestId: string): boolean;
  /** A console is waiting for the next `announce`. */
  onChallenged(): void;
  onRequest(request: Admitted, reply: (body: ReplyBody) => void): void;
  onRefused(cause: string, request: Admitted): void;
}

export class RequestDoor {
  readonly #options: DoorOptions;
  readonly #launch = newHexId();
  readonly #seal = new Seal();
  /** Nonces and when each may be forgotten, oldest first. Signature checks bound how fast this can grow. */
  readonly #spent = new Map<string, number>();
  readonly #echoes = new Set<string>();
  readonly #promptAnswers = new TokenBucket(20, 10);
  readonly #perOperator = new TokenBucket(60, 20);
  readonly #strangers = new TokenBucket(40, 10);
  /** What signature checks that come to nothing may cost, so that a flood cannot keep a stop waiting. */
  readonly #wasted = new TokenBucket(400, 200);

  constructor(options: DoorOptions) {
    this.#options = options;
  }

  get #session(): Session {
    return { launch: this.#launch, clock: performance.now() };
  }

  announce(status: AgentStatus): void {
    const { peer, signer } = this.#options;
    const message = { peer, session: this.#session, wallClock: Date.now(), status, echoes: [...this.#echoes] };
    this.#echoes.clear();
    this.#options.put(statusKey(peer), signMessage('status', message, signer));
  }

  receive(sample: Sample): void {
    if (!sample.payload || sample.payload.length > MAX_REQUEST_BYTES) return;
    const received = readMessage('request', sample);
    if (!received) {
      this.#takeChallenge(sample.payload);
      return;
    }
    const request = { ...received.message, key: received.key };
    const drop = (cause: string): void => this.#options.onRefused(cause, request);
    // Neither of these is answered: the answer could be taken for the outcome of the original.
    if (request.peer !== this.#options.peer) {
      drop('it is meant for another peer');
      return;
    }
    if (this.#spent.has(request.nonce)) {
      drop('it has been used before');
      return;
    }
    if (this.#wasted.check()) return;
    const admitted = this.#options.admits(request.key);
    if (!admitted && this.#strangers.take()) return;
    if (!received.isGenuine()) {
      this.#wasted.take();
      drop('its signature is wrong');
      return;
    }
    this.#spend(request.nonce);
    const reply = (body: ReplyBody): void => this.#reply(request, body);
    const refuse = (problem: Problem): void => {
      drop(problem.message);
      reply({ kind: 'refused', problem, begun: this.#options.hasBegun(request.id) });
    };
    if (!admitted) {
      refuse({ code: 'forbidden', message: NOT_ENROLLED });
      return;
    }
    const { launch, clock } = request.session;
    if (launch !== this.#launch || Math.abs(performance.now() - clock) > FRESH_MS) {
      drop('it is too old, or from before this agent started');
      reply({ kind: 'out-of-date', session: this.#session });
      return;
    }
    const limited = this.#perOperator.take(request.key);
    if (limited) {
      refuse({ code: 'rate-limited', message: `Try again in ${limited.retryAfterS} s.` });
      return;
    }
    this.#options.onRequest(request, reply);
  }

  #takeChallenge(payload: Buffer): void {
    const { data } = challengeSchema.safeParse(jsonOrUndefined(String(payload)));
    if (!data || this.#echoes.size >= MAX_ECHOES) return;
    this.#echoes.add(data.challenge);
    if (!this.#promptAnswers.take()) this.#options.onChallenged();
  }

  #spend(nonce: string): void {
    const now = performance.now();
    for (const [old, until] of this.#spent) {
      if (until > now) break;
      this.#spent.delete(old);
    }
    this.#spent.set(nonce, now + 2 * FRESH_MS);
  }

  #reply(request: Admitted, body: ReplyBody): void {
    const sealed = this.#seal.close(body, request.sealTo);
    if (sealed === null) return;
    if (sealed.length > MAX_SEALED_BYTES) {
      const problem = { code: 'too-large', message: 'The answer does not fit in one message.' } as const;
      this.#reply(request, { kind: 'refused', problem, begun: true });
      return;
    }
    const { peer, signer } = this.#options;
    const message = { peer, nonce: request.nonce, sealedBy: this.#seal.publicKey, sealed };
    this.#options.put(answerKey(request.asker), signMessage('reply', message, signer));
  }
}
