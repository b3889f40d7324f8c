/** Joins an incident's captured pieces into something that can be asked about any moment. */
import type { PeerRow, Trend } from '../../shared/fleet.ts';
import { CAPTURE_MARGIN_MS, type CapturePiece, type Look } from '../../shared/history-capture.ts';
import type { Span } from '../history/Gaps.tsx';

/** A look may come this late, on a busy machine, before the wait for it counts as a gap. */
const LATE_MS = 1000;

export interface RecordedPeer {
  id: string;
  /** Oldest first. A null row means that it was not in the fleet, or was not kept. */
  versions: { at: number; row: PeerRow | null }[];
  moving: Span[];
  /** Each counts only after its `from`. Few peers are ever plotted, so these are joined by `motionOf` when they are. */
  readings: { from: number; trend: Trend }[];
}

export interface Recording {
  axis: Span;
  /** Whatever part of the axis was not recorded, or was recorded with no link. */
  gaps: Span[];
  looks: Look[];
  peers: RecordedPeer[];
  omitted: number;
}

function append(whole: Trend, part: Trend, from: number): void {
  const found = part.times.findIndex((time) => time > Math.max(from, whole.times.at(-1) ?? 0));
  if (found < 0) return;
  for (const { name } of part.series) {
    if (!whole.series.some((series) => series.name === name))
      whole.series.push({ name, values: whole.times.map(() => null) });
  }
  const times = part.times.slice(found);
  for (const { name, values } of whole.series)
    values.push(...(part.series.find((series) => series.name === name)?.values.slice(found) ?? times.map(() => null)));
  whole.times.push(...times);
}

export function motionOf({ readings }: RecordedPeer): Trend {
  const whole: Trend = { times: [], series: [] };
  for (const { from, trend } of readings) append(whole, trend, from);
  return whole;
}

export function hasReadings({ readings }: RecordedPeer): boolean {
  return readings.some(({ from, trend: { times, series } }) =>
    series.some(({ values }) => values.some((value, index) => value !== null && (times[index] ?? 0) > from)),
  );
}

function movingSpans(versions: RecordedPeer['versions']): Span[] {
  const spans: Span[] = [];
  for (const [index, { at, row }] of versions.entries()) {
    if (row?.motion !== 'moving') continue;
    const [last, to] = [spans.at(-1), versions[index + 1]?.at ?? at];
    if (last?.to === at) last.to = to;
    else spans.push({ from: at, to });
  }
  return spans;
}

export function joinPieces(pieces: CapturePiece[], openedAt: number): Recording {
  const peers = new Map<string, RecordedPeer>();
  const looks: Look[] = [];
  const gaps: Span[] = [];
  const start = Math.min(openedAt - CAPTURE_MARGIN_MS, ...pieces.map(({ from }) => from));
  let [joinedTo, knownTo] = [start, start];

  for (const piece of pieces.toSorted((a, b) => a.from - b.from)) {
    // Two consoles on one data folder each keep the same seconds.
    if (piece.to <= joinedTo) continue;
    const from = Math.max(piece.from, joinedTo);
    joinedTo = piece.to;
    for (const [index, look] of piece.looks.entries()) {
      const at = Math.max(from, look.at);
      const to = Math.min(piece.looks[index + 1]?.at ?? piece.to, look.at + look.stepMs + LATE_MS);
      if (to <= at || look.link !== 'up') continue;
      if (at > knownTo) gaps.push({ from: knownTo, to: at });
      knownTo = to;
      looks.push({ ...look, at });
    }
    for (const { id, changes, motion } of piece.peers) {
      const peer = peers.get(id) ?? { id, versions: [], moving: [], readings: [] };
      peers.set(id, peer);
      let row: PeerRow | null = null;
      for (const [at, fields] of changes) {
        const merged: Partial<PeerRow> = Object.assign({}, row, fields);
        row = fields && (merged as PeerRow);
        peer.versions.push({ at: Math.max(from, at), row });
      }
      // A piece says nothing of what came after it.
      peer.versions.push({ at: piece.to, row: null });
      peer.readings.push({ from, trend: motion });
    }
  }
  if (knownTo < joinedTo) gaps.push({ from: knownTo, to: joinedTo });
  for (const peer of peers.values()) peer.moving = movingSpans(peer.versions);
  const omitted = Math.max(0, ...pieces.map((piece) => piece.omitted));
  return { axis: { from: start, to: joinedTo }, gaps, looks, peers: [...peers.values()], omitted };
}

/** Null in a gap: the last thing seen before one is not what was true during it. */
export function fleetAt({ axis, gaps, looks, peers }: Recording, time: number): { look: Look; rows: PeerRow[] } | null {
  const moment = Math.min(time, axis.to - 1);
  const look = looks.findLast(({ at }) => at <= moment);
  if (!look || gaps.some(({ from, to }) => from <= moment && moment < to)) return null;
  return { look, rows: peers.flatMap(({ versions }) => versions.findLast(({ at }) => at <= moment)?.row ?? []) };
}
