/** One data folder's backups: their settings, each run, and the schedule while a console is open. */
import { randomBytes } from 'node:crypto';
import { mkdir, realpath, rm, stat } from 'node:fs/promises';
import { isAbsolute, join, sep } from 'node:path';
import type { BackupReport, BackupStatus, Schedule } from '../../shared/backup.ts';
import type { Progress } from '../../shared/history-jobs.ts';
import { countOf } from '../../shared/plain-text.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import type { Control } from '../audit/job-thread.ts';
import { asRefusal } from '../audit/thread.ts';
import { writeJsonFile } from '../json-file.ts';
import type { Workstation } from '../workstation.ts';
import { backupJobs } from './jobs.ts';
import { nextRunAt, readSettings, readState, SETTINGS_FILE, STATE_FILE, type BackupState } from './settings.ts';

const LOOK_MS = 5000;
const RESTORED = 'This data folder was restored from a backup. Set backups up again, or turn them off.';

export function requireFullPath(path: string): string {
  if (!isAbsolute(path)) throw new Refusal(`Give the full path of ${path}.`);
  return path;
}

export class Backups {
  readonly #workstation: Workstation;
  readonly #run: ReturnType<typeof backupJobs>;
  readonly #closing = new AbortController();
  readonly #working = new Set<Promise<unknown>>();
  #progress: Progress | null = null;
  #timer: NodeJS.Timeout | undefined;
  /** Kept here too, because a full disk fails both the backup and the note of its failure. */
  #failure: BackupState['failure'] = null;

  constructor(workstation: Workstation) {
    this.#workstation = workstation;
    this.#run = backupJobs(workstation.dir, workstation.keys);
  }

  /** Backs up whenever one is due. `onLook` hears every few seconds what is wrong, if anything. */
  schedule(onLook: (problem: string | null) => void): void {
    const look = (): void => {
      const { nextAt, problem } = this.status();
      onLook(problem);
      // A failure is in the status by the next look.
      if (nextAt !== null && nextAt <= Date.now() && this.#working.size === 0) this.#backUp(true, {}).catch(() => null);
    };
    this.#timer = setInterval(look, LOOK_MS).unref();
  }

  status(): BackupStatus {
    const off = { settings: null, last: null, problem: null, nextAt: null, progress: this.#progress };
    try {
      const saved = readSettings(this.#workstation.dir);
      if (!saved) return off;
      const settings = { folder: saved.folder, everyHours: saved.everyHours, keep: saved.keep };
      if (saved.restored) return { ...off, settings, problem: RESTORED };
      const state = readState(this.#workstation.dir);
      if (this.#failure && this.#failure.at > (state.last?.at ?? 0)) state.failure = this.#failure;
      const problem = state.failure?.message ?? state.last?.problem ?? null;
      return { ...off, settings, last: state.last, problem, nextAt: nextRunAt(saved, state, Date.now()) };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return { ...off, problem: error.message };
    }
  }

  /** Starts a new folder of backups under a new key, and makes the first. Earlier ones are left as they are. */
  async setUp(
    { folder: chosen, passphrase, ...schedule }: Schedule & { folder: string; passphrase: string },
    control: Control = {},
  ): Promise<BackupReport> {
    const { dir, signIn } = this.#workstation;
    signIn.require('set up backups');
    if (!(await stat(requireFullPath(chosen)).catch(() => null))?.isDirectory())
      throw new Refusal(`There is no folder ${chosen}. Make it, or connect its drive.`);
    await mkdir(dir, { recursive: true, mode: 0o700 });
    if (((await realpath(chosen)) + sep).startsWith((await realpath(dir)) + sep))
      throw new Refusal('Choose a folder outside the data folder, best on another drive.');
    const identity = await this.track((own) => this.#run('newIdentity', passphrase, own), control);
    const folder = join(chosen, `allstop-backups-${randomBytes(4).toString('hex')}`);
    await mkdir(folder, { mode: 0o700 }).catch((error: unknown) => Promise.reject(asRefusal(error) as Error));
    const summary = `Backups go to ${folder} every ${countOf(schedule.everyHours, 'hour')}, keeping ${schedule.keep}`;
    await this.#recordChange(summary, { folder, ...schedule });
    await this.#forgetState();
    await writeJsonFile(join(dir, SETTINGS_FILE), { folder, ...schedule, ...identity });
    return this.backUp(control);
  }

  async turnOff(): Promise<void> {
    this.#workstation.signIn.require('turn off backups');
    await this.#recordChange('Turned off backups', {});
    await rm(join(this.#workstation.dir, SETTINGS_FILE), { force: true });
    await this.#forgetState();
  }

  async backUp(control: Control = {}): Promise<BackupReport> {
    const { nextAt, problem } = this.status();
    const report = nextAt === null ? null : await this.#backUp(false, control);
    if (!report) throw new Refusal(problem ?? 'Backups are not set up. See "allstop backup set-up".');
    return report;
  }

  /** Long work shows in the status, and is cancelled when the console closes. */
  async track<Result>(work: (control: Control) => Promise<Result>, given: Control = {}): Promise<Result> {
    const onProgress = (progress: Progress): void => {
      this.#progress = progress;
      given.onProgress?.(progress);
    };
    const working = work({ signal: given.signal ?? this.#closing.signal, onProgress });
    this.#working.add(working);
    try {
      return await working;
    } finally {
      this.#working.delete(working);
      this.#progress = null;
    }
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    this.#closing.abort();
    await Promise.allSettled(this.#working);
  }

  #backUp(ifDue: boolean, given: Control): Promise<BackupReport | null> {
    const { history } = this.#workstation;
    const actor = ifDue ? undefined : this.#workstation.operator;
    return this.track(async (control) => {
      try {
        await history.tasks.seal();
        const report = await this.#run('makeBackup', { ifDue }, control);
        this.#failure = null;
        if (!report) return null;
        const { records, path, problem } = report;
        const summary = `Backed up ${countOf(records, 'record')} and the settings to ${path}. ${problem ?? 'It verifies.'}`;
        const severity = problem === null ? 'info' : 'warning';
        history.record({ kind: 'backup.made', severity, summary, actor, detail: report });
        return report;
      } catch (error) {
        if (!control.signal?.aborted) await this.#noteFailure(messageOf(error), actor);
        throw error;
      }
    }, given);
  }

  async #noteFailure(message: string, actor: string | undefined): Promise<void> {
    const { dir, history } = this.#workstation;
    const { last, problem } = this.status();
    // A drive that is away for a week is one record, not one for each try.
    if (problem !== message || actor !== undefined)
      history.record({ kind: 'backup.failed', severity: 'warning', summary: `No backup was made: ${message}`, actor });
    this.#failure = { at: Date.now(), message };
    await writeJsonFile(join(dir, STATE_FILE), { last, failure: this.#failure }).catch(() => undefined);
  }

  #forgetState(): Promise<void> {
    this.#failure = null;
    return rm(join(this.#workstation.dir, STATE_FILE), { force: true });
  }

  #recordChange(summary: string, detail: Record<string, unknown>): Promise<void> {
    const { history, operator: actor } = this.#workstation;
    return history.recordDurably({ kind: 'backup.settings', severity: 'warning', summary, actor, detail });
  }
}
