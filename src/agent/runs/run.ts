/** The one command that an agent owns: launching it, knowing whether it lives, and stopping it and nothing else. */
import { existsSync } from 'node:fs';
import { errorCode } from '../../shared/error-code.ts';
import { countOf } from '../../shared/plain-text.ts';
import { RecoveryError, type RunStatus } from '../../shared/recovery.ts';
import { messageOf } from '../../shared/refusal.ts';
import { Queue } from '../queue.ts';
import { Berth, type BerthOptions } from './berth.ts';
import { Family, type Census } from './family.ts';
import { recentOutput, trimOutput } from './output.ts';
import { livingProcesses, variableOf, type ProcessId } from './processes.ts';
import { RUN_VARIABLE, type RunRecord } from './record.ts';
import { TmuxError, type Tmux } from './tmux.ts';

export interface RunOptions extends BerthOptions {
  graceMs: number;
}

export interface StopResult {
  outcome: 'stopped' | 'already-gone' | 'not-ours' | 'unproven' | 'still-running' | TmuxError['outcome'];
  detail: string;
}

const pidsOf = (processes: ProcessId[]): string =>
  `pid ${processes
    .slice(0, 10)
    .map(({ pid }) => pid)
    .join(', ')}${processes.length > 10 ? ' and more' : ''}`;

export class Run {
  status: RunStatus = { state: 'not-started', detail: '', since: null };
  readonly tmux: Tmux | null;
  readonly #graceMs: number;
  readonly #berth: Berth;
  readonly #queue = new Queue();
  #family: Family | null = null;
  #stopping: Promise<StopResult> | null = null;

  /** Takes up a run that an earlier agent left, if its record is there. */
  constructor(options: RunOptions) {
    this.#graceMs = options.graceMs;
    this.#berth = new Berth(options);
    this.tmux = this.#berth.tmux;
    const record = this.#berth.readRecord();
    if (record) this.#adopt(record);
  }

  /** True unless everything of ours has been seen gone. */
  get mayBeRunning(): boolean {
    return ['running', 'stopping', 'unproven'].includes(this.status.state);
  }

  /** The proof of the launch that is running. */
  get record(): RunRecord | null {
    return this.#family?.record ?? null;
  }

  output(): string {
    return recentOutput(this.#berth.outputPath);
  }

  /** `beforeGate` is called at the last moment, and throws to call the launch off. */
  start(beforeGate: (record: RunRecord) => void = () => undefined): Promise<RunRecord> {
    return this.#queue.run(async () => {
      await this.#refresh(true);
      if (this.mayBeRunning) {
        throw new RecoveryError('still-running', `It was not started again. ${this.status.detail}`);
      }
      try {
        const unlessStopped = (record: RunRecord): void => {
          if (this.#stopping) throw new RecoveryError('not-applied', 'A stop arrived while it was starting.');
          beforeGate(record);
        };
        const record = await this.#berth.launch(unlessStopped, (abandoned) => this.#forget(abandoned));
        this.#adopt(record);
        return record;
      } catch (error) {
        if (error instanceof RecoveryError) throw error;
        this.#set('not-started', `The launch failed: ${messageOf(error)}`);
        throw new RecoveryError('launch-failed', messageOf(error));
      }
    });
  }

  /** Callers that overlap share one stop. */
  stop(): Promise<StopResult> {
    return (this.#stopping ??= this.#queue.run(() => this.#stop()).finally(() => (this.#stopping = null)));
  }

  /** Notices a run that has ended. `thorough` also looks for one that has lost its record. */
  refresh(thorough = false): Promise<void> {
    return this.#queue.run(() => this.#refresh(thorough));
  }

  async #refresh(thorough: boolean): Promise<void> {
    const family = this.#family;
    if (!family) {
      if (thorough || this.status.state === 'unproven') await this.#lookForStrays();
      return;
    }
    trimOutput(this.#berth.outputPath);
    if (family.hasKnownSurvivor) return;
    const census = family.census();
    if (census.ours.length > 0 || this.#doubtEnd(family, census)) return;
    await this.#release(family, 'exited', `It ended by itself${this.#berth.exit}.`);
  }

  async #stop(): Promise<StopResult> {
    const family = this.#family;
    if (!family) return this.#lookForStrays();
    this.#set('stopping', 'It has been told to stop.');
    try {
      return await this.#end(family);
    } catch (error) {
      // Counted as running, so that the stop is tried again.
      if (this.#family) this.#set('running', `Unproven: the stop could not be checked. ${messageOf(error)}`);
      if (errorCode(error) === '') throw error;
      return { outcome: 'unproven', detail: this.status.detail };
    }
  }

  async #end(family: Family): Promise<StopResult> {
    const left = await family.end(this.#graceMs);
    const { found } = left;
    if (left.ours.length > 0) {
      this.#set('running', `Still running after SIGKILL: ${pidsOf(left.ours)}.`);
      return { outcome: 'still-running', detail: this.status.detail };
    }
    const doubt = this.#doubtEnd(family, left);
    if (doubt) return doubt;
    if (!found && family.pidWasReused) {
      const detail = `Not ours: ${pidsOf([family.record.leader])} is now another process, which was left alone.`;
      await this.#release(family, 'exited', detail);
      return { outcome: 'not-ours', detail };
    }
    await this.#release(family, 'stopped', found ? 'Every process was seen gone.' : 'It had already ended.');
    return { outcome: found ? 'stopped' : 'already-gone', detail: this.status.detail };
  }

  /** For a census that found nobody. Without a cgroup, only the keeper's word shows that nobody is there. */
  #doubtEnd({ record, predatesBoot }: Family, { unproven }: Census): StopResult | null {
    if (unproven.length > 0) return this.#doubt(unproven);
    const gate = this.#berth.gateOf(record.tag);
    if (record.cgroup !== null || predatesBoot || !existsSync(gate)) return null;
    return this.#doubt(`its keeper was killed, so a detached child may live on. Check the peer, then delete ${gate}`);
  }

  /** With no proof nothing is signalled, but nor is anything called stopped that may be ours. */
  async #lookForStrays(): Promise<StopResult> {
    const prefix = `${this.#berth.project}-`;
    const marked = livingProcesses().filter(({ pid }) => variableOf(pid, RUN_VARIABLE)?.startsWith(prefix));
    if (marked.length > 0) return this.#doubt(marked);
    if (this.#berth.recordFile.read() === 'unusable') {
      return this.#doubt(`${this.#berth.recordFile.path} is damaged. Check the peer, then delete it`);
    }
    let detail = 'Nothing was running.';
    try {
      const { untagged = 0, unrecorded = 0, foreign = 0 } = (await this.tmux?.lookup()) ?? {};
      // Once our own run has been seen to end, a bare window of the same name is known to be someone else's.
      const sawEnd = ['stopped', 'exited'].includes(this.status.state);
      const doubtful = unrecorded + (sawEnd ? 0 : untagged);
      if (doubtful > 0) return this.#doubt(`${countOf(doubtful, 'window')} of this run's name had no matching tag`);
      if (foreign + untagged > 0) detail += ` Not ours, and left alone: ${countOf(foreign + untagged, 'window')}.`;
    } catch (error) {
      if (!(error instanceof TmuxError)) throw error;
      return { outcome: error.outcome, detail: `Its windows could not be listed. ${error.message}` };
    }
    if (this.status.state === 'unproven') this.#set('exited', detail);
    return { outcome: 'already-gone', detail };
  }

  #doubt(about: ProcessId[] | string): StopResult {
    const what = typeof about === 'string' ? about : `${pidsOf(about)} may belong to the run`;
    this.#set('unproven', `Unproven, so left alone: ${what}.`);
    return { outcome: 'unproven', detail: this.status.detail };
  }

  #adopt(record: RunRecord): void {
    this.#family = new Family(record);
    const where = record.window ? ` in tmux window ${record.window.id}` : '';
    this.status = { state: 'running', detail: `Running as pid ${record.leader.pid}${where}.`, since: record.startedAt };
  }

  /** For a run whose processes have all been seen gone. A window that outlives them is closed, if it is still ours. */
  async #release({ record }: Family, state: RunStatus['state'], detail: string): Promise<void> {
    this.#family = null;
    this.#set(state, detail);
    try {
      const found = await this.tmux?.lookup();
      if (found?.owned) await this.tmux?.close(found.owned);
      if (found?.untagged) this.#set(state, `${detail} Left alone: ${countOf(found.untagged, 'untagged window')}.`);
    } catch (error) {
      if (!(error instanceof TmuxError)) throw error;
      this.#set(state, `${detail} Its window could not be checked. ${error.message}`);
    }
    this.#forget(record);
  }

  #forget(record: RunRecord): void {
    try {
      this.#berth.clear(record);
    } catch (error) {
      // A disk that has failed does not make the stop any less true.
      this.#set(this.status.state, `${this.status.detail} Its record could not be removed: ${messageOf(error)}`);
    }
  }

  #set(state: RunStatus['state'], detail: string): void {
    const since = state === this.status.state ? this.status.since : Date.now();
    this.status = { state, detail: detail.slice(0, 1000), since };
  }
}
