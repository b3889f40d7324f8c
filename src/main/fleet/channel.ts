/** One number in a stream of telemetry, and what it has done since the robot last moved. */
import type { Quantity } from './readings.ts';

/** Steps under this share of the noise have no direction. */
const STEP_SHARE = 0.02;
/** A position must stay within this many times its noise for each second of quiet. */
const DRIFT_PER_SECOND = 1.5;
/** A velocity within its noise is motion all the same if it keeps one sign, above this share of it, for this long. */
const STEADY = { share: 0.3, samples: 10 };

export class Channel {
  /** It has moved, and has not been seen to come to rest. */
  unsettled = false;
  /** The latest sample that it could be read in, and in how many running. */
  readIn = 0;
  readRunning = 0;
  last: number;
  readonly #quantity: Quantity;
  #anchor: number;
  /** The rest is measured from the anchor. */
  #offset = 0;
  #low = 0;
  #high = 0;
  #direction = 0;
  #steps = 0;
  #turns = 0;
  #samplesWithoutStep = 0;
  /** Velocities in a row with one sign, signed. */
  #run = 0;

  constructor(quantity: Quantity, value: number) {
    this.#quantity = quantity;
    this.#anchor = this.last = value;
  }

  /** Returns whether it has moved. */
  read(value: number, noise: number, sample: number): boolean {
    this.readRunning = this.readIn === sample - 1 ? this.readRunning + 1 : 1;
    this.readIn = sample;
    this.last = value;
    const moved = this.#quantity === 'velocity' ? this.#readVelocity(value, noise) : this.#readPosition(value, noise);
    this.unsettled ||= moved;
    return moved;
  }

  reanchor(): void {
    this.#anchor = this.last;
    this.#offset = this.#low = this.#high = this.#direction = this.#steps = this.#turns = 0;
  }

  /** Noise turns back and forth and gets nowhere. A creep never turns, and a slow swing turns once. */
  isCreeping(noise: number, quiet: { ms: number; samples: number; turnsOfASwing: number }): boolean {
    if (this.#quantity === 'velocity') return Math.abs(this.#run) >= quiet.samples;
    if (this.#high - this.#low > (noise * DRIFT_PER_SECOND * quiet.ms) / 1000) return true;
    return this.#steps >= 2 && this.#samplesWithoutStep < 2 && this.#turns <= quiet.turnsOfASwing;
  }

  #readVelocity(value: number, noise: number): boolean {
    const sign = Math.abs(value) > noise * STEADY.share ? Math.sign(value) : 0;
    this.#run = sign === Math.sign(this.#run) ? this.#run + sign : sign;
    return Math.abs(value) > noise || Math.abs(this.#run) >= STEADY.samples;
  }

  #readPosition(value: number, noise: number): boolean {
    const travelled = value - this.#anchor;
    const wrapped = this.#quantity === 'heading' && Math.abs(Math.abs(travelled) - 2 * Math.PI) <= noise;
    const offset = wrapped ? travelled - Math.sign(travelled) * 2 * Math.PI : travelled;
    const step = offset - this.#offset;
    this.#offset = offset;
    this.#low = Math.min(this.#low, offset);
    this.#high = Math.max(this.#high, offset);
    if (Math.abs(step) > noise * STEP_SHARE) {
      if (Math.sign(step) === -this.#direction) this.#turns++;
      this.#direction = Math.sign(step);
      this.#steps++;
      this.#samplesWithoutStep = 0;
    } else this.#samplesWithoutStep++;
    return Math.abs(offset) > noise;
  }
}
