/** The agent on a peer's machine: one run, the versions of its state, and the mesh. */
import { closeSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { HOLDS_KEY } from '../mesh/holds/wire.ts';
import { peerKey } from '../mesh/keys.ts';
import type { Link, Sample, Subscription } from '../mesh/link.ts';
import { peerSubscriptions } from '../mesh/mesh-peer.ts';
import { decode } from '../mesh/messages.ts';
import { RequestDoor } from '../mesh/recovery/request-door.ts';
import { requestKey } from '../mesh/recovery/wire.ts';
import { WITNESS_SUBSCRIPTION, WitnessDesk } from '../mesh/witness/desk.ts';
import { openLink } from '../mesh/open-link.ts';
import { RecoveryError, type AgentStatus } from '../shared/recovery.ts';
import { messageOf, Refusal } from '../shared/refusal.ts';
import { Access } from './access.ts';
import { Checkpoints } from './checkpoints/service.ts';
import { defaultSessionsDir } from './checkpoints/session/format.ts';
import { lockFile } from './file-lock.ts';
import { FirstLaunch } from './first-launch.ts';
import { handlersFor, type AgentParts } from './handlers.ts';
import { Logbook } from './logbook.ts';
import { own } from './owned.ts';
import { Queue } from './queue.ts';
import { Requests } from './requests.ts';
import type { StopResult } from './runs/run.ts';
import { knownSecretsIn } from '../shared/secrets.ts';
import { agentSigner, prepareFolders, type AgentOptions } from './setup.ts';
import { Committer, DEFAULT_INTERVAL_MS } from './versions/committer.ts';
import { resolveScope } from './versions/scope.ts';
import { Versions } from './versions/versions.ts';

const PRESENCE_MS = 500;
/** How long the fleet believes a presence. */
const PRESENCE_LIFE_MS = 10_000;
const HANDOVER_MS = 1000;

export class Agent {
  readonly publicKey: string;
  /** Resolves when the first version has been tried and the run, if it may start, has been. Never rejects. */
  readonly ready: Promise<void>;
  readonly #options: AgentOptions;
  readonly #lock: number;
  readonly #logbook: Logbook;
  readonly #access: Access;
  readonly #parts: AgentParts;
  readonly #committer: Committer;
  readonly #firstLaunch: FirstLaunch;
  readonly #requests: Requests;
  readonly #door: RequestDoor;
  readonly #witness: WitnessDesk;
  readonly #link: Link;
  readonly #timer: NodeJS.Timeout;
  #ticks = 0;
  #neighbourBusyAt = -Infinity;
  #closing: Promise<StopResult | null> | null = null;

  /** Rejects with a `Refusal` if the options cannot work. */
  static async open(options: AgentOptions): Promise<Agent> {
    const folders = prepareFolders(options);
    const lock = await lockFile(join(folders.stateDir, 'agent.lock'), HANDOVER_MS);
    if (lock === null)
      throw new Refusal(`An agent with the id ${options.id} is already running from this data folder.`);
    try {
      return new Agent({ ...options, ...folders }, lock);
    } catch (error) {
      closeSync(lock);
      throw error;
    }
  }

  private constructor(options: AgentOptions, lock: number) {
    const { id, home, stateDir, env, settings } = options;
    const onFault = this.#onFault;
    this.#options = options;
    this.#lock = lock;
    const logbook = (this.#logbook = new Logbook(stateDir));
    this.#access = new Access(stateDir, options.access);
    const signer = agentSigner(stateDir);
    this.publicKey = signer.publicKey;

    const knownSecrets = knownSecretsIn(env);
    const scope = resolveScope(home, options.statePaths ?? []);
    const versions = new Versions({ home, stateDir, scope, knownSecrets, searchPath: env.PATH });
    const onFailure = (reason: string): void => logbook.sample('versioning.off', { reason });
    this.#committer = new Committer(versions, options.intervalMs ?? DEFAULT_INTERVAL_MS, { onFailure, onFault });
    const sessionsDir = resolve(options.sessionsDir ?? defaultSessionsDir(env));
    const checkpoints = new Checkpoints(sessionsDir, { home, stateDir, knownSecrets });
    const owned = own(options, sessionsDir, {
      logbook,
      admits: (key) => this.#access.admitted().includes(key),
      put: (key, payload) => this.#link.put(key, payload),
      onChange: () => this.#announce(),
      onFault,
    });
    const requireQuiet = (): Promise<void> => this.#requireQuiet();
    const shared = { home, stateDir, knownSecrets, access: this.#access, changes: new Queue(), requireQuiet };
    this.#parts = { ...shared, versions, checkpoints, owned };
    const firstLaunch = (this.#firstLaunch = new FirstLaunch(options, this.#parts, this.#committer, logbook));

    this.#requests = new Requests(stateDir, handlersFor(this.#parts), logbook, onFault);
    this.#door = new RequestDoor({
      peer: id,
      signer,
      put: this.#putInBulk,
      admits: (key) => this.#access.admitted().includes(key),
      hasBegun: (requestId) => this.#requests.hasBegun(requestId),
      onChallenged: () => this.#door.announce(this.status()),
      onRequest: (request, reply) => {
        if (!this.#closing) this.#requests.take(request, reply);
      },
      onRefused: (cause, { id, action, operator, key }) =>
        logbook.sample('request.refused', { cause, id, action, operator, key }),
    });

    const subscriptions: Subscription[] = [
      ...(owned ? peerSubscriptions(id) : [{ key: peerKey(id, 'presence'), delivery: 'lossless' } as const]),
      { key: requestKey(id), delivery: 'lossless' },
      WITNESS_SUBSCRIPTION,
      ...(owned ? [{ key: HOLDS_KEY, delivery: 'lossless' } as const] : []),
    ];
    const connect = options.connect ?? ((...rest) => openLink(settings, ...rest));
    this.#link = connect(subscriptions, {
      onSample: (sample) => this.#receive(sample),
      onConnectivity: (up) => {
        firstLaunch.linkUpAt = up ? (firstLaunch.linkUpAt ?? performance.now()) : null;
        if (up) this.#announce();
      },
      onFault,
    });
    this.#witness = new WitnessDesk({
      name: `the agent on ${id}`,
      folder: join(stateDir, 'witness'),
      put: this.#putInBulk,
      onError: (error) => logbook.sample('witness.failed', { error: messageOf(error) }),
    });
    logbook.note('agent.started', { key: this.publicKey, home, operators: this.#access.list() });
    this.#timer = setInterval(() => void this.#tick().catch(onFault), PRESENCE_MS);
    this.ready = firstLaunch
      .run()
      .then(() => this.#announce())
      .catch(onFault);
  }

  status(): AgentStatus {
    const { owned, versions } = this.#parts;
    const warnings = [...(owned?.peer.warnings ?? []), this.#logbook.problem, ...this.#parts.checkpoints.warnings];
    return {
      run: this.#firstLaunch.runStatus,
      locked: owned?.peer.locked ?? false,
      versioningOff: this.#committer.off,
      lastVersionAt: versions.lastVersionAt,
      notCovered: versions.notCovered,
      enrolledKeys: this.#access.admitted().length,
      warnings: warnings.flatMap((warning) => (warning ? [warning.slice(0, 1000)] : [])),
    };
  }

  /** Stops the run too, since without its agent nothing on the mesh could. */
  close({ leaveRunning = false } = {}): Promise<StopResult | null> {
    return (this.#closing ??= this.#close(leaveRunning));
  }

  async #close(leaveRunning: boolean): Promise<StopResult | null> {
    const { owned, versions } = this.#parts;
    const stop = async (): Promise<StopResult | null> => (owned && !leaveRunning ? owned.run.stop() : null);
    this.#firstLaunch.cancel();
    this.#committer.close();
    let result = await stop();
    await Promise.all([this.ready, this.#requests.drained()]);
    // A start that was already accepted may have gone through meanwhile.
    if (owned?.run.mayBeRunning) result = await stop();
    clearInterval(this.#timer);
    this.#announce();
    await Promise.all([versions.close(), this.#witness.close(), this.#link.close()]);
    this.#logbook.note('agent.closed', { ...result });
    closeSync(this.#lock);
    return result;
  }

  async #tick(): Promise<void> {
    const { owned } = this.#parts;
    owned?.peer.announce();
    owned?.peer.holds.tick();
    if (this.#ticks++ % 2 === 0) this.#door.announce(this.status());
    if (!owned || owned.run.status.state === 'stopping') return;
    const before = owned.run.status.state;
    if (before === 'running' && owned.peer.halted) await owned.peer.stop('it outlived the last stop');
    else await owned.run.refresh();
    if (owned.run.status.state === before) return;
    this.#logbook.note(`run.${owned.run.status.state}`, { detail: owned.run.status.detail });
    this.#announce();
  }

  #announce(): void {
    this.#parts.owned?.peer.announce();
    this.#door.announce(this.status());
  }

  #receive(sample: Sample): void {
    const { owned } = this.#parts;
    if (sample.key === requestKey(this.#options.id)) this.#door.receive(sample);
    else if (owned && sample.key !== WITNESS_SUBSCRIPTION.key) owned.peer.receive(sample);
    else {
      const message = decode(sample);
      if (typeof message === 'string') return;
      if (message.kind === 'console') this.#witness.take(message);
      else this.#neighbourBusyAt = message.body.task_status === 'running' ? performance.now() : -Infinity;
    }
  }

  async #requireQuiet(): Promise<void> {
    const { owned } = this.#parts;
    await owned?.run.refresh();
    if (owned?.run.mayBeRunning) throw new RecoveryError('still-running', `Stop it first. ${owned.run.status.detail}`);
    if (performance.now() - this.#neighbourBusyAt < PRESENCE_LIFE_MS) {
      throw new RecoveryError('still-running', `Stop it first. ${this.#options.id} says that its task is running.`);
    }
  }

  readonly #putInBulk = (key: string, payload: string): void => this.#link.put(key, payload, 'bulk');

  readonly #onFault = (error: unknown): void => {
    this.#logbook.sample('agent.fault', { error: messageOf(error) });
    this.#options.onFault(error);
  };
}
