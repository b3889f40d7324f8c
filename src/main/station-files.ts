/** Keeps a station in step with its fleet's folder, which the console and the command line use side by side. */
import { join } from 'node:path';
import { RosterFile } from './fleet/roster-file.ts';
import { ResumeFailures } from './safety/resume-failures.ts';
import type { Station } from './station.ts';

const SAVE_ROSTER_MS = 60_000;

export class StationFiles {
  readonly roster: RosterFile;
  readonly resumeFailures: ResumeFailures;
  readonly #station: Station;
  #rosterSavedAt = performance.now();

  constructor(station: Station, dir: string) {
    this.#station = station;
    this.roster = new RosterFile(join(dir, 'roster.json'), station.roster);
    this.resumeFailures = new ResumeFailures(join(dir, 'resume-failures.json'), station.settings.limits);
  }

  read({ consoleLaunch = false } = {}): void {
    const { workstation, credentials, latch, keeper, rosterDesk } = this.#station;
    workstation.operators.refresh();
    credentials.refresh();
    this.roster.merge();
    const { stops, elsewhere, releases } = latch.readNews();
    for (const record of releases) keeper.release(record);
    if (stops.length > 0) keeper.restore(stops, null);
    // At launch, a stop for another address may be this fleet's under an edited profile. Only the operator can tell.
    else if (elsewhere.length > 0 && consoleLaunch)
      keeper.restore(elsewhere, 'it was pressed for a fleet at another address');
    rosterDesk.readFiles();
  }

  /** When each peer was last heard changes all the time, so that alone is saved only once in `gapMs`. */
  renewRoster(now: number, gapMs = SAVE_ROSTER_MS): void {
    if (now - this.#rosterSavedAt < gapMs) return;
    this.#rosterSavedAt = now;
    this.roster.saver.touch();
  }

  async save(): Promise<void> {
    const { latch, proofs, alarms, rosterDesk } = this.#station;
    const savers = [latch.saver, this.roster.saver, this.resumeFailures.saver, proofs.saver];
    await Promise.all([...savers.map((saver) => saver.flush()), alarms.save(), rosterDesk.holds.save()]);
  }

  problems(): string[] {
    const { latch, workstation, rosterDesk } = this.#station;
    return [
      latch.saver.problem && `A stop would not outlast a restart of the console: ${latch.saver.problem}`,
      this.roster.damage,
      this.roster.saver.problem,
      workstation.operators.problem,
      ...rosterDesk.problems,
    ].flatMap((problem) => problem ?? []);
  }
}
