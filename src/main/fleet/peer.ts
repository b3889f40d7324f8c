import type { WireId } from '../../mesh/link.ts';
import { clipped, finite, objectIn, type Body, type Message } from '../../mesh/messages.ts';
import type { Activity, Liveness, Lockout, Motion, PeerResume } from '../../shared/fleet.ts';
import type { PeerHold, RosterEntry } from '../../shared/roster.ts';
import type { StopAttempt } from '../safety/stop-attempt.ts';
import { activityOfState, activityOfTask } from './activity.ts';
import { MotionTracker } from './motion.ts';
import { healthReadings, motionReadings } from './readings.ts';
import { thinningFor, TrendBuffer } from './trend.ts';

/** Presence comes twice a second. Upstream forgets a peer after ten. */
export const STALE_MS = 2500;
export const LOST_MS = 10_000;
/** A stream that has been silent this long no longer says what the peer is doing. */
export const TELEMETRY_SILENT_MS = 1500;

/** When something was heard on our monotonic clock, and when the peer says it happened, in its Unix seconds. */
export interface Heard {
  heardAt: number;
  claimedAt: number | null;
}

export interface TaskReport extends Heard {
  activity: Activity;
}

/** Everything known of one peer. Times are monotonic unless they say otherwise. */
export class Peer {
  readonly id: string;
  type = 'unknown';
  host = '';
  task = '';
  liveness: Liveness = 'unknown';
  heardAt = -Infinity;
  /** Since when it has been heard without a break. */
  presentSince = Infinity;
  /** In Unix milliseconds, so that it outlasts the console. 0 for an expected peer that has never been heard. */
  lastHeardWall = 0;

  presence: Body = {};
  presenceAt = -Infinity;
  /** The Zenoh id that its presence comes from. Undefined until we have heard one, or on a link that hides it. */
  wireId: WireId = undefined;
  /** It has shown a presence signed by the fleet's CA, so its replies must be signed too. */
  signs = false;
  /** Two processes are using its id, so we cannot tell whose evidence is whose. */
  contestedUntil = -Infinity;
  /** A heartbeat came out of turn, which is either a stall or the first sign of that. */
  doubtedUntil = -Infinity;
  clockSkewS: number | null = null;
  roundTripMs: number | null = null;

  lockout: Lockout = 'unknown';
  /** When the message was sent whose answer showed `lockout`. */
  lockoutAsOf = -Infinity;
  /** The lockout's id, which a signed resume must name. */
  epoch: string | null = null;
  /** Names the process that was last seen locked, to tell a restart from a resume that we did not see. */
  lockedProcess: string | null = null;

  /** From its presence and state, and from its answer to `status`. */
  published: TaskReport | null = null;
  answered: TaskReport | null = null;
  readonly trackers = new Map<string, MotionTracker>();
  health: Body = {};
  hottestC: number | null = null;
  degraded: string[] = [];
  readonly motionTrend: TrendBuffer;
  readonly healthTrend: TrendBuffer;

  stop: StopAttempt | null = null;
  resume: PeerResume | null = null;
  hold: PeerHold | null = null;
  entry: RosterEntry | null = null;
  /** It is not in service, yet was running or moving when last heard. */
  lastSeenAtWork = false;

  constructor(id: string, fleetSize = 0) {
    this.id = id;
    this.motionTrend = new TrendBuffer(720, 90, thinningFor(fleetSize));
    this.healthTrend = new TrendBuffer(300, 1000, thinningFor(fleetSize));
  }

  get isLive(): boolean {
    return this.liveness === 'live';
  }

  /** Without a Zenoh id the name holds only while the peer is heard without a break. */
  get process(): string {
    return this.wireId ?? 'unbroken';
  }

  takePresence({ body }: Message<'presence'>, now: number): void {
    const claimedAt = finite(body.timestamp);
    this.presence = body;
    this.presenceAt = now;
    this.type = clipped(body.robot_type, 40) || 'robot';
    this.host = clipped(body.hostname, 120);
    this.clockSkewS = claimedAt === null ? null : claimedAt - Date.now() / 1000;
    if (body.instruction !== undefined) this.task = clipped(body.instruction);
    this.#takeReport({ activity: activityOfTask(body.task_status), heardAt: now, claimedAt });
  }

  takeTelemetry({ topic, body }: Message<'telemetry'>, now: number, noiseAllowance: number): void {
    if (topic === 'health') {
      const temperatures = Object.values(objectIn(body.temps)).flatMap((value) => finite(value) ?? []);
      this.hottestC = temperatures.length > 0 ? temperatures.reduce((most, value) => Math.max(most, value)) : null;
      this.health = body;
      this.healthTrend.add(healthReadings(body), this.lastHeardWall);
      return;
    }
    const claimedAt = finite(body.t);
    if (topic === 'state') {
      const { instruction } = objectIn(body.task);
      if (instruction !== undefined) this.task = clipped(instruction);
      this.degraded = Object.keys(objectIn(body.degraded)).slice(0, 8);
      this.#takeReport({ activity: activityOfState(body), heardAt: now, claimedAt });
    }
    const readings = motionReadings(topic, body);
    if (readings.length === 0) return;
    let tracker = this.trackers.get(topic);
    if (!tracker) this.trackers.set(topic, (tracker = new MotionTracker(noiseAllowance)));
    tracker.add(readings, now, claimedAt);
    this.motionTrend.add(readings, this.lastHeardWall, topic === 'state' ? '' : `${topic}.`);
  }

  /** After a break we may be hearing a new process, of which nothing seen before is true. */
  forgetEvidence(now: number): void {
    this.presentSince = now;
    this.lockout = 'unknown';
    this.lockoutAsOf = now;
    this.published = this.answered = null;
    if (!this.wireId && this.lockedProcess === this.process) this.lockedProcess = null;
    for (const [topic, tracker] of this.trackers) {
      // A stream last seen moving stays on the books until it is seen at rest.
      if (tracker.verdict !== 'moving') this.trackers.delete(topic);
    }
  }

  activity(now: number): Activity {
    if (!this.isLive) return 'unknown';
    const published = this.published && now - this.published.heardAt < STALE_MS ? this.published.activity : null;
    const answered =
      this.answered && (this.stop || now - this.answered.heardAt < LOST_MS) ? this.answered.activity : null;
    return published ?? answered ?? 'unknown';
  }

  motion(now: number): Motion {
    let still = this.trackers.size > 0;
    for (const { verdict, heardAt } of this.trackers.values()) {
      const current = this.isLive && now - heardAt < TELEMETRY_SILENT_MS;
      if (current && verdict === 'moving') return 'moving';
      still &&= current && verdict === 'still';
    }
    return still ? 'still' : 'unverified';
  }

  /** Presence and state travel apart, so an older report can arrive after a newer one. */
  #takeReport(report: TaskReport): void {
    if (report.activity === 'unknown') return;
    const held = this.published;
    const overtaken =
      held !== null &&
      report.heardAt - held.heardAt < TELEMETRY_SILENT_MS &&
      (report.claimedAt ?? Infinity) < (held.claimedAt ?? -Infinity);
    if (!overtaken) this.published = report;
  }
}
