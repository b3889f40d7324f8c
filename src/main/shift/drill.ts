/** A real stop and resume, announced and marked as a drill. It resumes its own stop, and never any other. */
import { newHexId } from '../../mesh/ids.ts';
import { BROADCAST_KEY } from '../../mesh/keys.ts';
import type { Sample } from '../../mesh/link.ts';
import { decode, objectIn } from '../../mesh/messages.ts';
import { until } from '../../mesh/until.ts';
import type { ActionArguments } from '../../shared/contract.ts';
import { compareText, countOf } from '../../shared/plain-text.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { DrillCheck, DrillNotice, DrillReport } from '../../shared/shift.ts';
import type { Peer } from '../fleet/peer.ts';
import { namesOf } from '../safety/stop-status.ts';
import type { Station } from '../station.ts';
import { checkDrill, drillBlockers } from './drill-check.ts';
import { holdsOnly, type Announcement } from './drill-notices.ts';
import { say } from './statements.ts';

const MAX_COMMAND_BYTES = 4096;
/** The least is time for another console to say that it holds a stop whose lockout a rate filter dropped. */
const STOPPED_MS = { least: 2000, most: 8000 };
const POLL_MS = 20;

interface Run {
  id: string;
  by: string;
  startsAt: number;
  stopId: string | null;
  interrupted: string | null;
  stops: Map<Peer, { passed: boolean; text: string }>;
}
type Ending = Pick<DrillReport, 'outcome' | 'headline'>;

export class Drill {
  latest: DrillReport | null = null;
  readonly #station: Station;
  #run: Run | null = null;
  #running: Promise<unknown> = Promise.resolve();
  #closed = false;

  constructor(station: Station) {
    this.#station = station;
  }

  get notice(): DrillNotice | null {
    const run = this.#run;
    if (run?.interrupted !== null) return null;
    const holdsStop = holdsOnly(this.#station.latch, run.stopId);
    return { by: run.by, verified: true, own: true, startsAt: run.stopId === null ? run.startsAt : null, holdsStop };
  }

  async check(): Promise<DrillCheck> {
    const check = await checkDrill(this.#station);
    if (this.#run ?? this.#station.shift.notices.current?.verified) check.blockers.unshift('A drill is under way.');
    return check;
  }

  async run({ accepted, warningS }: ActionArguments<'runDrill'>): Promise<DrillReport> {
    const { workstation, shift } = this.#station;
    const by = workstation.signIn.require('run a drill');
    const { blockers, doubts } = await this.check();
    if (this.#run ?? this.#closed) throw new Refusal('Nothing sent. A drill is under way, or the console is closing.');
    if (blockers.length > 0) throw new Refusal(`Nothing sent. ${blockers.join(' ')}`);
    const seen = new Set(accepted);
    const unseen = doubts.filter(({ id }) => !seen.has(id));
    if (unseen.length > 0)
      throw new Refusal(`Nothing sent. There is a new doubt about ${namesOf(unseen)}. Check again.`);
    // Taken before the stop, so that the fleet is never left locked for want of a second operator.
    const approvedBy = shift.approvals.spend('drill');
    const startsAt = Date.now() + warningS * 1000;
    const run: Run = { id: newHexId(), by, startsAt, stopId: null, interrupted: null, stops: new Map() };
    this.#run = run;
    const unwatch = this.#station.link.watch(BROADCAST_KEY, MAX_COMMAND_BYTES, (sample) => this.#noteBroadcast(sample));
    const running = this.#carryOut(run, warningS, approvedBy)
      .then((ending) => this.#report(run, ending))
      .finally(() => {
        unwatch();
        this.#run = null;
      });
    this.#running = running.catch(() => undefined);
    return running;
  }

  /** Before the stop this calls the drill off. After it, the stop stays held as a real one. */
  interrupt(why: string): void {
    const run = this.#run;
    const { latch, keeper, resumer } = this.#station;
    if (run?.interrupted !== null || (run.stopId !== null && !latch.holds(run.stopId))) return;
    run.interrupted = why;
    if (run.stopId === null || !resumer.active) return;
    if (keeper.resuming) keeper.noteOutdatedProof();
    resumer.cancel(why);
  }

  /** Even a stop that this console rejects, as stale for instance, was meant by somebody. */
  noteStopHeard(sample: Sample): void {
    if (!this.#run) return;
    const message = decode(sample);
    if (typeof message === 'string' || objectIn(message.body.allstop).stop_id !== (this.#run.stopId ?? false))
      this.interrupt('a real stop was heard');
  }

  /**
   * A real lockout can be lost to the rate filter behind the drill's own, or come seconds after its stop. A console
   * repeats the drill's stop and announces its own, but a stop from anyone else is real.
   */
  #noteBroadcast(sample: Sample): void {
    const message = decode(sample);
    if (typeof message === 'string' || objectIn(message.body.command).action !== 'stop') return;
    const { consoles, credentials } = this.#station;
    if (!consoles.list(credentials).some(({ id }) => id === message.body.sender_id))
      this.interrupt('a real stop was heard');
  }

  repeat(state: Announcement['state'] = 'on'): void {
    const run = this.#run;
    if (!run || (state === 'on' && run.interrupted !== null)) return;
    const { id, by, stopId, startsAt } = run;
    const said: Announcement = { id, by, stopId, startsInMs: Math.max(0, startsAt - Date.now()), state };
    say(this.#station, 'drill', said);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.interrupt('the console was closed');
    await this.#running;
  }

  async #carryOut(run: Run, warningS: number, approvedBy: string | null): Promise<Ending> {
    const station = this.#station;
    const { history, latch, view, resumer } = station;
    const actor = run.by;
    const summary = `Announced a drill, to start in ${warningS} s${approvedBy ? `, approved by ${approvedBy}` : ''}`;
    await history.recordDurably({ kind: 'drill.announced', severity: 'warning', summary, actor });
    run.startsAt = Date.now() + warningS * 1000;
    this.repeat();
    await this.#wait(run, () => false, warningS * 1000);
    const calledOff = this.#interruption(run) ?? drillBlockers(station)[0]?.replace(/\.$/, '');
    if (calledOff !== undefined) return { outcome: 'cancelled', headline: `The drill stopped nothing: ${calledOff}` };

    station.stop(true);
    const stopId = (run.stopId = latch.latest?.id ?? null);
    this.repeat();
    const detail = { stopId, by: actor };
    history.record({ kind: 'drill.started', severity: 'warning', summary: 'This stop is a drill', actor, detail });
    await this.#wait(run, () => false, STOPPED_MS.least);
    await this.#wait(run, () => view.stop?.outcome === 'confirmed', STOPPED_MS.most - STOPPED_MS.least);

    const peers = [...station.peers.values()];
    for (const peer of peers) run.stops.set(peer, stopResult(peer));
    const unsafe = peers.filter(({ stop }) => stop?.view.state.startsWith('still-'));
    if (unsafe.length > 0) this.interrupt(`${namesOf(unsafe)} did not stop`);
    if (this.#interruption(run) === null) {
      try {
        const status = await resumer.resume('Drill', Date.now(), () => approvedBy);
        if (status.outcome !== 'cancelled') return { outcome: 'passed', headline: '' };
        run.interrupted ??= status.headline.replace(/^Resume cancelled: /, '');
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        run.interrupted ??= error.message.replace(/\.$/, '');
      }
    }
    const held = latch.stops.length > 0 ? ' The stop is now a real one: resume it yourself when it is safe.' : '';
    return { outcome: 'interrupted', headline: `The drill broke off: ${run.interrupted ?? ''}.${held}` };
  }

  #interruption(run: Run): string | null {
    const { latch, operator } = this.#station;
    if (latch.stops.some(({ id }) => id !== run.stopId)) run.interrupted ??= 'a real stop came';
    else if (run.stopId !== null && !latch.holds(run.stopId)) run.interrupted ??= 'somebody else resumed the fleet';
    else if (operator !== run.by) run.interrupted ??= `${run.by} is no longer signed in`;
    return run.interrupted;
  }

  async #wait(run: Run, done: () => boolean, mostMs: number): Promise<void> {
    const isOver = (): boolean => {
      this.#station.workstation.signIn.stayActive();
      return this.#interruption(run) !== null || done();
    };
    await until(isOver, mostMs, POLL_MS);
  }

  #report(run: Run, ending: Ending): DrillReport {
    const { history, latch } = this.#station;
    const resumed = ending.outcome === 'passed';
    const peers = [...run.stops]
      .map(([{ id, resume }, stop]) => ({
        id,
        passed: stop.passed && resumed && resume?.state === 'released',
        stop: stop.text,
        resume: (resumed ? resume?.detail : undefined) ?? 'Not resumed by the drill',
      }))
      .sort((a, b) => Number(a.passed) - Number(b.passed) || compareText(a.id, b.id));
    const stillHeld = run.stopId !== null && latch.holds(run.stopId);
    const report = { at: Date.now(), by: run.by, peers, ...(resumed ? verdict(peers, stillHeld) : ending) };
    const { outcome, headline: summary } = report;
    const filed = { actor: run.by, incident: run.stopId ?? undefined, summary };
    const turnedReal = outcome === 'interrupted' || stillHeld;
    if (turnedReal) history.record({ ...filed, kind: 'drill.interrupted', severity: 'critical' });
    const kind = outcome === 'cancelled' ? 'drill.cancelled' : 'drill.report';
    history.record({ ...filed, kind, severity: outcome === 'passed' ? 'info' : 'warning', detail: { outcome, peers } });
    this.repeat(turnedReal ? 'interrupted' : 'over');
    return (this.latest = report);
  }
}

function stopResult({ stop, lockout }: Peer): { passed: boolean; text: string } {
  const stopped = stop?.view.state === 'stopped';
  const locked = lockout === 'locked';
  if (stopped && locked) return { passed: true, text: 'Stopped and locked' };
  return { passed: false, text: `${stop?.view.detail ?? 'No answer'}${locked ? '' : ' (not seen locked)'}` };
}

function verdict(peers: DrillReport['peers'], stillHeld: boolean): Ending {
  const failed = peers.filter(({ passed }) => !passed);
  if (failed.length === 0)
    return { outcome: 'passed', headline: `Drill passed: ${countOf(peers.length, 'peer')} stopped and resumed` };
  const held = stillHeld ? '. No peer accepted the resume, so the stop is still held' : '';
  const count = `${peers.length - failed.length} of ${peers.length} stopped and resumed`;
  return { outcome: 'failed', headline: `Drill failed on ${namesOf(failed)}; ${count}${held}` };
}
