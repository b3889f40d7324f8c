/**
 * Resumes under the override-code scheme while the code is behind a passphrase. Whatever can check such a proof can
 * also make one, so nothing is kept for checking. The peers hold the code: if they unlock, the console stops enforcing,
 * but it lets the stop go only on an enrolled operator's signature, or once it has checked the proof itself.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Parsed } from '../../mesh/messages.ts';
import { TokenBucket } from '../../mesh/rate-limit.ts';
import type { Sighting } from '../../mesh/receiver.ts';
import { checkProof } from '../../mesh/resume-proof.ts';
import type { Peer } from '../fleet/peer.ts';
import type { SafetyAlerts } from './alerts.ts';
import type { SafetyContext } from './context.ts';
import { makeResumeRecord } from './resume-record.ts';
import type { Resumer } from './resumer.ts';
import { recordOf } from './sighting-record.ts';
import type { StopKeeper } from './stop-keeper.ts';

const TRIAL_MS = 2000;
const PROBE_GAP_MS = 200;
const MAX_KEPT = 32;

export interface UncheckedResume {
  message: Parsed;
  sighting: Sighting;
  /** If its proof is good, it was made in the knowledge of every stop that is held. */
  covers: boolean;
  signedBy: string | null;
}

export class UncheckedResumes {
  readonly #context: SafetyContext;
  readonly #keeper: StopKeeper;
  readonly #resumer: Resumer;
  /** A trial holds the lockout back, and anyone can ask for one. */
  readonly #trials = new TokenBucket(4, 1 / 15);
  readonly #followed = new LRUCache<number, true>({ max: 256 });
  #kept: { resume: UncheckedResume; stops: string[]; alerts: SafetyAlerts }[] = [];
  #trial: { until: number } | null = null;

  constructor(context: SafetyContext, keeper: StopKeeper, resumer: Resumer) {
    this.#context = context;
    this.#keeper = keeper;
    this.#resumer = resumer;
  }

  async take(resume: UncheckedResume, alerts: SafetyAlerts): Promise<void> {
    const { history, latch } = this.#context;
    const { sighting, covers, signedBy } = resume;
    const summary = `A resume came from ${signedBy ?? sighting.issuer} while nobody was signed in to check its proof`;
    const kind = 'resume.unchecked';
    history.recordSample(kind, { ...recordOf(sighting), kind, severity: 'warning', summary });
    const stops = covers ? latch.stops.map(({ id }) => id) : [];
    this.#kept = [...this.#kept.slice(1 - MAX_KEPT), { resume, stops, alerts }];
    this.#keeper.lockWatch.recheckSoon();
    if (latch.stops.length === 0) return;
    if (!covers) this.#keeper.noteOutdatedProof();
    else if (signedBy === null) await this.#putOnTrial(sighting, alerts);
    else if (!this.#followed.has(sighting.t ?? 0)) {
      this.#followed.set(sighting.t ?? 0, true);
      alerts.noteValidResume();
      await this.#resumer.follow(signedBy);
    }
  }

  /** A new stop must not wait for a trial to end. */
  endTrial(): void {
    if (!this.#trial) return;
    this.#trial = null;
    this.#keeper.resuming = false;
    this.#context.wake();
  }

  /** Checks what was kept, once the code is at hand. */
  settle(): void {
    const { credentials, latch } = this.#context;
    if (this.#kept.length === 0 || this.#trial || credentials.codeIsLocked) return;
    for (const { resume, stops, alerts } of this.#kept.splice(0)) {
      const proof = checkProof(resume.message, credentials.authority());
      if (typeof proof === 'string') alerts.rejected('resume', 'bad-proof', proof, resume.sighting);
      else if (this.#keeper.phase.name === 'disputed' && latch.stops.every(({ id }) => stops.includes(id))) {
        alerts.noteValidResume();
        const by = resume.signedBy ?? resume.sighting.issuer;
        this.#keeper.release(makeResumeRecord({ stops, by, reason: 'checked at sign-in' }, credentials.signer));
      }
    }
  }

  async #putOnTrial(sighting: Sighting, alerts: SafetyAlerts): Promise<void> {
    const { peers, scheduler } = this.#context;
    const keeper = this.#keeper;
    const wasLocked = (peer: Peer): boolean => peer.isLive && peer.lockedProcess === peer.process;
    keeper.noteUnprovenResume();
    if (this.#resumer.active || keeper.phase.name === 'disputed' || ![...peers.values()].some(wasLocked)) return;
    if (this.#trials.take()) {
      alerts.rejected('resume', 'bad-proof', 'too many have come that cannot be checked until sign-in', sighting);
      return;
    }
    const trial = (this.#trial = { until: performance.now() + TRIAL_MS + peers.size * 5 });
    keeper.resuming = true;
    scheduler.cancel('safety', 'lock');
    let freed: Peer | undefined;
    while (!freed && performance.now() < trial.until) {
      await sleep(PROBE_GAP_MS);
      if (this.#trial !== trial) return;
      freed = [...peers.values()].find((peer) => wasLocked(peer) && peer.lockout === 'unlocked');
      keeper.lockWatch.probe();
    }
    this.endTrial();
    if (this.#context.latch.stops.length === 0) return;
    if (freed) keeper.dispute(`${freed.id} accepted a resume that cannot be checked here until an operator signs in`);
    else {
      keeper.noteUnprovenResume();
      alerts.rejected('resume', 'bad-proof', 'no locked peer accepted it', sighting);
    }
  }
}
