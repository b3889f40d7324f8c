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

/** A `CapturePiece` as gzipped JSON. */
export async function packPiece(
  memory: FleetMemory,
  motionOf: (peer: string, readingsPerSecond: number) => Trend,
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
    const peer: CapturedPeer = { id, changes, motion: motionOf(id, readingsPerSecond / ids.length) };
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
