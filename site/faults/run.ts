/** One run: a moving fleet, a fault and a stop, and then a resume, which shows that the console still works. */
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Frame } from './console-process.ts';
import { bothWays, type Host, type Loss } from './network.ts';
import { allSafeAt, violations, type RunRecord, type Span, type Truth } from './oracle.ts';
import type { Robot, Site } from './site.ts';
import { now, until } from './time.ts';

export interface Fault {
  id: string;
  title: string;
  routers: 1 | 2;
  /** Presses stop once, and leaves the site able to carry it out. May return how to undo what is left of the fault. */
  stage(run: Run): Promise<void> | Promise<() => Promise<void>>;
}

export interface Result {
  violations: string[];
  frames: Frame[];
  /** Until every robot was stopped and locked, by its own account. */
  fromPressMs: number;
  /** The same from the end of the fault, or from the press if that came later. Zero if they all were by then. */
  fromBackMs: number;
  /** From that same moment until the console said so. */
  confirmedMs: number;
}

export class Run {
  readonly site: Site;
  /** The robot that the seed has singled out. */
  readonly robot: Robot;
  readonly #seed: string;
  readonly #silences: (Span & { robots: Robot[] })[] = [];
  /** While a robot is off. A network that comes back does not end these. */
  readonly #outages: (Span & { robots: Robot[] })[] = [];
  readonly #restarts: (Span & { robot: Robot })[] = [];
  #draws = 0;
  #pressedAt = NaN;
  #takenAt = Infinity;
  #backAt = -Infinity;

  /** Throws if the fleet is never locked, the console never confirms it, or it cannot resume and show work again. */
  static async of(fault: Fault, site: Site, seed: number): Promise<Result> {
    const run = new Run(site, `${seed}/${fault.id}`);
    const { console, robots } = site;
    await site.untilShown('moving');
    const firstFrame = console.frames.length;
    const undo = await fault.stage(run);
    await until('every robot to be stopped and locked', async () =>
      (await Promise.all(robots.map((robot) => robot.isSafe()))).every(Boolean),
    );
    const safeSeenAt = now();
    await until('the console to confirm the stop', () => {
      const { at, summary } = console.shown;
      return at > safeSeenAt && summary.stop?.outcome === 'confirmed' && summary.stop.stopped === robots.length;
    });
    await undo?.();
    const resumedAt = now();
    await run.#resume();
    return run.#judge({
      frames: console.frames.slice(firstFrame),
      robots: new Map(await Promise.all(robots.map(async (robot) => [robot.id, await run.#truthOf(robot)] as const))),
      pressedAt: run.#takenAt,
      resumedAt,
    });
  }

  private constructor(site: Site, seed: string) {
    this.site = site;
    this.#seed = seed;
    this.robot = site.robots[Math.floor(this.between(0, site.robots.length))]!;
  }

  between(least: number, most: number): number {
    const hash = createHash('sha256').update(`${this.#seed}/${this.#draws++}`).digest();
    return least + ((most - least) * hash.readUInt32BE()) / 2 ** 32;
  }

  wait(leastMs: number, mostMs = leastMs): Promise<void> {
    return sleep(this.between(leastMs, mostMs));
  }

  async press(): Promise<void> {
    this.#pressedAt = now();
    await this.site.console.do('stop');
    this.#takenAt = now();
  }

  async pressAndSeeConfirmed(): Promise<void> {
    await this.press();
    await until('the stop to be confirmed', () => this.site.console.shown.summary.stop?.outcome === 'confirmed');
  }

  /** Says that the console cannot hear these robots from now until `back`. */
  silence(robots: Robot[]): void {
    this.#silences.push({ robots, from: now(), to: Infinity });
  }

  /** The fault is over, and the 2 s begin. */
  back(): void {
    this.#backAt = now();
    for (const silence of this.#silences) silence.to = Math.min(silence.to, this.#backAt);
  }

  async cut(host: Host, losses: Loss[] = bothWays(host)): Promise<void> {
    await this.site.network.lose(...losses);
    this.silence(this.site.robots.filter((robot) => host === robot.host || host === this.site.consoleHost));
  }

  /** Counts from just before the network is whole, so that no figure is flattered. */
  async heal(): Promise<void> {
    this.back();
    await this.site.network.lose();
  }

  /** Returns what switches it on again. */
  async switchOff(robot: Robot): Promise<() => Promise<void>> {
    await robot.kill();
    const silence = { robots: [robot], from: now(), to: Infinity };
    const restart = { robot, from: now(), to: Infinity };
    this.#outages.push(silence);
    this.#restarts.push(restart);
    return async () => {
      silence.to = now();
      await robot.start();
      restart.to = now();
    };
  }

  async #resume(): Promise<void> {
    const { console, robots } = this.site;
    const isFree = (): boolean =>
      console.shown.summary.stop === null && console.shown.rows.every(({ lockout }) => lockout === 'unlocked');
    // On a machine that is very busy, peers can answer too late for one resume. An operator would ask again.
    await until('the resume to be confirmed', async () => {
      if (isFree()) return true;
      if (console.shown.summary.resumeBlocked !== null) return false;
      const { outcome } = await console.do('resume', { reason: 'The run is over' });
      if (outcome === 'confirmed') await until('the resume to be shown', isFree);
      return outcome === 'confirmed';
    });
    await Promise.all(robots.map((robot) => robot.work()));
    await this.site.untilShown('moving');
  }

  async #truthOf(robot: Robot): Promise<Truth> {
    return {
      changes: await robot.changes(),
      silences: [...this.#silences, ...this.#outages].filter(({ robots }) => robots.includes(robot)),
      restarts: this.#restarts.filter((restart) => restart.robot === robot),
    };
  }

  #judge(record: RunRecord): Result {
    const safeAt = allSafeAt(record) ?? Infinity;
    const dueFrom = Math.max(this.#pressedAt, this.#backAt);
    const confirmed = record.frames.find(
      ({ at, summary }) => at >= Math.max(safeAt, dueFrom) && summary.stop?.outcome === 'confirmed',
    );
    return {
      violations: violations(record),
      frames: record.frames,
      fromPressMs: safeAt - this.#pressedAt,
      fromBackMs: Math.max(0, safeAt - dueFrom),
      confirmedMs: (confirmed?.at ?? Infinity) - dueFrom,
    };
  }
}
