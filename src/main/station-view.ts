/** What a station can say of its fleet, judged afresh from the evidence, and recorded whenever it changes. */
import { uptime } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import type { PeerRow, Readiness, StopState } from '../shared/fleet.ts';
import type { HeldStop, StopStatus } from '../shared/safety.ts';
import { toldOutcome, type ToldOutcome } from '../shared/stop-verdict.ts';
import type { LinkStatus, Summary } from '../shared/view.ts';
import { setConditions } from './alarms/conditions.ts';
import { CertificateWatch } from './certificate-watch.ts';
import { peerRow } from './fleet/peer-view.ts';
import type { Peer } from './fleet/peer.ts';
import { MAX_PEERS } from './fleet/roster.ts';
import { checkReadiness } from './safety/readiness.ts';
import type { StopAttempt } from './safety/stop-attempt.ts';
import { bareStatus, namesOf, nothingSent, stopStatus } from './safety/stop-status.ts';
import { operatorKeysCheck } from './shift/operator-keys-check.ts';
import type { Station } from './station.ts';

/** After losing the roster, how long a stop stays unconfirmed for it. The problem itself stays listed. */
const ROSTER_DOUBTED_MS = 60_000;
/** How long a row goes on showing its own stop. An alarm that it raised stays until it is acknowledged. */
const ROW_STOP_SHOWN_MS = 60_000;

/** The station looks four times a second, so a verdict older than this was made before it was frozen or suspended. */
const VERDICT_LASTS_S = 0.6;

const PEER_OF_ROUTER =
  'This console is linked to a router as a peer, so it cannot hear robots that only the router reaches. Set routers (ALLSTOP_ROUTERS=1).';

export class StationView {
  #stop: StopStatus | null = null;
  /** In uptime, which alone counts a machine's sleep. */
  #judgedAtS = -Infinity;
  readonly #station: Station;
  readonly #recordedStates = new WeakMap<StopAttempt, StopState>();
  /** Peers whose latest record says more than that a stop was requested. */
  readonly #answerRecorded = new WeakSet<Peer>();
  readonly #certificates = new CertificateWatch();
  #recordedOutcome: ToldOutcome | null = null;
  #lockouts: unknown[][] = [[], []];

  constructor(station: Station) {
    this.#station = station;
  }

  get stop(): StopStatus | null {
    this.#renew();
    return this.#stop;
  }

  assess(now: number): void {
    this.#judgedAtS = uptime();
    const peers = [...this.#station.peers.values()];
    for (const peer of peers) {
      if (peer.stop) this.#assessPeer(peer, peer.stop, now);
      else if (this.#station.latch.stops.length === 0) this.#answerRecorded.delete(peer);
    }
    this.#stop = this.#stopStatus(peers, now);
    const outcome = this.#stop && toldOutcome(this.#stop);
    // A stop begins in progress, which needs no saying. Going back to it withdraws what was last recorded.
    const withdraws = this.#recordedOutcome !== null && !this.#station.resumer.active;
    if (this.#stop && outcome !== this.#recordedOutcome && (outcome !== 'in-progress' || withdraws)) {
      const { headline: summary, total, acknowledged, stopped, locked, confirmedMs } = this.#stop;
      const calm = outcome === 'confirmed' || outcome === 'in-progress';
      const severity = calm ? 'info' : outcome === 'unverified' ? 'warning' : 'critical';
      const detail = { outcome, total, acknowledged, stopped, locked, ms: confirmedMs };
      this.#station.history.recordSample('stop.outcome', { kind: 'stop.outcome', severity, summary, detail });
    }
    this.#recordedOutcome = outcome;
  }

  raiseAlarms(now: number): void {
    const { alarms, peers, workstation, files, settings, linkUpAt } = this.#station;
    this.#certificates.lookIfDue(settings, linkUpAt, now);
    const all = [...peers.values()];
    setConditions(alarms.board, {
      peers: all,
      stop: this.stop,
      link: this.link(now),
      history: workstation.history.status(),
      expiry: this.#certificates.problems(settings),
    });
    alarms.board.age();
    // Who is locked, and under which epoch, is needed again after a restart.
    const lockouts = [all.map(({ epoch }) => epoch), all.map(({ lockedProcess }) => lockedProcess)];
    if (!isDeepStrictEqual(lockouts, this.#lockouts)) files.roster.saver.touch();
    this.#lockouts = lockouts;
  }

  rows(now = performance.now()): PeerRow[] {
    this.#renew();
    const { peers, settings } = this.#station;
    return [...peers.values()].map((peer) => peerRow(peer, settings.limits, now));
  }

  link(now = performance.now()): LinkStatus {
    return this.#station.linkWatch.status(
      [...this.#station.peers.values()].some(({ isLive }) => isLive),
      now,
    );
  }

  /** Trouble with the files that the console keeps beside its history. */
  problems(): string[] {
    return this.#station.files.problems();
  }

  summary(): Omit<Summary, 'mode' | 'settingsProblems'> {
    this.#renew();
    const { settings, consoleId, operator, peers, inbound, resumer, workstation, consoles, credentials } =
      this.#station;
    const counts = { total: peers.size, live: 0, stale: 0, lost: 0, locked: 0 };
    for (const { liveness, lockout } of peers.values()) {
      if (liveness !== 'unknown') counts[liveness]++;
      if (lockout === 'locked') counts.locked++;
    }
    return {
      fleetName: settings.name,
      consoleId,
      operator,
      link: this.link(),
      peers: counts,
      dropped: { ...inbound.dropped },
      stop: this.stop,
      resume: resumer.status,
      resumeBlocked: resumer.blocked(),
      history: workstation.history.status(),
      consoles: consoles.list(credentials),
    };
  }

  async readiness(settingsProblems: string[]): Promise<Readiness> {
    const { credentials, workstation, settings } = this.#station;
    await Promise.all([credentials.reload(), this.#certificates.look(settings)]);
    const expiry = this.#certificates.problems(settings);
    const link = this.link();
    const history = workstation.history.status();
    const problems = [...settingsProblems, ...this.problems()];
    const security = link.encrypted ? 'under mutual TLS' : 'unencrypted';
    return checkReadiness(this.#station, [
      { name: 'Link', ok: link.state === 'up' && link.detail === '', detail: link.detail || `Up, ${security}` },
      ...(settings.tls ? [{ name: 'Certificates', ok: expiry === '', detail: expiry || 'None is near its end' }] : []),
      { name: 'Settings', ok: problems.length === 0, detail: problems.join(' ') || 'No problems' },
      { name: 'History', ok: history.state !== 'failing', detail: history.detail || 'Being written' },
      { name: 'Resume proof', ...credentials.resumeCheck() },
      ...operatorKeysCheck(this.#station),
    ]);
  }

  /** On waking, whatever reads first must not be told what was true before the gap. */
  #renew(): void {
    const nowS = uptime();
    if (nowS - this.#judgedAtS < VERDICT_LASTS_S) return;
    this.#judgedAtS = nowS;
    this.#station.look();
  }

  #assessPeer(peer: Peer, attempt: StopAttempt, now: number): void {
    const hadWorked = attempt.sound;
    attempt.assess(peer, this.#station.settings.brakingMs, now);
    // A row's stop locks nothing, so a peer that stopped and then takes new work has done nothing wrong.
    if (attempt.scope === 'peer' && ((hadWorked && !attempt.sound) || now - attempt.startedAt > ROW_STOP_SHOWN_MS)) {
      peer.stop = null;
      return;
    }
    const { state, detail, useHardwareStop } = attempt.view;
    if (state === this.#recordedStates.get(attempt)) return;
    if (state !== 'requested') this.#answerRecorded.add(peer);
    else if (!this.#answerRecorded.delete(peer)) return;
    this.#recordedStates.set(attempt, state);
    this.#station.history.recordSample(`stop.peer/${peer.id}`, {
      kind: 'stop.peer',
      severity: useHardwareStop ? 'critical' : 'info',
      summary: `${state === 'stopped' ? 'Stopped: ' : state === 'acknowledged' ? 'Acknowledged: ' : ''}${detail}`,
      peer: peer.id,
      detail: { state, ms: Math.round(now - attempt.pressedAt), lockout: peer.lockout },
    });
  }

  #stopStatus(peers: Peer[], now: number): StopStatus | null {
    const { latch, keeper, linkUpAt, roster, files, rosterDesk } = this.#station;
    const { phase } = keeper;
    if (latch.stops.length === 0) return null;
    const held = this.#held();
    if (phase.name === 'disputed') {
      const advice =
        'The console is sending nothing. Press stop to stop the fleet again, or resume to let the stop go.';
      const unsafe = peers.filter(({ stop }) => stop?.view.useHardwareStop);
      const warning = unsafe.length > 0 ? `Use the hardware stop on ${namesOf(unsafe)}. ` : '';
      const status = bareStatus(held, 'disputed', `Stop disputed: ${phase.why}`, warning + advice, peers.length);
      return { ...status, useHardwareStop: unsafe.length > 0 };
    }
    if (linkUpAt === null) {
      if (latch.stops.some(({ delivered }) => !delivered) && !peers.some(({ stop }) => stop?.sent)) {
        return nothingSent('the link is down', held, peers.length);
      }
      const advice = 'Use the hardware stop if in doubt. The stop is held, and is checked when the link returns.';
      return bareStatus(held, 'unconfirmed', 'The link is down, so the stop cannot be confirmed', advice, peers.length);
    }
    if (phase.name !== 'enforcing')
      return bareStatus(held, 'in-progress', 'Checking that the stop still holds', '', peers.length);
    const incomplete = roster.overflowed
      ? `The roster is full at ${MAX_PEERS} peers, and more were heard.`
      : now - files.roster.damagedAt < ROSTER_DOUBTED_MS
        ? files.roster.damage
        : this.#station.link.isPeerOfRouter?.()
          ? PEER_OF_ROUTER
          : rosterDesk.register.problem;
    const status = stopStatus({ held, peers, listenedMs: now - linkUpAt, incomplete, now });
    // "All stopped" must not be read as covering a peer that somebody has taken off the list.
    const excused = status.outcome === 'confirmed' ? rosterDesk.excused(held[0]?.at ?? 0) : [];
    if (excused.length === 0) return status;
    const unheard = `Silent and not counted, as out of service or retired: ${namesOf(excused)}.`;
    return { ...status, advice: `${status.advice} ${unheard}`.trim() };
  }

  #held(): HeldStop[] {
    const { latch, consoleId, consoles, peers } = this.#station;
    const toSecond = (time: number | undefined): number | null => (time ? Math.floor(time / 1000) * 1000 : null);
    return latch.stops.map(({ id, issuer, operator, local, at }) => ({
      id,
      issuer,
      operator,
      local,
      at,
      issuerHeardAt:
        consoles.heardAt(issuer) ?? toSecond(issuer === consoleId ? Date.now() : peers.get(issuer)?.lastHeardWall),
    }));
  }
}
