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
  motion(peer: string, from: number, to: number): Trend;
  overview(): Pick<Look, 'link' | 'stop'>;
  fault(error: unknown): void;
}

interface Recording {
  /** What lies between these two is still to be written. */
  from: number;
  until: number;
  dueAt: number;
  pieces: number;
  bytes: number;
}

export class Capture {
  readonly #source: CaptureSource;
  readonly #memory = new FleetMemory();
  readonly #recordings = new Map<string, Recording>();
  readonly #startedAt = Date.now();
  readonly #timer = setInterval(() => this.#tick(), TICK_MS).unref();
  #known = new Set<string>();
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
    return packPiece(this.#memory, (peer) => this.#source.motion(peer, from, to), { from, to }, readingsPerSecond);
  }

  #tick(): void {
    this.#noticeStops();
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
    for (const [id, { from, until }] of this.#recordings) {
      if (id !== incident && from >= until) this.#recordings.delete(id);
    }
    if (incident === undefined || news.length === 0) return;

    const recording = this.#recordings.get(incident) ?? { from: 0, until: 0, dueAt: 0, pieces: 0, bytes: 0 };
    if (recording.from >= recording.until) {
      recording.from = Math.max(recording.from, this.#startedAt, now - TICK_MS - CAPTURE_MARGIN_MS);
      recording.pieces = 0;
      recording.dueAt = now + waitAfter(0);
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
    for (const [incident, recording] of this.#recordings) {
      const { from, until, dueAt } = recording;
      const to = Math.min(until, Date.now());
      if (from >= to || Math.min(dueAt, until) > dueBy) continue;
      recording.from = to;
      recording.dueAt = to + waitAfter(++recording.pieces);
      if (recording.bytes < MAX_INCIDENT_BYTES) await this.#writePiece(incident, recording, from, to);
    }
  }

  async #writePiece(incident: string, recording: Recording, from: number, to: number): Promise<void> {
    const { history, consoleId } = this.#source;
    const admit = (why: string): void => recordUncaptured(history, incident, why);
    const content = await this.pack({ from, to });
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
