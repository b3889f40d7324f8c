/** Tells motion from sensor noise in one stream of telemetry. Where it cannot tell, it does not say "still". */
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
/** Noise turns back and forth. Steps above this share of it that all go one way are a creep, and not yet rest. */
const CREEP_SHARE = 0.02;
const MAX_CHANNELS = 2048;

interface Channel {
  anchor: number;
  last: number;
  /** Steps in a row in one direction, signed. */
  run: number;
  /** It has moved, and has not been seen to come to rest. */
  unsettled: boolean;
  seenIn: number;
}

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
  #quietSamples = 0;
  #quietSince = 0;
  #quietNeededMs = QUIET_MS;

  constructor(noiseAllowance: number) {
    this.#allowance = noiseAllowance;
  }

  add(readings: Reading[], now: number, claimedAt: number | null): void {
    // The same sample again says nothing new, least of all that the peer is still.
    if (claimedAt !== null && claimedAt === this.claimedAt) return;
    // Samples that were queued arrive together, so time between them is taken from the peer where it gives one.
    const time = claimedAt === null ? now : claimedAt * 1000;
    if (this.#samples++ === 0 || time < this.#quietSince) this.#restartQuiet(time);
    this.heardAt = now;
    this.claimedAt = claimedAt;
    this.#coarse ||= readings.some(({ name, value }) => isCoarseEvidence(name, value));

    let moved = false;
    let creeping = false;
    let unreadable = false;
    for (const reading of readings) {
      const channel = Number.isFinite(reading.value) ? this.#channelFor(reading) : null;
      if (!channel) unreadable = true;
      else if (this.#advance(channel, reading)) moved = channel.unsettled = true;
      else creeping ||= Math.abs(channel.run) >= Math.max(2, this.#quietSamples);
    }

    if (moved) this.#noteMove(now, time);
    else this.#quietSamples++;
    const quiet = this.#quietSamples >= QUIET_SAMPLES && time - this.#quietSince >= this.#quietNeededMs;
    if (moved) this.verdict = 'moving';
    else if (quiet && (!creeping || this.verdict.endsWith('still'))) this.#comeToRest(unreadable);
  }

  #channelFor({ name, value }: Reading): Channel | null {
    let channel = this.#channels.get(name);
    if (!channel && this.#channels.size < MAX_CHANNELS) {
      channel = { anchor: value, last: value, run: 0, unsettled: false, seenIn: 0 };
      this.#channels.set(name, channel);
    }
    return channel ?? null;
  }

  #advance(channel: Channel, { name, quantity, value }: Reading): boolean {
    const noise = this.#allowance * (this.#coarse && name.endsWith('.pos') ? COARSE_NOISE : NOISE[quantity]);
    const step = value - channel.last;
    channel.last = value;
    channel.seenIn = this.#samples;
    if (quantity === 'velocity') return Math.abs(value) > noise;
    const direction = Math.abs(step) > noise * CREEP_SHARE ? Math.sign(step) : 0;
    channel.run = direction === Math.sign(channel.run) ? channel.run + direction : direction;
    const travelled = Math.abs(value - channel.anchor);
    const wrapped = quantity === 'heading' && Math.abs(travelled - 2 * Math.PI) <= noise;
    return travelled > noise && !wrapped;
  }

  #noteMove(now: number, time: number): void {
    const pause = time - this.#quietSince;
    const slow = this.movedAt > -Infinity && pause < SLOW_MOTION_MS;
    this.#quietNeededMs = slow ? Math.max(QUIET_MS, 2 * pause) : QUIET_MS;
    this.movedAt = now;
    this.#restartQuiet(time);
    for (const channel of this.#channels.values()) channel.anchor = channel.last;
  }

  #restartQuiet(time: number): void {
    this.#quietSince = time;
    this.#quietSamples = 0;
  }

  #comeToRest(unreadable: boolean): void {
    let lostWhileMoving = false;
    for (const channel of this.#channels.values()) {
      if (channel.seenIn === this.#samples) channel.unsettled = false;
      else lostWhileMoving ||= channel.unsettled;
    }
    this.verdict = lostWhileMoving ? 'settling' : unreadable ? 'partly-still' : 'still';
  }
}

function isCoarseEvidence(name: string, value: number): boolean {
  return Math.abs(value) > BEYOND_RADIANS && Number.isFinite(value) && name.endsWith('.pos');
}
