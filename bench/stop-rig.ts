/** Ten real strands-robots peers, stopped in several ways by turns, and timed on the peers' own clocks. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RealFleet } from '../interop/fleet.ts';
import { allstop, TestConsole } from '../test-support/console.ts';
import type { Defer } from './electron-rig.ts';
import type { Row } from './row.ts';
import { waitFor } from './waiting.ts';

export const PEERS = 10;
export const ISSUER = 'issuer';

interface Timing {
  firstRanMs: number;
  stopRanMs: number;
  lockedMs: number;
  confirmedMs: number;
}

export async function openStopRig(defer: Defer, runs: number) {
  const fleet = await RealFleet.create();
  defer(() => fleet.close());
  const dataDir = join(fleet.folder, 'data');
  fleet.options.env = { STRANDS_MESH_RESUME_PUBLIC_KEY: (await allstop(dataDir, {}, ['key'])).stdout.trim() };
  const operator = new TestConsole(dataDir, fleet.variables());
  defer(() => operator.close());
  const ids = [ISSUER, ...Array.from({ length: PEERS }, (_, index) => `arm-${index + 1}`)];
  await fleet.addAll(Object.fromEntries(ids.map((id) => [id, 'arm'])));
  await waitFor('the peers', () => operator.summary.peers.live === ids.length);

  /** Times one stop, checks from the peers' side that it stopped them all, and frees them again. */
  async function time(silent: string[], press: () => Promise<{ at: number; confirmedMs?: number }>): Promise<Timing> {
    await fleet.work();
    await sleep(1200);
    for (const id of silent) fleet.peer(id).process.kill('SIGSTOP');
    const { at, confirmedMs } = await press();
    await sleep(500);
    const answering = (): ReturnType<RealFleet['states']> => fleet.states([ISSUER, ...silent]);
    await waitFor('every peer to lock', async () => (await answering()).every(({ locked }) => locked));
    const states = await answering();
    if (states.some(({ moving }) => moving)) throw new Error('A peer that answers was left moving');
    const last = (times: number[]): number => Math.max(...times) * 1000 - at;
    for (const id of silent) fleet.peer(id).process.kill('SIGCONT');
    await waitFor('the stop to be confirmed', () => operator.outcome === 'confirmed');
    const ranAt = states.map(({ stops }) => stops.find((ran) => ran * 1000 >= at) ?? NaN);
    const timing = {
      firstRanMs: Math.min(...ranAt) * 1000 - at,
      stopRanMs: last(ranAt),
      lockedMs: last(states.map(({ lockedAt }) => lockedAt)),
      confirmedMs: confirmedMs ?? operator.summary.stop?.confirmedMs ?? NaN,
    };
    await waitFor(
      'a resume',
      async () => (await operator.do('resume', { reason: 'next run' })).outcome === 'confirmed',
    );
    return timing;
  }

  async function byTurns(silent: string[], ...presses: Parameters<typeof time>[1][]): Promise<Timing[][]> {
    const timings = presses.map((): Timing[] => []);
    for (let run = 0; run < runs; run++) {
      for (const [index, press] of presses.entries()) timings[index]?.push(await time(silent, press));
    }
    return timings;
  }

  return { fleet, operator, dataDir, byTurns };
}

export function stopRow(
  work: string,
  [mine, theirs]: Timing[][],
  field: keyof Timing,
  times: number,
  baseline: string,
): Row {
  return {
    work,
    baseline,
    target: times === 1 ? 'at most 1 ms later' : `${times}× sooner`,
    oursMs: (mine ?? []).map((timing) => timing[field]),
    baselineMs: (theirs ?? []).map((timing) => timing[field]),
    met: (measured, base) =>
      times === 1 ? measured.median <= base.median + 1 : measured.median * times <= base.median,
  };
}
