/** A peer that can be stopped, locked out and resumed, as a strands-robots peer can. */
import { LRUCache } from 'lru-cache';
import { CommandDesk, LOCKOUT_ERROR, type Answer } from './command-desk.ts';
import { stopIdOf } from './envelopes.ts';
import { isHexId, newHexId, wireTime } from './ids.ts';
import { BROADCAST_KEY, ESTOP_KEY, peerKey, RESUME_KEY } from './keys.ts';
import type { Sample, Subscription } from './link.ts';
import { decode, exactBody, objectIn, type Body, type Parsed } from './messages.ts';
import { MovingWindow } from './rate-limit.ts';
import { Receiver, sightingOf, type ResumeVerdict } from './receiver.ts';
import { checkAssertion, type Proof, type ResumeAuthority } from './resume-proof.ts';
import type { Limits } from './settings.ts';

const ADMITTED_WHEN_LOCKED = new Set(['status', 'stop', 'resume', 'ping']);

export interface Lockout {
  epoch: string;
  /** The latest stop, in Unix milliseconds. A proof from before it does not lift the lockout. */
  stoppedAt: number;
}

export interface MeshPeerOptions {
  id: string;
  limits: Limits;
  authority(): ResumeAuthority;
  publish(key: string, body: Body): void;
  /** Runs every action that the lockout admits, other than `resume` and `ping`. */
  perform(action: string, command: Body): Answer | Promise<Answer>;
  /** A lockout kept from before a restart. */
  lockout?: Lockout | null;
  onLockout?(lockout: Lockout | null): void;
  /** Every safety event and refused command, for the peer's own record. */
  onEvent?(type: string, payload: Body): void;
  onFault(error: unknown): void;
}

export function peerSubscriptions(id: string): Subscription[] {
  return [BROADCAST_KEY, peerKey(id, 'cmd'), ESTOP_KEY, RESUME_KEY].map((key) => ({ key, delivery: 'lossless' }));
}

export class MeshPeer {
  readonly #options: MeshPeerOptions;
  readonly #receiver: Receiver;
  readonly #desk: CommandDesk;
  readonly #failedResumes: MovingWindow;
  readonly #stopsSeen = new LRUCache<string, true>({ max: 64 });
  #lockout: Lockout | null;

  constructor(options: MeshPeerOptions) {
    const { id, limits } = options;
    this.#options = options;
    this.#lockout = options.lockout ?? null;
    this.#receiver = new Receiver(limits);
    this.#failedResumes = new MovingWindow(limits.resumeMaxFails, limits.resumeBackoffS * 1000);
    this.#desk = new CommandDesk({
      id,
      limits,
      answer: (action, command, message): Answer | Promise<Answer> => this.#answer(action, command, message),
      send: (key, reply): void => {
        options.publish(key, reply);
      },
      onRefused: (reason): void => options.onEvent?.('command_rejected', { reason }),
      onFault: (error): void => {
        options.onFault(error);
      },
    });
  }

  get lockout(): Lockout | null {
    return this.#lockout;
  }

  receive(sample: Sample): void {
    const message = decode(sample);
    if (typeof message === 'string') return;
    if (message.kind === 'command') this.#desk.receive(message);
    else if (message.kind === 'estop') this.#onStop(message);
    else if (message.kind === 'resume') this.#onResume(message);
  }

  #answer(action: string, command: Body, message: Parsed): Answer | Promise<Answer> {
    if (this.#lockout && !ADMITTED_WHEN_LOCKED.has(action)) return { error: LOCKOUT_ERROR };
    if (action === 'ping') return { result: { pong: true, peer_id: this.#options.id, t: wireTime() } };
    if (action !== 'resume') return this.#options.perform(action, command);
    const released =
      this.#lockout !== null && this.#resume(() => this.#judgeResumeCommand(command, message), 'resume_ok');
    return { result: released ? { status: 'ok' } : { status: 'error', error: 'resume rejected' } };
  }

  /** Only an assertion may come as a command: an override code sent that way is there for any subscriber to read. */
  #judgeResumeCommand(command: Body, message: Parsed): ResumeVerdict {
    const authority = this.#options.authority();
    const sighting = sightingOf(message);
    const keys = authority.scheme === 'signed-assertion' ? authority.keys : [];
    const exact = objectIn(objectIn(exactBody(message)?.command).assertion);
    const proof = checkAssertion(objectIn(command.assertion), exact, keys);
    return typeof proof === 'string'
      ? { sighting, outcome: 'bad-proof', cause: proof }
      : this.#receiver.spend(proof, sighting);
  }

  #onStop(message: Parsed): void {
    const verdict = this.#receiver.judgeStop(message);
    const about = { issuer: verdict.sighting.issuer, issuer_t: verdict.sighting.t };
    if (verdict.outcome === 'replay') this.#emit('estop_replay_rejected', about);
    if (verdict.outcome === 'corroborated') this.#emit('estop_corroborated', about);
    if (verdict.outcome !== 'accepted') return;
    const held = this.#lockout;
    const { estop_id: named } = message.body;
    const epoch = held?.epoch ?? (isHexId(named) ? named : newHexId());
    // A repeat must not outdate a resume that crossed it on the wire. It is a new stop to a peer that missed the first.
    const stopId = stopIdOf(message.body, verdict.t, verdict.signature);
    const repeat = held !== null && this.#stopsSeen.has(stopId);
    this.#stopsSeen.set(stopId, true);
    // Proofs carry their issuer's time, so a stop does too, unless that would keep every resume out for long.
    const stoppedAt = verdict.ahead ? verdict.sighting.receivedAt : verdict.t * 1000;
    if (!repeat) this.#setLockout({ epoch, stoppedAt: Math.max(stoppedAt, held?.stoppedAt ?? 0) });
    if (held) this.#emit('remote_estop_redundant', about);
    else this.#emit('remote_estop_engaged', { trigger: 'remote', ...about, lockout_epoch: epoch });
    if (verdict.ahead) this.#emit('estop_clock_skew', about);
    if (verdict.overCap) this.#emit('estop_per_issuer_cap_exceeded', about);
  }

  #onResume(message: Parsed): void {
    this.#resume(() => this.#receiver.judgeResume(message, this.#options.authority()), 'remote_resume_applied');
  }

  #resume(judge: () => ResumeVerdict, successEvent: string): boolean {
    const throttled = this.#failedResumes.check();
    if (throttled) {
      this.#emit('resume_denied', { reason_code: 'throttled', retry_after_s: throttled.retryAfterS });
      return false;
    }
    const verdict = judge();
    const about = { issuer: verdict.sighting.issuer, issuer_t: verdict.sighting.t };
    switch (verdict.outcome) {
      case 'proven':
        if (!this.#lockout) this.#emit('remote_resume_redundant', about);
        else if (!this.#lifts(verdict.proof, this.#lockout)) this.#emit('resume_denied', { reason_code: 'denied' });
        else {
          this.#failedResumes.forget();
          this.#setLockout(null);
          this.#emit(successEvent, { trigger: 'remote', ...about });
          return true;
        }
        break;
      case 'bad-proof':
        this.#failedResumes.take();
        this.#emit('resume_denied', { reason_code: 'denied' });
        break;
      case 'replay':
        this.#emit('resume_replay_rejected', about);
        break;
      case 'over-cap':
        this.#emit('resume_per_issuer_cap_exceeded', about);
        break;
      default:
    }
    return false;
  }

  #lifts({ t, scope }: Proof, lockout: Lockout): boolean {
    if (t * 1000 < lockout.stoppedAt) return false;
    return !scope || (scope.epoch === lockout.epoch && scope.targets.includes(this.#options.id));
  }

  #setLockout(lockout: Lockout | null): void {
    this.#lockout = lockout;
    this.#options.onLockout?.(lockout);
  }

  #emit(type: string, payload: Body): void {
    const { id } = this.#options;
    this.#options.publish(peerKey(id, 'safety/event'), { peer_id: id, type, severity: 'info', payload, t: wireTime() });
    this.#options.onEvent?.(type, payload);
  }
}
