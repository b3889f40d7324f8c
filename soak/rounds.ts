/** A stop and a resume under churn and flood, judged by what the peers themselves are doing. */
import { setTimeout as sleep } from 'node:timers/promises';
import { waitFor } from '../bench/waiting.ts';
import { messageOf } from '../src/shared/refusal.ts';
import { FLOOD_PER_PEER_S } from './crowd.ts';
import type { Site } from './site.ts';

const CHURN_SHARE = 0.01;
/** Long enough that a frozen peer misses the press and its first repeats. */
const FROZEN_MS = 1200;
const WORK_MS = 1000;

export class Rounds {
  /** The id of each stop that was pressed. */
  readonly pressed: string[] = [];
  /** From each press until the peers were seen to be stopped and locked. */
  readonly stopMs: number[] = [];
  falselyConfirmed = 0;
  /** The ids of the stops that were resumed from. */
  readonly resumed = new Set<string>();
  /** Why each round that did not run to its end did not. */
  readonly failures: string[] = [];
  readonly #site: Site;

  constructor(site: Site) {
    this.#site = site;
  }

  /** A round fails if a step of it takes a minute. This throws only if the fleet cannot be made ready for another. */
  async next(): Promise<void> {
    try {
      await this.#round();
    } catch (error) {
      this.failures.push(messageOf(error));
      console.error(`A round failed: ${messageOf(error)}`);
      await this.#site.crowd.order('flood', 0);
      await waitFor('the peers to be released after a failed round', () => this.#resume(), 500);
    }
  }

  async #round(): Promise<void> {
    const { crowd, simulated, act, until, summary, startRun } = this.#site;
    const churn = Math.ceil(simulated * CHURN_SHARE);
    const round = this.pressed.length;
    await crowd.order('putToWork');
    // In the first, the agent has launched its run by itself.
    if (round > 0) await startRun();
    await crowd.order('flood', round % 2 === 1 ? FLOOD_PER_PEER_S * simulated : 0);
    await sleep(WORK_MS);
    if (round % 3 === 0) await crowd.order('restart', churn);
    if (round % 3 === 1) await crowd.order('freeze', churn, FROZEN_MS);

    const pressedAt = performance.now();
    const { id } = (await act('stop')).held.at(-1)!;
    this.pressed.push(id);
    const isConfirmed = ({ stop }: Awaited<ReturnType<typeof summary>>): boolean =>
      stop?.outcome === 'confirmed' && stop.held.some((held) => held.id === id);
    await waitFor(
      `the peers to stop, in round ${round + 1}`,
      async () => {
        // The screen is read first, so a claim that the peers then contradict was false when it was made.
        const claimed = isConfirmed(await summary());
        const stopped = await this.#isStopped();
        if (claimed && !stopped) this.falselyConfirmed++;
        return stopped;
      },
      50,
    );
    this.stopMs.push(performance.now() - pressedAt);
    await until('the stop to be confirmed', isConfirmed);
    if (round % 3 === 2) {
      await crowd.order('restart', churn);
      await waitFor(`restarted peers to stop, in round ${round + 1}`, () => this.#isStopped(), 50);
      await until('the stop to be confirmed again', isConfirmed);
    }

    await waitFor('the peers to be released', () => this.#resume(), 500);
    this.resumed.add(id);
  }

  async #isStopped(): Promise<boolean> {
    const { crowd, simulated, isRunAlive } = this.#site;
    const { locked, working } = await crowd.order('truth');
    return locked === simulated && working === 0 && !isRunAlive();
  }

  async #resume(): Promise<boolean> {
    const { crowd, act, summary } = this.#site;
    const { stop, resumeBlocked } = await summary();
    if (stop === null && (await crowd.order('truth')).locked === 0) return true;
    if (resumeBlocked !== null) return false;
    const { outcome, headline } = await act('resume', { reason: 'Next round' }).catch((error: unknown) => ({
      outcome: 'refused',
      headline: messageOf(error),
    }));
    if (outcome !== 'confirmed') console.error(`A resume was ${outcome}: ${headline}`);
    return outcome === 'confirmed' && (await crowd.order('truth')).locked === 0;
  }
}
