/** The supervisor's end of the line that a console holds: is it alive, what has it open, and did it mean to end? */
import { LIFELINE } from '../shared/transport.ts';

/** Beats are counted, not timed, so that a machine that has slept blames no console. */
export const MOST_MISSED_BEATS = 20;

/** What a console is to open. After a crash that is what it had open, whatever it was first started with. */
export interface Opening {
  dataDir: string;
  demo: boolean;
  fleetId?: string;
}

export function environmentFor({ fleetId }: Opening): NodeJS.ProcessEnv {
  return { ...process.env, ALLSTOP_FLEET: fleetId ?? process.env.ALLSTOP_FLEET };
}

export class Lifeline {
  /** The console is closing because it was told to, so it stays closed however it ends. */
  quitting = false;
  opening: Opening;
  readonly #onFrozen: () => void;
  #missed = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(opening: Opening, onFrozen: () => void) {
    this.opening = opening;
    this.#onFrozen = onFrozen;
  }

  hear(line: string): void {
    if (line === LIFELINE.quitting) {
      this.quitting = true;
      this.close();
    } else if (line.startsWith(LIFELINE.alive) && !this.quitting) {
      const open = line.slice(LIFELINE.alive.length);
      const demo = open === LIFELINE.demo;
      this.opening = { ...this.opening, demo, ...(!demo && { fleetId: open }) };
      this.#missed = 0;
      this.#timer ??= setInterval(() => {
        if (++this.#missed === MOST_MISSED_BEATS) this.#onFrozen();
      }, LIFELINE.beatMs).unref();
    }
  }

  close(): void {
    clearInterval(this.#timer);
  }
}
