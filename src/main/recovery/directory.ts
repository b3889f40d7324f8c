/** The agents that have been heard, and the key that each is known by. */
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Sample } from '../../mesh/link.ts';
import { TokenBucket } from '../../mesh/rate-limit.ts';
import type { Addressee } from '../../mesh/recovery/asker.ts';
import { readMessage, statusKey, type WireMessage } from '../../mesh/recovery/wire.ts';
import { agentStatusSchema, type AgentStatus } from '../../shared/recovery.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import { errorCode } from '../../shared/error-code.ts';
import { writePrivateFile } from '../keys/files.ts';
import { Challenger } from './challenger.ts';

/** How far a status may lag behind the agent's proven clock before it must be proven again. */
const MAX_LAG_MS = 2000;
const SILENCE_MS = 4000;
const MAX_AGENTS = 2000;
const MAX_STATUS_BYTES = 32 * 1024;
/** Smaller differences between clocks are left alone, so that an agent's row does not change with each message. */
const SKEW_STEP_MS = 5000;

export interface Sighted extends Addressee {
  /** Our steady clock less the agent's, when it last answered a challenge. */
  offsetMs: number;
  /** The launch that this one replaced, which cannot come back. */
  formerLaunch: string | null;
  /** With its times moved to our clock. */
  status: AgentStatus;
}

export interface Entry {
  key: string;
  /** The latest word under the trusted key, and under any other. */
  trusted: Sighted | null;
  stranger: Sighted | null;
}

export const isCurrent = (sighted: Sighted | null | undefined): sighted is Sighted =>
  Boolean(sighted && performance.now() - sighted.heardAt < SILENCE_MS);

export class Directory {
  readonly #challenger: Challenger;
  readonly entries = new Map<string, Entry>();
  readonly #folder: string;
  readonly #onKeyChanged: (peer: string, cause: string) => void;
  /** Anyone can make up agents, and each new one costs a file. */
  readonly #newcomers = new TokenBucket(MAX_AGENTS, 0.1);

  constructor(
    dir: string,
    onKeyChanged: (peer: string, cause: string) => void,
    put: (key: string, payload: string) => void,
  ) {
    this.#challenger = new Challenger(put);
    this.#folder = join(dir, 'agent-keys');
    this.#onKeyChanged = onKeyChanged;
  }

  receive(sample: Sample): void {
    const received = sample.payload && sample.payload.length <= MAX_STATUS_BYTES ? readMessage('status', sample) : null;
    const status = received && agentStatusSchema.safeParse(received.message.status).data;
    if (!received || !status || sample.key !== statusKey(received.message.peer) || !received.isGenuine()) return;
    const { peer, session, wallClock } = received.message;
    const { trusted, stranger } = this.entries.get(peer) ?? {};
    const proof = this.#proveNew(
      received.message,
      [trusted, stranger].find((last) => last?.key === received.key),
    );
    if (!proof) return;
    const entry = this.entries.get(peer) ?? this.#enter(peer, received.key);
    if (!entry) return;
    const skewMs = Math.trunc((Date.now() - wallClock) / SKEW_STEP_MS) * SKEW_STEP_MS;
    const shifted = (at: number | null): number | null => (at === null ? null : at + skewMs);
    status.lastVersionAt = shifted(status.lastVersionAt);
    if (status.run) status.run.since = shifted(status.run.since);
    const sighted = { peer, key: received.key, session, ...proof, heardAt: performance.now(), status };
    if (sighted.key === entry.key) {
      entry.trusted = sighted;
      return;
    }
    if (entry.stranger?.key !== sighted.key) {
      this.#onKeyChanged(
        peer,
        `The agent on ${peer} was known by the key ${entry.key} and now signs with ${sighted.key}`,
      );
    }
    entry.stranger = sighted;
  }

  /** Every peer whose agent this console has ever heard. */
  knownPeers(): string[] {
    const files = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    const kept = files.flatMap((file) => (file.endsWith('.key') ? [basename(file, '.key')] : []));
    return [...new Set([...this.entries.keys(), ...kept])].sort();
  }

  /** Lists an agent that is known from before, though it has not been heard since this console started. */
  recall(peer: string): void {
    const key = this.entries.has(peer) ? null : this.knownKey(peer);
    if (key !== null) this.#enter(peer, key);
  }

  /** Null if this console has never heard an agent on the peer. */
  knownKey(peer: string): string | null {
    try {
      return readFileSync(this.#pathOf(peer), 'utf8');
    } catch (error) {
      // A key that cannot be read matches none, so the agent's is put to the operator and not simply believed.
      return ['ENOENT', 'ENOTDIR'].includes(errorCode(error)) ? null : `(unreadable: ${messageOf(error)})`;
    }
  }

  /** `key` is the one that the operator was shown, which need not be the one on offer by now. */
  async trust(peer: string, key: string, announce: () => Promise<void>): Promise<void> {
    const entry = this.entries.get(peer);
    const offered = entry?.stranger;
    if (!entry || offered?.key !== key) throw new Refusal(`No agent on ${peer} is offering that key.`);
    await announce();
    await writePrivateFile(this.#pathOf(peer), key);
    Object.assign(entry, { key, trusted: offered, stranger: null });
  }

  /** A replayed status must not make an agent look alive, or as it once was. Null unless this one is known to be new. */
  #proveNew(
    { peer, session, echoes }: WireMessage<'status'>,
    last: Sighted | null | undefined,
  ): Pick<Sighted, 'offsetMs' | 'formerLaunch'> | null {
    const same = last?.session.launch === session.launch ? last : null;
    if (same ? session.clock <= same.session.clock : session.launch === last?.formerLaunch) return null;
    const offsetMs = performance.now() - session.clock;
    const formerLaunch = same ? same.formerLaunch : (last?.session.launch ?? null);
    if (this.#challenger.isAnsweredBy(echoes)) return { offsetMs, formerLaunch };
    if (same && Math.abs(offsetMs - same.offsetMs) < MAX_LAG_MS) return { offsetMs: same.offsetMs, formerLaunch };
    this.#challenger.challenge(peer);
    return null;
  }

  #pathOf(peer: string): string {
    return join(this.#folder, `${peer}.key`);
  }

  /** The first key heard for a peer is the one that it is held to. */
  #enter(peer: string, key: string): Entry | null {
    if (this.entries.size >= MAX_AGENTS) {
      const [silent] = [...this.entries].find(([, entry]) => !isCurrent(entry.trusted)) ?? [];
      if (silent === undefined) return null;
      this.entries.delete(silent);
    }
    const known = this.knownKey(peer);
    if (known === null) {
      if (this.#newcomers.take()) return null;
      try {
        mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
        writeFileSync(this.#pathOf(peer), key, { mode: 0o600, flag: 'wx' });
      } catch (error) {
        // On a full disk it is still held to this key for as long as the console runs.
        if (errorCode(error) === '') throw error;
      }
    }
    const entry = { key: known ?? key, trusted: null, stranger: null };
    this.entries.set(peer, entry);
    return entry;
  }
}
