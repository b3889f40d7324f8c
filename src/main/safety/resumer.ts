/** Sends a resume and confirms it peer by peer. The stop is lifted only once a locked peer has accepted the proof. */
import type { Envelope } from '../../mesh/envelopes.ts';
import { consoleKey, RESUME_KEY } from '../../mesh/keys.ts';
import { until } from '../../mesh/until.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { ResumeStatus } from '../../shared/safety.ts';
import type { Peer } from '../fleet/peer.ts';
import type { ResumeCredential } from '../operator/credentials.ts';
import type { SafetyContext } from './context.ts';
import type { ResumeFailures } from './resume-failures.ts';
import { planResume } from './resume-plan.ts';
import { makeResumeRecord } from './resume-record.ts';
import { REQUESTED, resumeOutcome, unreleased } from './resume-status.ts';
import { UncheckedResumes } from './resume-unchecked.ts';
import type { StopKeeper } from './stop-keeper.ts';

const SURVEY_MS = 1000;
const CONFIRM_MS = 1800;
/** A large fleet takes longer to answer. */
const PER_PEER_MS = 5;
const PROBE_GAP_MS = 250;
/** Each look goes over every peer. */
const POLL = { leastMs: 5, msPerPeer: 0.025 };
/** A hub is still handing out one envelope, and taking in the answers, when the filter would admit the next. */
const HANDING_OUT_MS_PER_PEER = 0.8;

class Cancelled extends Error {}

interface Run {
  status: ResumeStatus;
  startedAt: number;
  cancelled: string | null;
  /** Peers whose release would show that the proof is good, each with the start of its unbroken presence. */
  witnesses: Map<Peer, number>;
  lifted: boolean;
  sent: boolean;
}

export class Resumer {
  /** When a safety message from anyone else was last heard: behind a hub it uses up the same filter as ours. */
  safetyHeardAt = -Infinity;
  /** Returns who approved a resume, or null where nobody need. Throws a `Refusal` if approval is missing. */
  secondOperator: (reason: string) => string | null = () => null;
  readonly unchecked: UncheckedResumes;
  readonly #context: SafetyContext;
  readonly #keeper: StopKeeper;
  readonly #failures: ResumeFailures;
  #run: Run | null = null;

  constructor(context: SafetyContext, keeper: StopKeeper, failures: ResumeFailures) {
    this.#context = context;
    this.#keeper = keeper;
    this.#failures = failures;
    this.unchecked = new UncheckedResumes(context, keeper, this);
    keeper.onInterrupted = (why): void => this.cancel(why);
  }

  get status(): ResumeStatus | null {
    return this.#run?.status ?? null;
  }

  get active(): boolean {
    return this.#run?.status.outcome === 'in-progress';
  }

  /** Why a resume cannot go now. It is refused, never kept for later. */
  blocked(): string | null {
    if (this.active) return 'A resume is already under way.';
    const credential = this.#context.credentials.forResume();
    if (typeof credential === 'string') return credential;
    return this.#context.linkUpAt === null
      ? 'The link is down, and a resume is never queued.'
      : this.#failures.objection(credential);
  }

  cancel(why: string): void {
    this.unchecked.endTrial();
    const run = this.#run;
    if (!run) return;
    if (!this.active) {
      this.#run = null;
      return;
    }
    run.cancelled = why;
    this.#context.scheduler.cancel('safety', 'resume');
    for (const peer of this.#context.peers.values()) peer.resume = null;
    this.#finish(run, { outcome: 'cancelled', headline: `Resume cancelled: ${why}`, advice: '' });
  }

  /** `askedAt` is when the operator decided, in Unix milliseconds. They cannot have meant a stop that came later. */
  async resume(reason: string, askedAt = Date.now(), secondOperator = this.secondOperator): Promise<ResumeStatus> {
    const { credentials, history, operator, settings, linkUpAt } = this.#context;
    if (this.active || linkUpAt === null) throw new Refusal(this.blocked() ?? '');
    if (this.#keeper.latestStopAt > askedAt)
      throw new Refusal('Nothing sent: a new stop came after this resume was asked for.');
    const signedOut = this.#context.workstation.signIn.objection('resume');
    if (signedOut !== null) throw new Refusal(signedOut);
    // The run exists before anything is awaited, so that a stop at any later moment finds it and cancels it.
    const run = this.#start(operator, reason);
    return this.#guarded(run, async () => {
      await credentials.reload();
      this.#failures.reload();
      const credential = credentials.forResume();
      const objection = typeof credential === 'string' ? credential : this.#failures.objection(credential);
      if (objection !== null || typeof credential === 'string') throw new Refusal(objection ?? '');
      this.#throwIfCancelled(run);
      const approvedBy = secondOperator(reason);
      const detail = { reason, scheme: settings.resumeScheme, ...(approvedBy !== null && { approvedBy }) };
      const summary = `Asked to resume${approvedBy === null ? '' : `, approved by ${approvedBy}`}: ${reason}`;
      await history.recordDurably({ kind: 'resume.requested', severity: 'warning', summary, actor: operator, detail });
      await this.#carryOut(run, credential);
    });
  }

  /** Somebody else's valid resume, which we confirm just as we would our own. */
  async follow(by: string): Promise<void> {
    if (this.active) return;
    const run = this.#start(by, '');
    await this.#guarded(run, async () => {
      this.#begin(run, (peer) => peer.isLive && peer.lockedProcess === peer.process);
      await this.#confirm(run);
      this.#conclude(run);
    });
  }

  async #carryOut(run: Run, credential: ResumeCredential): Promise<void> {
    const peers = (): Peer[] => [...this.#context.peers.values()];
    const surveyed = (peer: Peer): boolean =>
      !peer.isLive || (peer.lockout !== 'unknown' && peer.lockoutAsOf >= run.startedAt);
    await this.#probeUntil(run, () => peers().every(surveyed), SURVEY_MS);
    const quietAt = this.safetyHeardAt + 1100 / this.#context.settings.limits.safetyHz;
    await this.#until(run, () => performance.now() >= quietAt, quietAt - performance.now());

    this.#begin(run, (peer) => peer.lockout === 'locked');
    await this.#send(
      run,
      planResume(
        this.#context,
        credential,
        peers().filter((peer) => peer.lockout !== 'unlocked'),
      ),
    );
    await this.#confirm(run);
    const left = peers().filter((peer) => peer.lockout === 'locked');
    const proven = [...run.witnesses.keys()].some((peer) => peer.resume?.state === 'released');
    if (run.witnesses.size > 0 && run.sent) this.#failures.note(credential, proven);
    if (proven && credential.scheme === 'signed-assertion') this.#context.proofs.noteAccepted(credential.fingerprint);
    // The proof is good, so those who are left may just have missed it. They get one more, and no more than one.
    if (proven && left.length > 0) {
      await this.#send(run, planResume(this.#context, credential, left));
      await this.#confirm(run);
    }
    this.#conclude(run);
  }

  #start(by: string, reason: string): Run {
    this.unchecked.endTrial();
    const total = this.#context.peers.size;
    const status: ResumeStatus = {
      at: Date.now(),
      by,
      reason,
      outcome: 'in-progress',
      headline: 'Resuming',
      advice: '',
      total,
      released: 0,
    };
    const now = performance.now();
    this.#context.wake();
    return (this.#run = { status, startedAt: now, cancelled: null, witnesses: new Map(), lifted: false, sent: false });
  }

  #begin(run: Run, isWitness: (peer: Peer) => boolean): void {
    this.#keeper.resuming = true;
    this.#context.scheduler.cancel('safety', 'lock');
    for (const peer of this.#context.peers.values()) {
      peer.resume = REQUESTED;
      if (isWitness(peer)) run.witnesses.set(peer, peer.presentSince);
    }
  }

  async #send(run: Run, envelopes: (() => Envelope)[]): Promise<void> {
    const { scheduler, link, history, settings, operator, peers } = this.#context;
    const { resumeMaxFails, resumeBackoffS } = settings.limits;
    for (const [index, make] of envelopes.entries()) {
      // A locked peer counts each envelope that does not name it as a failure, and then ignores all for a while.
      if (index > 0 && index % resumeMaxFails === 0) {
        run.status = { ...run.status, advice: `Waiting ${resumeBackoffS} s for the remaining peers' throttle.` };
        await this.#probeUntil(run, () => run.lifted, CONFIRM_MS);
        if (!run.lifted) return;
        await this.#until(run, () => false, resumeBackoffS * 1000 + 500);
      }
      if (index > 0) await this.#until(run, () => false, Math.min(CONFIRM_MS, peers.size * HANDING_OUT_MS_PER_PEER));
      scheduler.request('safety', 'resume', () => {
        const { t, text } = make();
        run.sent = true;
        link.put(RESUME_KEY, text);
        this.#context.noteOwnEnvelope(RESUME_KEY, text);
        const raw = Buffer.from(text);
        history.record({
          kind: 'resume.sent',
          severity: 'info',
          summary: 'Sent the resume',
          actor: operator,
          raw,
          claimedAt: t * 1000,
        });
      });
      await this.#until(run, () => !scheduler.isWaiting('safety', 'resume'), Infinity);
    }
  }

  async #confirm(run: Run): Promise<void> {
    const peers = this.#context.peers;
    const stillLockedAfter = performance.now() + CONFIRM_MS;
    const isKnown = (peer: Peer): boolean =>
      !peer.isLive || peer.resume !== REQUESTED || (peer.lockout === 'locked' && peer.lockoutAsOf > stillLockedAfter);
    await this.#until(run, () => false, 20);
    await this.#probeUntil(run, () => [...peers.values()].every(isKnown), CONFIRM_MS);
  }

  async #probeUntil(run: Run, done: () => boolean, mostMs: number): Promise<void> {
    const deadline = performance.now() + mostMs + this.#context.peers.size * PER_PEER_MS;
    do {
      this.#throwIfCancelled(run);
      if (!this.#context.commander.isAnswering(performance.now())) this.#keeper.lockWatch.probe();
      await this.#until(run, done, PROBE_GAP_MS);
    } while (!done() && performance.now() < deadline);
  }

  async #until(run: Run, done: () => boolean, mostMs: number): Promise<void> {
    const isOver = (): boolean => {
      this.#throwIfCancelled(run);
      if (this.#keeper.resuming) this.#noteReleases(run);
      return done();
    };
    await until(isOver, mostMs, Math.max(POLL.leastMs, this.#context.peers.size * POLL.msPerPeer));
  }

  #throwIfCancelled(run: Run): void {
    if (run.cancelled !== null) throw new Cancelled();
  }

  #noteReleases(run: Run): void {
    let proven = false;
    for (const peer of this.#context.peers.values()) {
      if (peer.resume !== REQUESTED || peer.lockout !== 'unlocked') continue;
      const wasLocked = run.witnesses.has(peer);
      if (wasLocked && peer.lockoutAsOf < run.startedAt) continue;
      const releasedMs = Math.round(performance.now() - run.startedAt);
      peer.resume = { state: 'released', detail: wasLocked ? 'Lockout lifted' : 'It was not locked', releasedMs };
      run.status = { ...run.status, released: run.status.released + 1 };
      // A peer that restarted is unlocked too, which says nothing about the proof.
      if (run.witnesses.get(peer) === peer.presentSince) {
        proven = true;
        this.#context.proofs.noteResumed(peer.id);
      }
      this.#recordPeer(peer);
    }
    if (proven) this.#lift(run);
  }

  #lift(run: Run): void {
    const { latch, credentials, link } = this.#context;
    if (run.lifted) return;
    run.lifted = true;
    if (latch.stops.length === 0) return;
    const { by, reason } = run.status;
    const record = makeResumeRecord({ stops: latch.stops.map(({ id }) => id), by, reason }, credentials.signer);
    this.#keeper.release(record);
    link.put(consoleKey('resume-record'), JSON.stringify(record));
  }

  #conclude(run: Run): void {
    this.#throwIfCancelled(run);
    const { peers, settings, latch } = this.#context;
    for (const peer of peers.values()) {
      if (peer.resume?.state === 'released') continue;
      peer.resume = unreleased(peer, settings.resumeScheme, peer.epoch !== null || latch.stops.length > 0);
      if (peer.resume.state === 'still-locked' && (run.sent || run.lifted))
        this.#context.proofs.noteRefused(peer.id, peer.resume.detail);
      this.#recordPeer(peer);
    }
    if (run.witnesses.size === 0) this.#lift(run);
    this.#finish(run, resumeOutcome([...peers.values()], run.lifted));
  }

  #finish(run: Run, result: Pick<ResumeStatus, 'outcome' | 'headline' | 'advice'>): void {
    this.#keeper.resuming = false;
    const status = { ...run.status, ...result, total: this.#context.peers.size };
    const { outcome, headline: summary, by: actor, released, total } = status;
    const severity = outcome === 'confirmed' ? 'info' : 'warning';
    // Recorded while the resume is still under way, which files it under the incident that it ends.
    this.#context.history.record({
      kind: 'resume.outcome',
      severity,
      summary,
      actor,
      detail: { outcome, released, total },
    });
    run.status = status;
    this.#context.wake();
  }

  #recordPeer({ id: peer, resume }: Peer): void {
    if (!resume) return;
    const severity = resume.state === 'released' ? 'info' : 'warning';
    const detail = { state: resume.state, ms: resume.releasedMs };
    this.#context.history.record({ kind: 'resume.peer', severity, summary: resume.detail, peer, detail });
    this.#context.wake();
  }

  async #guarded(run: Run, work: () => Promise<void>): Promise<ResumeStatus> {
    try {
      await work();
    } catch (error) {
      if (run.cancelled !== null && error instanceof Cancelled) return run.status;
      if (this.#run === run) {
        this.#run = null;
        this.#keeper.resuming = false;
      }
      throw error;
    }
    return run.status;
  }
}
