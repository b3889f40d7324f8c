/** One fleet's backups, and while a console is open the schedule of every saved fleet's. */
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, realpath, rm, stat } from 'node:fs/promises';
import { isAbsolute, join, sep } from 'node:path';
import {
  problemsOfOthers,
  type BackupReport,
  type BackupStanding,
  type BackupStatus,
  type Schedule,
} from '../../shared/backup.ts';
import type { Progress } from '../../shared/history-jobs.ts';
import { countOf } from '../../shared/plain-text.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import type { Control } from '../audit/job-thread.ts';
import { asRefusal } from '../audit/thread.ts';
import { FLEET_ID, homeOf } from '../data-dir.ts';
import { writeJsonFile } from '../json-file.ts';
import { openWorkstation, type Workstation } from '../workstation.ts';
import { fleetsIn, holdsAFleet, type DataFolder } from './fleets.ts';
import { backupJobs } from './jobs.ts';
import { SETTINGS_FILE, STATE_FILE, type BackupState } from './settings.ts';
import { standingOf } from './standing.ts';

const LOOK_MS = 2000;

export function requireFullPath(path: string): string {
  if (!isAbsolute(path)) throw new Refusal(`Give the full path of ${path}.`);
  return path;
}

export const isDue = ({ nextAt }: BackupStanding): boolean => nextAt !== null && nextAt <= Date.now();

export interface Place extends DataFolder {
  /** The saved fleet that the workstation is of; null for the demo, which sees no real one. */
  fleet: string | null;
}

export class Backups {
  readonly #workstation: Workstation;
  readonly #place: Place;
  readonly #closing = new AbortController();
  readonly #working = new Set<Promise<unknown>>();
  #progress: Progress | null = null;
  #timer: NodeJS.Timeout | undefined;
  /** By folder. Kept here too, because a full disk fails both the backup and the note of its failure. */
  readonly #failures = new Map<string, BackupState['failure']>();

  constructor(workstation: Workstation, place: Place) {
    this.#workstation = workstation;
    this.#place = place;
  }

  /** Backs up whenever one is due. `onLook` hears every few seconds what is wrong, if anything. */
  schedule(onLook: (problem: string | null) => void): void {
    const look = (): void => {
      const status = this.status();
      onLook(status.problem ?? problemsOfOthers(status)[0] ?? null);
      if (this.#working.size > 0) return;
      const { fleet } = this.#place;
      // A failure is in the status by the next look.
      if (fleet !== null && isDue(status)) this.#backUp(this.#workstation, fleet, true, {}).catch(() => null);
      else if (status.others.some(isDue)) this.backUpOthers().catch(() => null);
    };
    this.#timer = setInterval(look, LOOK_MS).unref();
  }

  status(): BackupStatus {
    const { dir: own } = this.#workstation;
    const others = this.#place.fleet === null ? [] : fleetsIn(this.#place).filter(({ dir }) => dir !== own);
    const expected = [{ dir: own }, ...others].some(({ dir }) => existsSync(join(dir, SETTINGS_FILE)));
    // A console that has joined no fleet yet has nothing to be left out.
    const of = (dir: string): BackupStanding =>
      standingOf(dir, { failure: this.#failures.get(dir) ?? null, expected: expected && holdsAFleet(dir) });
    return { ...of(own), others: others.map(({ id, dir }) => ({ fleet: id, ...of(dir) })), progress: this.#progress };
  }

  /** Starts a new folder of backups under a new key, and makes the first. Earlier ones are left as they are. */
  async setUp(
    { folder: chosen, passphrase, ...schedule }: Schedule & { folder: string; passphrase: string },
    control: Control = {},
  ): Promise<BackupReport> {
    const { dir, keys, signIn } = this.#workstation;
    const fleet = this.#fleet;
    signIn.require('set up backups');
    if (!(await stat(requireFullPath(chosen)).catch(() => null))?.isDirectory())
      throw new Refusal(`There is no folder ${chosen}. Make it, or connect its drive.`);
    await mkdir(dir, { recursive: true, mode: 0o700 });
    if (((await realpath(chosen)) + sep).startsWith((await realpath(this.#place.dataDir)) + sep))
      throw new Refusal('Choose a folder outside the data folder, best on another drive.');
    const identity = await this.track((own) => backupJobs(dir, keys)('newIdentity', passphrase, own), control);
    const folder = join(chosen, `allstop-backups-${randomBytes(4).toString('hex')}`);
    await mkdir(folder, { mode: 0o700 }).catch((error: unknown) => Promise.reject(asRefusal(error) as Error));
    const summary = `Backups go to ${folder} every ${countOf(schedule.everyHours, 'hour')}, keeping ${schedule.keep}`;
    await this.#recordChange(summary, { fleet, folder, ...schedule });
    await this.#startState(false);
    await writeJsonFile(join(dir, SETTINGS_FILE), { folder, ...schedule, ...identity });
    return this.backUp(control);
  }

  async turnOff(): Promise<void> {
    this.#workstation.signIn.require('turn off backups');
    await this.#recordChange('Turned off backups', {});
    await rm(join(this.#workstation.dir, SETTINGS_FILE), { force: true });
    await this.#startState(true);
  }

  async backUp(control: Control = {}): Promise<BackupReport> {
    const { nextAt, problem } = this.status();
    const report = nextAt === null ? null : await this.#backUp(this.#workstation, this.#fleet, false, control);
    if (!report) throw new Refusal(problem ?? 'Backups are not set up. See "allstop backup set-up".');
    return report;
  }

  /** Those of the other saved fleets that are due. One's failure is in the status, and does not keep back the next. */
  backUpOthers(given: Control = {}): Promise<BackupReport[]> {
    const { dataDir, env } = this.#place;
    return this.track(async (control) => {
      const reports: BackupReport[] = [];
      for (const { fleet } of this.status().others.filter(isDue)) {
        if (control.signal?.aborted) break;
        const home = homeOf(dataDir, env, fleet);
        const workstation = openWorkstation(home.dir, home.env, { passive: true });
        const report = await this.#backUp(workstation, fleet, true, control).catch(() => null);
        await workstation.history.close();
        if (report) reports.push(report);
      }
      return reports;
    }, given);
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

  get #fleet(): string {
    const { fleet } = this.#place;
    if (fleet === null || !FLEET_ID.test(fleet)) throw new Refusal('Choose a saved fleet to back up.');
    return fleet;
  }

  #backUp(workstation: Workstation, fleet: string, ifDue: boolean, given: Control): Promise<BackupReport | null> {
    const { dir, keys, history } = workstation;
    const actor = ifDue ? undefined : workstation.operator;
    return this.track(async (control) => {
      try {
        await history.tasks.seal();
        const report = await backupJobs(dir, keys)('makeBackup', { fleet, ifDue }, control);
        this.#failures.delete(dir);
        if (!report) return null;
        const { records, path, problem } = report;
        const summary = `Backed up ${countOf(records, 'record')} and the settings to ${path}. ${problem ?? 'It verifies.'}`;
        const severity = problem === null ? 'info' : 'warning';
        history.record({ kind: 'backup.made', severity, summary, actor, detail: report });
        return report;
      } catch (error) {
        if (!control.signal?.aborted) await this.#noteFailure(workstation, messageOf(error), actor);
        throw error;
      }
    }, given);
  }

  async #noteFailure({ dir, history }: Workstation, message: string, actor: string | undefined): Promise<void> {
    const { last, problem } = standingOf(dir, { failure: this.#failures.get(dir) ?? null, expected: false });
    // A drive that is away for a week is one record, not one for each try.
    if (problem !== message || actor !== undefined)
      history.record({ kind: 'backup.failed', severity: 'warning', summary: `No backup was made: ${message}`, actor });
    const failure = { at: Date.now(), message };
    this.#failures.set(dir, failure);
    await writeJsonFile(join(dir, STATE_FILE), { last, failure }).catch(() => undefined);
  }

  #startState(turnedOff: boolean): Promise<void> {
    const { dir } = this.#workstation;
    this.#failures.delete(dir);
    return writeJsonFile(join(dir, STATE_FILE), { last: null, failure: null, turnedOff });
  }

  #recordChange(summary: string, detail: Record<string, unknown>): Promise<void> {
    const { history, operator: actor } = this.#workstation;
    return history.recordDurably({ kind: 'backup.settings', severity: 'warning', summary, actor, detail });
  }
}
