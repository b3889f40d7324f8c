/** Tells motion from sensor noise in one stream of telemetry. Where it cannot tell, it does not say "still". */
import { Channel } from './channel.ts';
import type { Reading } from './readings.ts';

/** Radians or metres, and the same per second. */
const NOISE = { position: 0.01, heading: 0.01, velocity: 0.05 };
/** LeRobot's `.pos` joints are in degrees or percent, where one encoder tick is about 0.09. */
const COARSE_NOISE = 0.5;
/** No joint measured in radians reads this much, so a `.pos` beyond it shows the coarser unit. */
const BEYOND_RADIANS = 7;
const QUIET_MS = 300;
const QUIET_SAMPLES = 3;
/** Moves this close together are one slow motion, and the quiet must outlast the pauses in it. */
const SLOW_MOTION_MS = 5000;
const MAX_CHANNELS = 2048;

export class MotionTracker {
  /** `settling` is too early to say. `partly-still` is still as far as it could be read. */
  verdict: 'moving' | 'settling' | 'partly-still' | 'still' = 'settling';
  movedAt = -Infinity;
  heardAt = -Infinity;
  /** The latest sample's own time, in the peer's Unix seconds. */
  claimedAt: number | null = null;
  readonly #allowance: number;
  readonly #channels = new Map<string, Channel>();
  #coarse = false;
  #samples = 0;
  #latestTime = Infinity;
  /** The spell since the last move: when it began by the peer's clock and by ours, and what it must come to. */
  #quiet = { since: 0, heardSince: 0, samples: 0, neededMs: QUIET_MS, turnsOfASwing: 0 };

  constructor(noiseAllowance: number) {
    this.#allowance = noiseAllowance;
  }

  add(readings: Reading[], now: number, claimedAt: number | null): void {
    // The same sample again says nothing new, least of all that the peer is still.
    const sameTime = claimedAt !== null && claimedAt === this.claimedAt;
    if (sameTime && !readings.some((reading) => this.#hasChanged(reading))) return;
    // Samples that were queued arrive together, so time between them is taken from the peer where it gives one.
    const time = claimedAt === null ? now : claimedAt * 1000;
    const inOrder = time >= this.#latestTime;
    const { moved, unreadable } = this.#read(readings);
    // A sample whose time has not advanced can show motion, but never rest.
    if (sameTime && !moved) return;
    this.#latestTime = time;
    this.heardAt = now;
    this.claimedAt = claimedAt;

    if (moved) this.#noteMove(now, time);
    else if (inOrder) this.#noteQuiet(readings, now, time, unreadable);
    else {
      this.#restartQuiet(now, time);
      if (this.verdict !== 'moving') this.verdict = 'settling';
    }
  }

  #hasChanged({ name, value }: Reading): boolean {
    return Number.isFinite(value) && this.#channels.get(name)?.last !== value;
  }

  #read(readings: Reading[]): { moved: boolean; unreadable: boolean } {
    const found = { moved: false, unreadable: false };
    this.#samples++;
    this.#coarse ||= readings.some(isCoarseEvidence);
    for (const reading of readings) {
      const channel = Number.isFinite(reading.value) ? this.#channelFor(reading) : null;
      if (!channel) found.unreadable = true;
      else if (channel.read(reading.value, this.#noiseOf(reading), this.#samples)) found.moved = true;
    }
    return found;
  }

  #channelFor({ name, quantity, value }: Reading): Channel | null {
    let channel = this.#channels.get(name);
    if (!channel && this.#channels.size < MAX_CHANNELS)
      this.#channels.set(name, (channel = new Channel(quantity, value)));
    return channel ?? null;
  }

  #noiseOf({ name, quantity }: Reading): number {
    return this.#allowance * (this.#coarse && isServo(name) ? COARSE_NOISE : NOISE[quantity]);
  }

  #noteMove(now: number, time: number): void {
    const quiet = this.#quiet;
    const pause = time - quiet.since;
    const slow = this.movedAt > -Infinity && pause < SLOW_MOTION_MS;
    quiet.neededMs = slow ? Math.max(QUIET_MS, 2 * pause) : QUIET_MS;
    // Slowing down gradually looks the same whether it ends in rest or in turning back.
    quiet.turnsOfASwing = quiet.samples > 0 ? 1 : 0;
    this.verdict = 'moving';
    this.movedAt = now;
    this.#restartQuiet(now, time);
  }

  #restartQuiet(now: number, time: number): void {
    Object.assign(this.#quiet, { since: time, heardSince: now, samples: 0 });
    for (const channel of this.#channels.values()) channel.reanchor();
  }

  #noteQuiet(readings: Reading[], now: number, time: number, unreadable: boolean): void {
    const { since, heardSince, neededMs, turnsOfASwing } = this.#quiet;
    const spell = { ms: time - since, samples: ++this.#quiet.samples, turnsOfASwing };
    // Our own clock must roughly agree, or a peer's clock that jumped would pass for a long quiet.
    if (spell.samples < QUIET_SAMPLES || spell.ms < neededMs || now - heardSince < neededMs / 2) return;
    const creeping = (reading: Reading): boolean =>
      this.#channels.get(reading.name)?.isCreeping(this.#noiseOf(reading), spell) ?? false;
    if (this.verdict.endsWith('still') || !readings.some(creeping)) this.#comeToRest(unreadable);
  }

  #comeToRest(unreadable: boolean): void {
    let lostWhileMoving = false;
    let unseen = unreadable;
    for (const channel of this.#channels.values()) {
      // A joint may rest at the very edge of its band, where noise alone would later read as a move.
      if (this.verdict === 'moving') channel.reanchor();
      const watched = channel.readIn === this.#samples && channel.readRunning > QUIET_SAMPLES;
      if (watched) channel.unsettled = false;
      lostWhileMoving ||= channel.unsettled;
      unseen ||= !watched;
    }
    this.verdict = lostWhileMoving ? 'settling' : unseen ? 'partly-still' : 'still';
  }
}

function isCoarseEvidence({ name, value }: Reading): boolean {
  return Math.abs(value) > BEYOND_RADIANS && Number.isFinite(value) && isServo(name);
}

/** A base or a wheel passes seven metres or radians without being in degrees. */
function isServo(name: string): boolean {
  return name.endsWith('.pos') && !/base_(x|y|yaw)\.pos$|wheel/.test(name);
}
