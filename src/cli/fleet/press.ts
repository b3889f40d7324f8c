/** The second part of `allstop stop`: the press, the wait for evidence, and the report. */
import { nothingSent } from '../../main/safety/stop-status.ts';
import type { Station } from '../../main/station.ts';
import { recordUnsentStop } from '../../main/workstation.ts';
import type { ResolvedSettings } from '../../mesh/settings.ts';
import { until } from '../../mesh/until.ts';
import type { PeerRow } from '../../shared/fleet.ts';
import type { StopStatus } from '../../shared/safety.ts';
import type { CommonOptions } from '../context.ts';
import { print, table, UsageError, type Outcome } from '../output.ts';
import { byId, fleetLine, fleetOf, milliseconds } from './format.ts';
import type { HeadStart } from './head-start.ts';
import { rollCall, withStation, withWorkstation } from './join.ts';

/** Time for the link, the braking and the evidence, unless --wait says otherwise. */
const WAIT_BEYOND_BRAKING_MS = 3500;

interface Order {
  wait?: string;
  peer?: string;
  resolved: ResolvedSettings;
  quit: AbortSignal;
  headStart: HeadStart | null;
}

/** Prints as soon as it knows, since closing may have to wait for a locked database or a frozen neighbour. */
export function press(options: CommonOptions, order: Order): Promise<number> {
  const { wait, peer, resolved, headStart } = order;
  const { problems } = resolved;
  // A mistyped wait is no reason to leave the robots moving.
  const waitS = wait === undefined || wait.trim() === '' ? NaN : Number(wait);
  const validWait = waitS >= 0 && waitS <= 86_400;
  if (wait !== undefined && !validWait)
    problems.push(`--wait must be a number of seconds from 0 to 86400, not "${wait}".`);

  async function stopAndPrint(station: Station): Promise<number> {
    const waitMs = validWait ? waitS * 1000 : station.settings.brakingMs + WAIT_BEYOND_BRAKING_MS;
    const outcome = await (peer === undefined
      ? stopFleet(station, order, waitMs)
      : stopOne(station, peer, order, waitMs));
    const fleet = fleetOf(station);
    const value = { fleet, ...(outcome.value as object) };
    return print(options.json, { ...outcome, value, lines: [fleetLine(fleet), ...outcome.lines], problems });
  }

  return withWorkstation(options, async (workstation) => {
    try {
      return await withStation(workstation, resolved, stopAndPrint, headStart?.parts);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      recordUnsentStop(workstation, error.message);
      return print(options.json, {
        ...describe(nothingSent('there are no usable settings'), []),
        problems: [error.message],
      });
    }
  });
}

async function stopFleet(station: Station, { quit, headStart }: Order, waitMs: number): Promise<Outcome> {
  if (headStart) headStart.pressAt(station);
  else station.stop();
  const startedAt = performance.now();
  // However short the wait, both messages go out if there is a link to be had.
  await until(() => quit.aborted || station.latch.stops.every(({ delivered }) => delivered), Math.max(waitMs, 1500));
  await until(
    () => quit.aborted || station.view.stop?.outcome === 'confirmed',
    waitMs - (performance.now() - startedAt),
  );
  await station.linkWatch.diagnosis;
  station.view.assess(performance.now());
  const status = station.view.stop;
  if (!status)
    return {
      value: { outcome: 'released' },
      lines: ['The stop was released by a resume before it was confirmed.'],
      failed: true,
    };
  const { detail } = station.view.link();
  const held =
    status.outcome === 'nothing-sent'
      ? 'Use the hardware stop. A console on this data folder sends it once it has a link.'
      : status.advice;
  return describe({ ...status, advice: `${held} ${detail}`.trim() }, station.view.rows());
}

async function stopOne(station: Station, id: string, { quit }: Order, waitMs: number): Promise<Outcome> {
  if (!station.peers.has(id)) await rollCall(station);
  else await until(() => quit.aborted || station.linkUpAt !== null, waitMs);
  station.stopPeer(id);
  const peer = station.requirePeer(id);
  await until(() => quit.aborted || peer.stop?.sound === true, waitMs);
  const rows = station.view.rows().filter((row) => row.id === id);
  const sound = peer.stop?.sound === true;
  const closing = sound
    ? `${id} took the stop. This is not a lockout.`
    : `The stop of ${id} is not confirmed. Use the hardware stop.`;
  return {
    value: { outcome: sound ? 'confirmed' : 'unconfirmed', peers: rows },
    lines: [...stopTable(rows), closing],
    failed: !sound,
  };
}

function describe(status: StopStatus, peers: PeerRow[]): Outcome {
  const unfinished = status.outcome === 'in-progress' ? ['Not confirmed in the time allowed.'] : [];
  return {
    value: { ...status, peers },
    lines: [...stopTable(peers), status.headline, ...unfinished, ...(status.advice ? [status.advice] : [])],
    failed: status.outcome !== 'confirmed',
  };
}

function stopTable(peers: PeerRow[]): string[] {
  return table(
    ['PEER', 'STOP', 'ACKNOWLEDGED', 'STOPPED', 'LOCKOUT', 'SEEN'],
    peers
      .toSorted(byId)
      .map(({ id, stop: seen, lockout }) => [
        id,
        seen?.state ?? '',
        milliseconds(seen?.acknowledgedMs),
        milliseconds(seen?.stoppedMs),
        lockout,
        seen?.detail ?? '',
      ]),
  );
}
