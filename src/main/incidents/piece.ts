import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { Trend } from '../../shared/fleet.ts';
import type { CapturedPeer, CapturePiece } from '../../shared/history-capture.ts';
import type { FleetMemory } from './fleet-memory.ts';
import { inSlices } from './slices.ts';

/** Of the peers' JSON, before it is compressed. */
export const MAX_PIECE_BYTES = 6 * 1024 * 1024;
/** Shared among the fleet: 12 peers keep every reading, and 1,000 with six joints each keep two a second. */
const READINGS_PER_SECOND = 14_000;
const LONGEST_STEP_MS = 2000;

/** Keeps the last reading of each series in each step. */
export function thin({ times, series }: Trend, stepMs: number): Trend {
  const stepOf = (time = Infinity): number => Math.floor(time / stepMs);
  const ends = times.flatMap((time, index) => (stepOf(time) === stepOf(times[index + 1]) ? [] : [index + 1]));
  return {
    times: ends.map((end) => times[end - 1] ?? 0),
    series: series.map(({ name, values }) => ({
      name,
      values: ends.map((end, step) => values.slice(ends[step - 1] ?? 0, end).findLast((read) => read !== null) ?? null),
    })),
  };
}

/** A `CapturePiece` as gzipped JSON. */
export async function packPiece(
  memory: FleetMemory,
  motionOf: (peer: string) => Trend,
  { from, to }: Pick<CapturePiece, 'from' | 'to'>,
  readingsPerSecond = READINGS_PER_SECOND,
): Promise<Buffer> {
  const looks = memory.looks(from, to);
  const [urgent, others]: [string[], string[]] = [[], []];
  await inSlices(memory.peers, (id) => (memory.neededHardwareStop(id) ? urgent : others).push(id));
  const ids = [...urgent, ...others];

  // Written peer by peer, because one string for a large fleet would hold the thread for too long.
  const parts = [Buffer.from('{"peers":[')];
  let bytes = 0;
  let omitted = 0;
  await inSlices(ids, (id) => {
    const changes = memory.changes(id, from, to);
    if (changes.length === 0) return;
    const motion = motionOf(id);
    const stepMs = Math.min(LONGEST_STEP_MS, (1000 * ids.length * (motion.series.length + 1)) / readingsPerSecond);
    const peer: CapturedPeer = { id, changes, motion: thin(motion, stepMs) };
    const text = Buffer.from(`${bytes === 0 ? '' : ','}${JSON.stringify(peer)}`);
    if (bytes + text.length > MAX_PIECE_BYTES) omitted++;
    else {
      bytes += text.length;
      parts.push(text);
    }
  });
  const rest: Omit<CapturePiece, 'peers'> = { version: 1, from, to, looks, omitted };
  // In one go: each write to gzip waits for a turn of the event loop, and a busy console has few to spare.
  return promisify(gzip)(Buffer.concat([...parts, Buffer.from(`],${JSON.stringify(rest).slice(1)}`)]));
}
