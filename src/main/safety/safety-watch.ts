/** Judges other issuers' stops and resumes, acts on the good ones, and raises an alert for the rest. */
import { LRUCache } from 'lru-cache';
import { signatureOf, stopIdOf, type Signature } from '../../mesh/envelopes.ts';
import { isHexId } from '../../mesh/ids.ts';
import { consoleKey, ESTOP_KEY } from '../../mesh/keys.ts';
import { objectIn, type Message, type Parsed } from '../../mesh/messages.ts';
import { TokenBucket } from '../../mesh/rate-limit.ts';
import { Receiver, stopMoment, type Sighting, type StopVerdict } from '../../mesh/receiver.ts';
import type { Proof } from '../../mesh/resume-proof.ts';
import type { NewRecord } from '../audit/recorder.ts';
import type { AdvertisedStop } from '../fleet/consoles.ts';
import type { Peer } from '../fleet/peer.ts';
import type { SafetyAlerts } from './alerts.ts';
import type { SafetyContext } from './context.ts';
import { isAuthentic, resumeRecordSchema } from './resume-record.ts';
import { recordOf } from './sighting-record.ts';
import type { Resumer } from './resumer.ts';
import type { StopKeeper } from './stop-keeper.ts';

type Accepted = Extract<StopVerdict, { outcome: 'accepted' }>;

export class SafetyWatch {
  readonly #context: SafetyContext;
  readonly #keeper: StopKeeper;
  readonly #resumer: Resumer;
  readonly #alerts: SafetyAlerts;
  readonly #receiver: Receiver;
  /** Signed stops outlast the replay cache, so that a copy is known for one even once it is stale. */
  readonly #signedStops = new LRUCache<string, Sighting>({ max: 256 });
  readonly #serving = new TokenBucket(32, 8);

  constructor(context: SafetyContext, keeper: StopKeeper, resumer: Resumer, alerts: SafetyAlerts) {
    this.#context = context;
    this.#keeper = keeper;
    this.#resumer = resumer;
    this.#alerts = alerts;
    this.#receiver = new Receiver(context.settings.limits);
  }

  takeOwn(message: Parsed): void {
    if (message.key !== ESTOP_KEY) {
      this.#receiver.judgeResume(message, this.#context.credentials.authority());
      this.#alerts.noteValidResume();
      return;
    }
    const verdict = this.#receiver.judgeStop(message);
    if (verdict.outcome !== 'accepted') return;
    this.#rememberSigned(message, verdict);
    if (objectIn(message.body.allstop).repeat !== true) this.#alerts.noteStop(verdict.sighting);
  }

  takeStop(message: Message<'estop'>): void {
    this.#resumer.safetyHeardAt = performance.now();
    const verdict = this.#receiver.judgeStop(message);
    const { sighting } = verdict;
    const { sig } = objectIn(message.body.allstop);
    const sameTime = verdict.outcome === 'accepted' ? undefined : this.#receiver.stopAt(sighting.t);
    const signedOriginal =
      (typeof sig === 'string' ? this.#signedStops.get(sig) : undefined) ??
      (sameTime?.signedWith ? sameTime : undefined);

    if (verdict.outcome === 'accepted') {
      if (verdict.signature.state === 'broken' || signedOriginal) this.#alerts.forgedStop(sighting, signedOriginal);
      else this.#rememberSigned(message, verdict);
      this.#alerts.noteAccepted(verdict);
      this.#takeAccepted(message, verdict);
    } else if (signedOriginal) this.#alerts.forgedStop(sighting, signedOriginal);
    else if ('original' in verdict) this.#alerts.repeatedStop(verdict.outcome, sighting, verdict.original);
    else {
      this.#alerts.rejected('stop', verdict.outcome, verdict.cause, sighting);
      // A peer with another clock may have taken it.
      if (verdict.outcome === 'stale' || verdict.outcome === 'future') this.#keeper.lockWatch.recheckSoon();
    }
  }

  #takeAccepted(message: Message<'estop'>, { sighting, signature, t }: Accepted): void {
    const { latch, history, credentials } = this.#context;
    const id = stopIdOf(message.body, t, signature);
    const epoch = isHexId(message.body.estop_id) ? message.body.estop_id : id;
    const repeat = signature.state !== 'broken' && objectIn(message.body.allstop).repeat === true;
    const known = latch.holds(id);
    this.#keeper.lockWatch.noteEpoch(epoch);
    if (latch.wasReleased(id)) {
      this.#serveRecords([id]);
      this.#keeper.lockWatch.recheckSoon();
    } else if (!known && !(repeat && this.#resumer.active)) {
      const key = keyOf(signature);
      const operator = credentials.operatorOf(key);
      const local = key !== null && key === credentials.signer?.publicKey;
      this.#keeper.hold(
        {
          id,
          epoch,
          issuer: sighting.issuer,
          operator,
          local,
          at: stopMoment(sighting),
          claimedAt: Math.min(t * 1000, sighting.receivedAt + this.#context.settings.limits.forwardSkewS * 1000),
          delivered: true,
        },
        !repeat,
      );
      if (!repeat) this.#alerts.noteStop(sighting);
    }
    const summary = `${repeat || known ? 'A repeat of a stop' : 'A stop'} came from ${sighting.issuer}`;
    const record: NewRecord = {
      ...recordOf(sighting),
      kind: 'stop.heard',
      severity: repeat || known ? 'info' : 'critical',
      summary,
      detail: { stopId: id, repeat, signedBy: credentials.operatorOf(keyOf(signature)) },
    };
    // No flood may sample away the stop that opens an incident.
    if (!known && latch.stops[0]?.id === id) history.record(record);
    else history.recordSample('stop.heard', record);
  }

  /** Never throttled: a flood of bad proofs must not hide a good one. Only what is said about them is limited. */
  async takeResume(message: Message<'resume'>): Promise<void> {
    const { credentials, latch, history } = this.#context;
    this.#resumer.safetyHeardAt = performance.now();
    const verdict = this.#receiver.judgeResume(message, credentials.authority());
    const { sighting } = verdict;
    if (verdict.outcome === 'relay') return;
    if (verdict.outcome === 'bad-proof' && credentials.codeIsLocked && 'override_proof' in message.body) {
      const signature = signatureOf('resume', message);
      const covers = this.#covers(message, { t: sighting.t ?? 0, nonce: '', scope: null }, signature);
      const signedBy = credentials.operatorOf(keyOf(signature));
      await this.#resumer.unchecked.take({ message, sighting, covers, signedBy }, this.#alerts);
      return;
    }
    if (verdict.outcome !== 'proven') {
      if ('original' in verdict) {
        this.#alerts.replayedResume(sighting, verdict.original);
        // A peer that missed it the first time, or has restarted since, takes it now.
        if (latch.stops.length > 0) this.#keeper.noteOutdatedProof();
      } else {
        this.#alerts.rejected('resume', verdict.outcome, verdict.cause, sighting);
        this.#keeper.noteUnprovenResume();
      }
      return;
    }
    const signature = signatureOf('resume', message);
    const by = credentials.operatorOf(keyOf(signature)) ?? sighting.issuer;
    const summary = `A resume with a valid proof came from ${by}`;
    history.recordSample('resume.heard', { ...recordOf(sighting), kind: 'resume.heard', severity: 'warning', summary });
    if (latch.stops.length > 0 && !this.#covers(message, verdict.proof, signature)) {
      this.#alerts.outdatedResume(sighting);
      this.#keeper.noteOutdatedProof();
      return;
    }
    this.#alerts.noteValidResume();
    this.#keeper.lockWatch.recheckSoon();
    if (latch.stops.length === 0) return;
    // A resume for some peers does not end the stop of the others. A console's record will say so if it sent the rest.
    const { scope } = verdict.proof;
    const leftOut = ({ id, isLive, lockout }: Peer): boolean =>
      isLive && lockout !== 'unlocked' && scope?.targets.includes(id) === false;
    if ([...this.#context.peers.values()].some(leftOut)) this.#keeper.noteUnprovenResume();
    else await this.#resumer.follow(by);
  }

  /** Whether the proof was made in the knowledge of every stop that we hold. */
  #covers(message: Parsed, proof: Proof, signature: Signature): boolean {
    const { latch, credentials, settings } = this.#context;
    const { stops: named } = objectIn(message.body.allstop);
    const namesAll = Array.isArray(named) && latch.stops.every(({ id }) => named.includes(id));
    if (namesAll && credentials.operatorOf(keyOf(signature)) !== null) return true;
    // A console that does not name one of our stops may have resumed just as it was pressed, and the stop wins.
    const doubtMs = named === undefined || namesAll ? 0 : settings.limits.forwardSkewS * 1000;
    return latch.stops.every(({ at, claimedAt = at }) => proof.t * 1000 > Math.max(at, claimedAt) + doubtMs);
  }

  takeConsoleMessage({ topic, body }: Message<'console'>): void {
    if (topic === 'ask-resumes' && Array.isArray(body.stops))
      this.#serveRecords(body.stops.slice(0, 64).filter(isHexId));
    if (topic !== 'resume-record' || this.#context.latch.stops.length === 0) return;
    const { data: record } = resumeRecordSchema.safeParse(body);
    if (record && this.#context.credentials.operatorOf(record.key) !== null && isAuthentic(record))
      this.#keeper.release(record);
  }

  /** Stops that another console says it is holding. We take one up only if it would halt nothing that is working. */
  takeAdvertised(advertised: AdvertisedStop[]): void {
    const { latch, peers } = this.#context;
    this.#serveRecords(advertised.map(({ id }) => id));
    const unknown = advertised.filter(({ id }) => !latch.holds(id) && !latch.wasReleased(id));
    if (unknown.length === 0 || this.#resumer.active || this.#keeper.phase.name === 'disputed') return;
    const live = [...peers.values()].filter((peer) => peer.isLive);
    if (live.length === 0 || live.some((peer) => peer.lockout !== 'locked')) return;
    for (const stop of unknown) {
      this.#keeper.hold(
        { ...stop, at: Math.min(stop.at, Date.now()), operator: null, local: false, delivered: true },
        false,
      );
      const summary = `Took up the stop from ${stop.issuer}, which another console holds`;
      const detail = { stopId: stop.id };
      this.#context.history.recordSample('stop.heard', {
        kind: 'stop.heard',
        severity: 'critical',
        summary,
        actor: stop.issuer,
        detail,
      });
    }
  }

  #serveRecords(stopIds: string[]): void {
    const { latch, link } = this.#context;
    for (const id of stopIds) {
      const record = latch.wasReleased(id) && !this.#serving.take() ? latch.recordOf(id) : null;
      if (record?.sig) link.put(consoleKey('resume-record'), JSON.stringify(record));
    }
  }

  #rememberSigned(message: Parsed, { signature, sighting }: Accepted): void {
    const { sig } = objectIn(message.body.allstop);
    if (signature.state === 'valid' && typeof sig === 'string') this.#signedStops.set(sig, sighting);
  }
}

function keyOf(signature: Signature): string | null {
  return signature.state === 'valid' ? signature.key : null;
}
