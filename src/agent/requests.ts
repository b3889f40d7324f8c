/** Runs the requests that the door admits, records them, and applies a change at most once. */
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Admitted } from '../mesh/recovery/request-door.ts';
import { FIND_OUT, KEEP_OUTCOMES_MS, outcomeSchema, type ReplyBody } from '../mesh/recovery/wire.ts';
import { agentRequests, failure, RecoveryError, REQUEST_NAMES } from '../shared/recovery.ts';
import type { Outcome, RequestArguments, RequestName, RequestResult } from '../shared/recovery.ts';
import { isTooDeep } from '../shared/nesting.ts';
import { messageOf } from '../shared/refusal.ts';
import type { Logbook } from './logbook.ts';
import { makePrivateFolder, StateFile } from './state-files.ts';

const MAX_AT_ONCE = 16;

export interface Asked {
  /** The same on every attempt at one request. */
  id: string;
  operator: string;
  key: string;
  /** On our monotonic clock, and no later than the first attempt was made, however long this one was on its way. */
  at: number;
}

type Found<Name extends RequestName> = RequestResult<Name> | null | undefined;

export type Handlers = {
  [Name in RequestName]: {
    /** Throws a `RecoveryError` to refuse. */
    run(args: RequestArguments<Name>, asked: Asked): RequestResult<Name> | Promise<RequestResult<Name>>;
    /** For a change that the agent died in: its result, null if it had no effect, or undefined if it had part. */
    findOut?(id: string): Found<Name> | Promise<Found<Name>>;
  };
};

const entrySchema = z.object({ action: z.string(), outcome: outcomeSchema.nullable() });
type Entry = z.infer<typeof entrySchema>;

export class Requests {
  readonly #folder: string;
  readonly #handlers: Handlers;
  readonly #logbook: Logbook;
  readonly #onFault: (error: unknown) => void;
  readonly #underWay = new Map<string, Promise<void>>();

  constructor(stateDir: string, handlers: Handlers, logbook: Logbook, onFault: (error: unknown) => void) {
    this.#folder = join(stateDir, 'requests');
    this.#handlers = handlers;
    this.#logbook = logbook;
    this.#onFault = onFault;
    makePrivateFolder(this.#folder);
    for (const path of readdirSync(this.#folder).map((name) => join(this.#folder, name))) {
      if (Date.now() - statSync(path).mtimeMs > KEEP_OUTCOMES_MS) rmSync(path);
    }
  }

  take(request: Admitted, reply: (body: ReplyBody) => void): void {
    if (this.#underWay.has(request.id)) {
      reply({ kind: 'working' });
      return;
    }
    // A stolen key must not be able to keep its own revocation out by keeping the agent busy.
    if (this.#underWay.size >= MAX_AT_ONCE && request.action !== 'revokeKey') {
      const problem = { code: 'rate-limited', message: 'It is busy. Try again in 1 s.' } as const;
      reply({ kind: 'refused', problem, begun: this.hasBegun(request.id) });
      return;
    }
    const work = this.#answer(request)
      .catch((error: unknown) => {
        // The list of outcomes itself has failed, so nothing can be said about this request or an earlier attempt.
        this.#onFault(error);
        return failure('outcome-unknown', `The agent cannot keep its record of requests: ${messageOf(error)}`);
      })
      .then((outcome) => {
        const { id, action, operator, key } = request;
        const args = isTooDeep(request.args)
          ? '(nested too deeply)'
          : JSON.stringify(request.args ?? null).slice(0, 4096);
        this.#logbook.note('request.answered', { id, action, args, operator, key, ...(!outcome.ok && outcome) });
        reply({ kind: 'answer', outcome });
      })
      .catch(this.#onFault)
      .finally(() => this.#underWay.delete(request.id));
    this.#underWay.set(request.id, work);
  }

  hasBegun(id: string): boolean {
    return this.#underWay.has(id) || existsSync(join(this.#folder, id));
  }

  async drained(): Promise<void> {
    await Promise.all(this.#underWay.values());
  }

  async #answer(request: Admitted): Promise<Outcome<unknown>> {
    const { id, action, operator, key } = request;
    const file = new StateFile(join(this.#folder, id), entrySchema, 1024 * 1024);
    const settle = (outcome: Outcome<unknown>): Outcome<unknown> => {
      file.write({ action, outcome });
      return outcome;
    };
    const name = REQUEST_NAMES.find((known) => known === action);
    if (!name && action !== FIND_OUT) return failure('invalid', 'This agent does not know that request. Update it.');
    if (!name || agentRequests[name].changes) {
      const earlier = file.read();
      if (earlier === 'unusable') return failure('outcome-unknown', "The agent's record of this request is damaged.");
      if (earlier !== 'missing') return earlier.outcome ?? settle(await this.#afterCrash(earlier, id));
    }
    if (!name) return settle(failure('not-applied', 'The request never reached the agent. Nothing was changed.'));

    const args = agentRequests[name].args.safeParse(request.args);
    if (!args.success) return failure('invalid', z.prettifyError(args.error));
    const asked = { id, operator, key, at: request.session.clock - request.ageMs };
    const run = (): Promise<Outcome<unknown>> => this.#run(name, args.data, asked);
    if (!agentRequests[name].changes) return run();
    if (!this.#logbook.note('request.accepted', { id, action, args: args.data, operator, key }, { flush: true })) {
      return failure('not-applied', `Nothing was changed. ${this.#logbook.problem ?? ''}`);
    }
    file.write({ action, outcome: null });
    return settle(await run());
  }

  async #run<Name extends RequestName>(
    name: Name,
    args: RequestArguments<Name>,
    asked: Asked,
  ): Promise<Outcome<unknown>> {
    try {
      return { ok: true, value: await this.#handlers[name].run(args, asked) };
    } catch (error) {
      if (error instanceof RecoveryError) return failure(error.code, error.message);
      this.#onFault(error);
      return failure('agent-fault', messageOf(error));
    }
  }

  async #afterCrash({ action }: Entry, id: string): Promise<Outcome<unknown>> {
    const name = REQUEST_NAMES.find((known) => known === action);
    const value = name && (await this.#handlers[name].findOut?.(id));
    if (value === undefined) return failure('agent-fault', 'The agent was restarted part-way. Check the peer.');
    return value ? { ok: true, value } : failure('not-applied', 'The agent was restarted before it took effect.');
  }
}
