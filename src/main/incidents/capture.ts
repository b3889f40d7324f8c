/** Keeps the fleet's state around each stop. It runs on its own timer, so a stop never waits for it. */
import type { PeerRow, Trend } from '../../shared/fleet.ts';
import { CAPTURE_MARGIN_MS, captureName, type Look } from '../../shared/history-capture.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { History } from '../audit/history.ts';
import { FleetMemory } from './fleet-memory.ts';
import { packPiece } from './piece.ts';
import { inSlices } from './slices.ts';

const TICK_MS = 250;
/** The waits between pieces. The first comes early, so that a console that is killed keeps the stop itself. */
const PIECE_WAITS_MS = [2000, 3000, 5000];
const LONGEST_WAIT_MS = 10_000;
/** Anyone on the mesh can send stop after stop. */
export const MAX_INCIDENT_BYTES = 32 * 1024 * 1024;

export interface CaptureSource {
  consoleId: string;
  history: Pick<History, 'attach' | 'record'>;
  /** Oldest first; the first names the incident. */
  stops(): { id: string; at: number }[];
  peers(): string[];
  row(peer: string): PeerRow | null;
  motion(peer: string, from: number, to: number, readingsPerSecond: number): Trend;
  overview(): Pick<Look, 'link' | 'stop'>;
  fault(error: unknown): void;
}

interface Recording {
  /** What lies between these two is still to be written. */
  from: number;
  until: number;
  bytes: number;
}

interface Piece {
  from: number;
  to: number;
  content: Buffer;
}

const isUnfinished = ({ from, until }: Recording): boolean => from < until;

export class Capture {
  readonly #source: CaptureSource;
  readonly #memory = new FleetMemory();
  readonly #recordings = new Map<string, Recording>();
  readonly #startedAt = Date.now();
  readonly #timer = setInterval(() => this.#tick(), TICK_MS).unref();
  #known = new Set<string>();
  /** Oldest first. Incidents that overlap share these, so that quick stops do not pack each second many times over. */
  #shared: Piece[] = [];
  /** All recordings are cut at the same moments, which the latest to begin sets. */
  #cuts = { made: 0, dueAt: 0 };
  #lookDueAt = 0;
  #looking: Promise<void> | undefined;
  #writing: Promise<void> | undefined;

  constructor(source: CaptureSource) {
    this.#source = source;
  }

  /** Writes what it has of any stop whose 30 seconds are not over. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    await Promise.all([this.#looking, this.#writing]);
    this.#noticeStops();
    if (this.#recordings.size === 0) return;
    await this.#guarded(this.#look().then(() => this.#write(Infinity)));
  }

  /** Any part of the last minute, as a gzipped `CapturePiece`. */
  pack({ from, to }: { from: number; to: number }, readingsPerSecond?: number): Promise<Buffer> {
    const motionOf = (peer: string, share: number): Trend => this.#source.motion(peer, from, to, share);
    return packPiece(this.#memory, motionOf, { from, to }, readingsPerSecond);
  }

  #tick(): void {
    this.#noticeStops();
    this.#shared = this.#shared.filter(({ from }) => Math.abs(Date.now() - from) < CAPTURE_MARGIN_MS + LONGEST_WAIT_MS);
    if (performance.now() >= this.#lookDueAt)
      this.#looking ??= this.#guarded(this.#look()).then(() => (this.#looking = undefined));
    this.#writing ??= this.#guarded(this.#write(Date.now())).then(() => (this.#writing = undefined));
  }

  #guarded(work: Promise<void>): Promise<void> {
    return work.catch((error: unknown) => this.#source.fault(error));
  }

  #noticeStops(): void {
    const now = Date.now();
    const stops = this.#source.stops();
    const incident = stops[0]?.id;
    // A stop from before a restart may be long past.
    const news = stops.filter(({ id, at }) => !this.#known.has(id) && at + CAPTURE_MARGIN_MS > this.#startedAt);
    this.#known = new Set(stops.map(({ id }) => id));
    for (const [id, recording] of this.#recordings) {
      if (id !== incident && !isUnfinished(recording)) this.#recordings.delete(id);
    }
    if (incident === undefined || news.length === 0) return;

    const recording = this.#recordings.get(incident) ?? { from: 0, until: 0, bytes: 0 };
    if (!isUnfinished(recording)) {
      const dueAt = [...this.#recordings.values()].some(isUnfinished) ? this.#cuts.dueAt : Infinity;
      this.#cuts = { made: 0, dueAt: Math.min(dueAt, now + waitAfter(0)) };
      recording.from = Math.max(recording.from, this.#startedAt, now - TICK_MS - CAPTURE_MARGIN_MS);
    }
    recording.until = now + CAPTURE_MARGIN_MS;
    this.#recordings.set(incident, recording);
  }

  async #look(): Promise<void> {
    const present = this.#source.peers();
    // A millisecond for each peer keeps the share of the thread the same however large the fleet is.
    const stepMs = Math.max(TICK_MS, present.length);
    this.#lookDueAt = performance.now() + stepMs - TICK_MS / 2;
    await inSlices(new Set([...present, ...this.#memory.peers]), (id) =>
      this.#memory.noteRow(id, this.#source.row(id), Date.now()),
    );
    this.#memory.noteLook({ at: Date.now(), stepMs, ...this.#source.overview() });
  }

  async #write(dueBy: number): Promise<void> {
    const unfinished = [...this.#recordings].filter(([, recording]) => isUnfinished(recording));
    const lastEnd = Math.max(...unfinished.map(([, { until }]) => until));
    if (unfinished.length === 0 || Math.min(this.#cuts.dueAt, lastEnd) > dueBy) return;
    const cut = Math.min(lastEnd, Date.now());
    this.#cuts.dueAt = cut + waitAfter(++this.#cuts.made);
    for (const [incident, recording] of unfinished) {
      let { from } = recording;
      const to = Math.min(recording.until, cut);
      recording.from = Math.max(from, to);
      while (from < to && recording.bytes < MAX_INCIDENT_BYTES) {
        const piece = await this.#pieceAt(from, to, cut);
        await this.#attach(incident, recording, piece);
        from = piece.to;
      }
    }
  }

  /** A piece that begins at `from` and ends by `latest`. It stops short where a shared one can take over. */
  async #pieceAt(from: number, latest: number, cut: number): Promise<Piece> {
    const shared = this.#shared.find((piece) => piece.from === from && piece.to <= latest);
    if (shared) return shared;
    const to = Math.min(latest, ...this.#shared.map((piece) => piece.from).filter((start) => start > from));
    const piece = { from, to, content: await this.pack({ from, to }) };
    // What ends elsewhere is the first or last piece of one incident, and fits no other.
    if (to === cut) this.#shared.push(piece);
    return piece;
  }

  async #attach(incident: string, recording: Recording, { from, content }: Piece): Promise<void> {
    const { history, consoleId } = this.#source;
    const admit = (why: string): void => recordUncaptured(history, incident, why);
    try {
      await history.attach({ incident, name: captureName(from, consoleId), mediaType: 'application/gzip', content });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      admit(error.message);
      return;
    }
    recording.bytes += content.length;
    if (recording.bytes >= MAX_INCIDENT_BYTES) admit('this incident has reached its 32 MiB, so no more is added.');
  }
}

export function recordUncaptured(history: Pick<History, 'record'>, incident: string | undefined, why: string): void {
  const summary = `The fleet's state was not kept: ${why}`;
  history.record({ kind: 'incident.uncaptured', severity: 'warning', summary, incident });
}

function waitAfter(pieces: number): number {
  return PIECE_WAITS_MS[pieces] ?? LONGEST_WAIT_MS;
}
