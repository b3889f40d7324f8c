/** Opens the data folder, and a session on the mesh, for as long as one command takes. */
import { setTimeout as sleep } from 'node:timers/promises';
import { demoHome } from '../../main/data-dir.ts';
import { ROLL_CALL_MS } from '../../main/safety/stop-status.ts';
import { Station, type StationOptions } from '../../main/station.ts';
import { openWorkstation, type Workstation } from '../../main/workstation.ts';
import type { ResolvedSettings } from '../../mesh/settings.ts';
import { until } from '../../mesh/until.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import type { CommonOptions } from '../context.ts';
import { printLines, UsageError } from '../output.ts';
import { settingsFor } from './settings.ts';

const CONNECT_MS = 3000;

export async function withWorkstation<Result>(
  { dataDir, home, demo }: CommonOptions,
  work: (workstation: Workstation) => Promise<Result>,
): Promise<Result> {
  const { dir, env } = demo ? demoHome(dataDir, process.env) : home;
  const workstation = openWorkstation(dir, env, { passive: true });
  try {
    return await work(workstation);
  } finally {
    workstation.signIn.signOut('the command ended');
    // What was done on the mesh stands, whatever became of its record.
    await workstation.history.close().catch((error: unknown) => printLines([messageOf(error)], process.stderr));
  }
}

export async function withStation<Result>(
  workstation: Workstation,
  { settings, problems }: ResolvedSettings,
  work: (station: Station) => Promise<Result>,
  parts?: Partial<StationOptions>,
): Promise<Result> {
  if (!settings) throw new UsageError(problems.join(' '));
  let station: Station;
  try {
    station = new Station({ workstation, settings, role: 'command', ...parts });
  } catch (error) {
    throw error instanceof Refusal ? new UsageError(error.message) : error;
  }
  try {
    return await work(station);
  } finally {
    await station.close();
    const { state, detail } = workstation.history.status();
    const faults = station.alarms.board.rows
      .filter(({ kind }) => kind === 'internal-error')
      .map(({ cause }) => `Fault: ${cause}`);
    printLines(
      [
        ...station.view.problems(),
        ...faults,
        ...(state === 'failing' ? [`The history is not being written: ${detail}`] : []),
      ],
      process.stderr,
    );
  }
}

/** For every command but `stop`: refuses bad settings, and first listens long enough to know the fleet. */
export function withFleet<Result>(
  options: CommonOptions,
  work: (station: Station) => Promise<Result>,
): Promise<Result> {
  const resolved = settingsFor(options);
  if (resolved.problems.length > 0) throw new UsageError(resolved.problems.join(' '));
  return withWorkstation(options, (workstation) =>
    withStation(workstation, resolved, async (station) => {
      await rollCall(station);
      return work(station);
    }),
  );
}

export async function rollCall(station: Station): Promise<void> {
  await until(() => station.linkUpAt !== null, CONNECT_MS);
  if (station.linkUpAt !== null) await sleep(ROLL_CALL_MS);
  await Promise.all([station.keysRead, station.linkWatch.diagnosis]);
}
