/** The console's dealings with agents: it asks, records, and finds out what became of a request whose reply was lost. */
import { setTimeout as sleep } from 'node:timers/promises';
import { newHexId } from '../../mesh/ids.ts';
import type { Sample, Subscription } from '../../mesh/link.ts';
import { Asker, type Question } from '../../mesh/recovery/asker.ts';
import { AGENTS_ROOT, FIND_OUT, statusKey } from '../../mesh/recovery/wire.ts';
import type { Signer } from '../../mesh/signing.ts';
import { until } from '../../mesh/until.ts';
import { revokedText } from '../../shared/agent-keys.ts';
import { placeText, resultText } from '../../shared/checkpoints.ts';
import { countOf } from '../../shared/plain-text.ts';
import { agentRequests, failure, PROBLEMS, REQUEST_NAMES } from '../../shared/recovery.ts';
import type { AgentView, Doubt, Outcome, RecoveryResults } from '../../shared/recovery.ts';
import type { RequestArguments, RequestName, RequestResult } from '../../shared/recovery.ts';
import type { NewRecord, Recorder } from '../audit/recorder.ts';
import { Directory, isCurrent, type Entry, type Sighted } from './directory.ts';
import { Unanswered } from './unanswered.ts';

/** An agent announces itself each second, so one that is there is heard within this. */
export const LISTEN_MS = 3000;
const FIND_OUT_PAUSE_MS = 1000;

export interface RecoveryOptions {
  dir: string;
  /** A name, or the gate that gives one and throws a `Refusal` while nobody is signed in. */
  operator: string | ((what: string, changes: boolean) => string);
  history: Recorder;
  /** Rejects with a `Refusal` if the key store cannot be read. */
  signer(): Promise<Signer>;
  put(key: string, payload: string): void;
  onKeyChanged(peer: string, cause: string): void;
  onFault(error: unknown): void;
}

/** For a caller that would rather wait for a doubt to be settled than be told of it later. */
export interface Patience {
  waitMs: number;
  onDoubt(): void;
}

export type RecoveryHandlers = {
  [Name in RequestName]: (input: { peer: string; args: RequestArguments<Name> }) => Promise<RecoveryResults[Name]>;
} & { trustAgentKey: (input: { peer: string; key: string }) => Promise<null>; knownAgents: () => string[] };

/** What the history says of a change that went through, where there is more to say than "done". */
const RESULT_TEXT: { [Name in RequestName]?: (result: RequestResult<Name>) => string } = {
  revert: ({ status, fileCount, head, previous }) =>
    status === 'noop'
      ? 'nothing to change'
      : `${countOf(fileCount, 'file')} changed, as version ${head.slice(0, 7)}; ${previous.slice(0, 7)} undoes it`,
  rewind: (result) => `${result.outcome}, ${resultText(result)}; kept as rewind ${result.id}`,
  forkSession: ({ id }) => `the new session is ${id}`,
  startRun: ({ pid }) => `running as pid ${pid}`,
  revokeKey: revokedText,
};

/** The console's actions. `current` refuses while there is no fleet. */
export function recoveryHandlers(current: () => Recovery): RecoveryHandlers {
  const asking = REQUEST_NAMES.map((name) => [
    name,
    ({ peer, args }: { peer: string; args: RequestArguments<RequestName> }) => current().ask(peer, name, args),
  ]);
  return {
    ...(Object.fromEntries(asking) as Omit<RecoveryHandlers, 'trustAgentKey' | 'knownAgents'>),
    trustAgentKey: ({ peer, key }) => current().trust(peer, key),
    knownAgents: () => current().knownAgents(),
  };
}

export class Recovery {
  readonly subscriptions: Subscription[];
  readonly #options: RecoveryOptions;
  readonly #asker: Asker;
  readonly #directory: Directory;
  readonly #doubts = new Map<string, Doubt>();
  readonly #unanswered: Unanswered;
  #closed = false;

  constructor(options: RecoveryOptions) {
    this.#options = options;
    const put = (key: string, payload: string): void => options.put(key, payload);
    const asker = (this.#asker = new Asker(put));
    const directory = new Directory(options.dir, (peer, cause) => options.onKeyChanged(peer, cause), put);
    this.#directory = directory;
    this.#unanswered = new Unanswered({ ...options, asker, directory, doubts: this.#doubts, describe });
    this.subscriptions = [
      { key: statusKey('*'), delivery: 'latest' },
      { key: this.#asker.replyKey, delivery: 'lossless' },
    ];
  }

  /** Returns whether the sample was one of ours. */
  receive(sample: Sample): boolean {
    if (!sample.key.startsWith(AGENTS_ROOT)) return false;
    if (sample.key === this.#asker.replyKey) this.#asker.receive(sample);
    else this.#directory.receive(sample);
    return true;
  }

  /** Every peer whose agent this console has ever heard, silent ones included. */
  knownAgents(): string[] {
    return this.#directory.knownPeers();
  }

  view(): AgentView[] {
    this.#unanswered.takeUp();
    const entries = [...this.#directory.entries].sort(([a], [b]) => (a < b ? -1 : 1));
    return entries.map(([peer, { key, trusted, stranger }]) => {
      const offeredKey = stranger && (isCurrent(stranger) || !isCurrent(trusted)) ? stranger.key : null;
      const status = trusted?.status ?? UNHEARD;
      return { ...status, peer, key, offeredKey, reachable: isCurrent(trusted), doubt: this.#doubts.get(peer) ?? null };
    });
  }

  async ask<Name extends RequestName>(
    peer: string,
    name: Name,
    args: RequestArguments<Name>,
    patience?: Patience,
  ): Promise<Outcome<RequestResult<Name>>> {
    const { history } = this.#options;
    const { title, changes } = agentRequests[name];
    // An agent answers only signed requests, so even looking takes the operator's key.
    const operator = this.#operatorFor(title, changes);
    const question = { id: newHexId(), action: name, args, operator, signer: await this.#options.signer() };
    const note = (kind: string, text: string, more: object = {}): NewRecord => ({
      kind: `recovery.${kind}`,
      severity: kind === 'failed' || kind === 'unknown' ? 'warning' : 'info',
      peer,
      actor: operator,
      summary: text,
      detail: { request: question.id, action: name, args, ...more },
    });
    const revision = 'revision' in args ? ` (${args.revision.slice(0, 7)})` : '';
    const subject = `${title}${revision}${placeText(args)} on ${peer}`;
    const conclude = (raw: Outcome<unknown>): { outcome: Outcome<RequestResult<Name>>; text: string } => {
      const { outcome, text } = describe(name, raw);
      if (!outcome.ok) history.record(note('failed', `Could not ${subject}: ${text}`, { code: outcome.code }));
      else if (changes) history.record(note('applied', `Applied: ${subject}: ${text}`, { result: outcome.value }));
      // A screen that shows a run's output asks for it every few seconds.
      else if (name === 'runOutput') history.recordSample(`output/${peer}`, note('read', `Asked to ${subject}`));
      else history.record(note('read', `Asked to ${subject}`));
      if (changes) this.#unanswered.forget(question.id);
      return { outcome, text };
    };

    const agent = await this.#find(peer);
    if (!agent.ok) return conclude(agent).outcome;
    if (changes) {
      await this.#unanswered.settle(peer);
      if (this.#doubts.get(peer)?.finding === null) {
        return conclude(failure('not-applied', 'Nothing was sent: an earlier change is still in doubt.')).outcome;
      }
      this.#doubts.delete(peer);
      await history.recordDurably(
        note('requested', `Asked to ${subject}${'reason' in args ? `: ${args.reason}` : ''}`),
      );
      await this.#unanswered.keep({ id: question.id, peer, agentKey: agent.value.key, name, subject, operator });
    }
    const { outcome, certain } = await this.#asker.ask(agent.value, question);
    if (!changes || (certain && !isUnknown(outcome))) return conclude(outcome).outcome;

    history.record(note('unknown', `No reply to the request to ${subject}. Its outcome is unknown.`));
    this.#doubts.set(peer, { title, finding: null });
    const unknown = failure('outcome-unknown', `No reply came from ${peer}, so this may or may not have happened.`);
    const settled = this.#findOut(peer, question)
      .then((found) => {
        if (!found) return unknown;
        const { outcome, text } = conclude(found);
        this.#doubts.set(peer, { title, finding: { applied: outcome.ok, text } });
        return outcome;
      })
      .catch((error: unknown) => {
        this.#options.onFault(error);
        return unknown;
      });
    if (!patience) return unknown;
    patience.onDoubt();
    return Promise.race([settled, sleep(patience.waitMs, unknown, { ref: false })]);
  }

  close(): void {
    this.#closed = true;
    this.#asker.close();
    this.#unanswered.close();
  }

  #operatorFor(what: string, changes: boolean): string {
    const { operator } = this.#options;
    return typeof operator === 'string' ? operator : operator(what, changes);
  }

  async #find(peer: string): Promise<Outcome<Sighted>> {
    const entry = (): Partial<Entry> => this.#directory.entries.get(peer) ?? {};
    await until(() => this.#closed || isCurrent(entry().trusted), LISTEN_MS);
    const { trusted, stranger } = entry();
    if (isCurrent(trusted)) return { ok: true, value: trusted };
    if (isCurrent(stranger))
      return failure('key-changed', `Nothing was sent. The agent on ${peer} now signs with ${stranger.key}`);
    return this.#directory.knownKey(peer) === null
      ? failure('unknown-agent', `No agent has been heard on ${peer}. "allstop agent" runs one.`)
      : failure('unreachable', `Nothing was sent: the agent on ${peer} is silent.`);
  }

  /** Null if the console closes first. */
  async #findOut(peer: string, question: Question): Promise<Outcome<unknown> | null> {
    while (!this.#closed) {
      const agent = this.#directory.entries.get(peer)?.trusted;
      const heard = isCurrent(agent) && (await this.#asker.ask(agent, { ...question, action: FIND_OUT, args: null }));
      // Being turned away is news of this question, not of the request that it is about.
      if (heard && heard.answered && !isUnknown(heard.outcome)) return heard.outcome;
      await sleep(FIND_OUT_PAUSE_MS, null, { ref: false });
    }
    return null;
  }

  async trust(peer: string, key: string): Promise<null> {
    const { history } = this.#options;
    const actor = this.#operatorFor("trust an agent's key", true);
    const summary = `Trusted the new key of the agent on ${peer}: ${key}`;
    await this.#directory.trust(peer, key, () =>
      history.recordDurably({ kind: 'recovery.key-trusted', severity: 'warning', peer, actor, summary }),
    );
    return null;
  }
}

const UNHEARD = {
  run: null,
  locked: false,
  versioningOff: null,
  lastVersionAt: null,
  notCovered: { first: [], count: 0 },
  enrolledKeys: 0,
  warnings: [],
};

const isUnknown = (outcome: Outcome<unknown>): boolean => !outcome.ok && outcome.code === 'outcome-unknown';

function describe<Name extends RequestName>(
  name: Name,
  raw: Outcome<unknown>,
): { outcome: Outcome<RequestResult<Name>>; text: string } {
  const outcome = checked(name, raw);
  if (!outcome.ok) return { outcome, text: `${PROBLEMS[outcome.code]}. ${outcome.message}` };
  return { outcome, text: RESULT_TEXT[name]?.(outcome.value) ?? 'done' };
}

/** An agent's answer is signed, but it is still another machine's word. */
function checked<Name extends RequestName>(name: Name, outcome: Outcome<unknown>): Outcome<RequestResult<Name>> {
  if (!outcome.ok) return outcome;
  const { data } = agentRequests[name].result.safeParse(outcome.value);
  if (data) return { ok: true, value: data as RequestResult<Name> };
  return failure('agent-fault', 'It reports success in a form that this console cannot read. Check the peer.');
}
