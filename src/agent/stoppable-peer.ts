/** A run as a peer of the fleet: it shows presence, stops when told, and starts nothing while locked. */
import { hostname } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { Answer } from '../mesh/command-desk.ts';
import { HOLDS_KEY } from '../mesh/holds/wire.ts';
import { newHexId, wireTime } from '../mesh/ids.ts';
import { peerKey } from '../mesh/keys.ts';
import type { Sample } from '../mesh/link.ts';
import { MeshPeer } from '../mesh/mesh-peer.ts';
import { decode, type Body } from '../mesh/messages.ts';
import { canonicalJson } from '../mesh/python-json.ts';
import type { MeshSettings } from '../mesh/settings.ts';
import { WireIdentity } from '../mesh/wire-identity.ts';
import { RecoveryError } from '../shared/recovery.ts';
import { messageOf } from '../shared/refusal.ts';
import { AgentHolds } from './agent-holds.ts';
import type { Logbook } from './logbook.ts';
import type { Run, StopResult } from './runs/run.ts';
import { StateFile } from './state-files.ts';

const holdSchema = z.object({
  lockout: z.object({ epoch: z.string(), stoppedAt: z.number() }).nullable(),
  /** Stopped from the mesh and not started since, so a restart of the agent does not start it either. */
  halted: z.boolean(),
  lastStart: z.object({ requestId: z.string(), pid: z.number() }).nullable(),
});
type Hold = z.infer<typeof holdSchema>;

export interface StoppablePeerOptions {
  id: string;
  stateDir: string;
  /** What the fleet's screens show as its task. */
  task: string;
  settings: MeshSettings;
  overrideCode: string | null;
  run: Run;
  logbook: Logbook;
  /** Whether this key may release a hold. */
  admits(key: string): boolean;
  put(key: string, payload: string): void;
  onChange(): void;
  onFault(error: unknown): void;
}

export class StoppablePeer {
  readonly holds: AgentHolds;
  readonly #options: StoppablePeerOptions;
  readonly #file: StateFile<Hold>;
  readonly #peer: MeshPeer;
  readonly #identity: WireIdentity | null;
  /** Lets a console that cannot see Zenoh ids tell two agents with one id apart. */
  readonly #process = newHexId();
  #hold: Hold;
  #saved: string;
  #holdProblem: string | null = null;
  #lastStopAt = -Infinity;

  constructor(options: StoppablePeerOptions) {
    const { id, settings, overrideCode, logbook } = options;
    this.#options = options;
    this.#identity = settings.tls && new WireIdentity(settings.tls);
    this.#file = new StateFile(join(options.stateDir, 'lockout.json'), holdSchema);
    const kept = this.#file.read();
    if (kept === 'unusable') {
      this.#holdProblem = `${this.#file.path} is damaged, so it is taken as locked. Delete it and restart the agent.`;
      this.#hold = { lockout: { epoch: newHexId(), stoppedAt: Date.now() }, halted: true, lastStart: null };
    } else this.#hold = kept === 'missing' ? { lockout: null, halted: false, lastStart: null } : kept;
    this.#saved = JSON.stringify(this.#hold);
    this.holds = new AgentHolds({
      ...options,
      onChange: () => {
        if (this.holds.refusal !== null) this.stop('a hold').catch((error: unknown) => options.onFault(error));
        options.onChange();
      },
    });
    this.#peer = new MeshPeer({
      id,
      limits: settings.limits,
      lockout: this.#hold.lockout,
      authority: () =>
        settings.resumeScheme === 'override-code'
          ? { scheme: 'override-code', code: overrideCode }
          : { scheme: 'signed-assertion', keys: settings.resumeKeys },
      publish: (key, body) => this.#publish(key, body),
      perform: (action) => this.#perform(action),
      onLockout: (lockout) => {
        this.#hold = { ...this.#hold, lockout };
        if (lockout) this.stop('a lockout').catch((error: unknown) => options.onFault(error));
        else this.#save();
        options.onChange();
      },
      onEvent: (type, payload) => logbook.sample(`safety.${type}`, payload),
      onFault: (error) => options.onFault(error),
    });
  }

  get locked(): boolean {
    return this.#hold.lockout !== null;
  }

  get halted(): boolean {
    return this.#hold.halted || this.holds.refusal !== null;
  }

  get warnings(): string[] {
    const { settings, overrideCode } = this.#options;
    const [missing, name] =
      settings.resumeScheme === 'override-code'
        ? [overrideCode === null, 'STRANDS_MESH_OVERRIDE_CODE']
        : [settings.resumeKeys.length === 0, 'STRANDS_MESH_RESUME_PUBLIC_KEY'];
    return [
      this.#holdProblem,
      this.holds.problem,
      missing && `No resume can lift its lockout until ${name} is set.`,
    ].filter((warning) => typeof warning === 'string');
  }

  receive(sample: Sample): void {
    const message = sample.key === HOLDS_KEY ? decode(sample) : null;
    if (message === null) this.#peer.receive(sample);
    else if (typeof message !== 'string') this.holds.take(message.body);
  }

  announce(): void {
    const { id, task } = this.#options;
    const about = { robot_id: id, robot_type: 'agent', hostname: hostname(), topics: [], instruction: task };
    const state = {
      task_status: this.#activity,
      keeps_lockout: true,
      allstop_holds: this.holds.ids,
      allstop_process: this.#process,
      timestamp: wireTime(),
    };
    this.#publish(peerKey(id, 'presence'), { ...about, ...state });
  }

  async stop(cause: string): Promise<StopResult> {
    const { run, logbook } = this.#options;
    const wasRunning = run.mayBeRunning;
    this.#lastStopAt = performance.now();
    this.#hold = { ...this.#hold, halted: true };
    // The signal goes before the disk is waited for, and the answer after.
    const saved = new Promise(setImmediate).then(() => this.#save());
    const [result] = await Promise.all([run.stop(), saved]);
    if (wasRunning && result.outcome === 'stopped') logbook.note('run.stop', { cause, ...result });
    else logbook.sample('run.stop', { cause, ...result });
    if (wasRunning) this.#options.onChange();
    return result;
  }

  /** `askedAt` is on the monotonic clock. A stop since then outranks the start. */
  async start(requestId: string, askedAt: number): Promise<number> {
    const requireLeave = (): void => {
      if (this.holds.refusal !== null) throw new RecoveryError('held', this.holds.refusal);
      if (this.locked) throw new RecoveryError('locked', 'The peer is locked out. Resume the fleet first.');
      if (this.#lastStopAt >= askedAt) throw new RecoveryError('not-applied', 'A stop arrived after this start.');
    };
    requireLeave();
    const { leader } = await this.#options.run.start((record) => {
      requireLeave();
      this.#hold = { lockout: null, halted: false, lastStart: { requestId, pid: record.leader.pid } };
      this.#save();
    });
    this.#options.logbook.note('run.started', { requestId, pid: leader.pid });
    this.#options.onChange();
    return leader.pid;
  }

  pidStartedBy(requestId: string): number | null {
    return this.#hold.lastStart?.requestId === requestId ? this.#hold.lastStart.pid : null;
  }

  get #activity(): 'running' | 'idle' {
    return this.#options.run.mayBeRunning ? 'running' : 'idle';
  }

  #perform(action: string): Answer | Promise<Answer> {
    if (action === 'status') return { result: { status: this.#activity } };
    if (action === 'features' || action === 'state') return { result: {} };
    if (action !== 'stop') return { result: { error: `unknown action: ${action}` } };
    return this.stop('a stop command').then(({ outcome, detail }) => ({
      result: outcome === 'stopped' || outcome === 'already-gone' ? { ok: true } : { ok: false, error: detail },
    }));
  }

  #publish(key: string, body: Body): void {
    const mustSign = 'robot_id' in body || 'responder_id' in body;
    this.#options.put(key, canonicalJson(mustSign && this.#identity ? this.#identity.sign(body) : body));
  }

  #save(): void {
    const text = JSON.stringify(this.#hold);
    if (text === this.#saved) return;
    try {
      this.#file.write(this.#hold);
      this.#saved = text;
      this.#holdProblem = null;
    } catch (error) {
      this.#holdProblem = `Its lockout may not survive a restart: ${messageOf(error)}`;
    }
  }
}
