/** Tells from heartbeats alone that two processes use one id, for when no Zenoh id tells them apart. */
import { clipped, finite, type Body } from '../../mesh/messages.ts';

/** One period of upstream's heartbeat by the sender's own clock, with room for a late one. */
const PERIOD_S = { least: 0.35, most: 0.65 };
/** Enough to find a process's last beat behind those of its namesakes. */
const BEATS_KEPT = 16;
/** A stall can put two beats running of one process out of turn. Since it drops those it missed, never three. */
const CERTAIN_AFTER = 3;

export class TwinWatch {
  readonly #beats: { at: number; process: string }[] = [];
  /** How many beats running have followed on from some beat other than the one just before. */
  #outOfTurn = 0;

  take(presence: Body): 'alone' | 'maybe' | 'twins' {
    const at = finite(presence.timestamp);
    const process = clipped(presence.allstop_process, 64);
    // A sample that came by two routes is still one beat.
    if (at === null || this.#beats.some((beat) => beat.at === at && beat.process === process)) return 'alone';
    const previous = this.#beats.at(-1);
    const earlier = this.#beats.slice(0, -1);
    if (this.#beats.push({ at, process }) > BEATS_KEPT) this.#beats.shift();

    // Our agent also speaks whenever its state changes, so it names its process. No restart goes back to a name.
    if (process || previous?.process)
      return previous?.process !== process && earlier.some((beat) => beat.process === process) ? 'twins' : 'alone';
    const followsOn = earlier.some((beat) => at - beat.at > PERIOD_S.least && at - beat.at < PERIOD_S.most);
    this.#outOfTurn = followsOn ? this.#outOfTurn + 1 : 0;
    return this.#outOfTurn >= CERTAIN_AFTER ? 'twins' : followsOn ? 'maybe' : 'alone';
  }
}
