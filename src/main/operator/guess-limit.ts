/** Slows guessing at a passphrase. On disk, because each command is a new process. */
import { z } from 'zod';
import { rateRefusal } from '../../mesh/rate-limit.ts';
import { Refusal } from '../../shared/refusal.ts';
import { readJsonFile, writeJsonFile } from '../json-file.ts';
import { withLock } from '../keys/lock.ts';

const FREE_GUESSES = 3;
const FIRST_WAIT_MS = 5000;
/** Kept short, since anyone at the desk can use up another's guesses while the fleet waits for a resume. */
const LONGEST_WAIT_MS = 300_000;

/** By the operator's public key. */
const guessesSchema = z.record(z.string(), z.object({ count: z.number(), at: z.number() }));
type Guesses = z.infer<typeof guessesSchema>;

export class GuessLimit {
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  /** A guess counts as wrong before it is tried, so that neither killing a command nor running many gains any. */
  spend(key: string): Promise<void> {
    return this.#change((guesses) => {
      const { count, at } = guesses[key] ?? { count: 0, at: 0 };
      const pauseMs = count < FREE_GUESSES ? 0 : Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** (count - FREE_GUESSES));
      const waitMs = at + pauseMs - Date.now();
      // A longer wait means that the clock was set back.
      if (waitMs > 0 && waitMs <= pauseMs)
        throw new Refusal(`After ${count} wrong passphrases, try again in ${rateRefusal(waitMs).retryAfterS} s.`);
      return { ...guesses, [key]: { count: count + 1, at: Date.now() } };
    });
  }

  forgive(key: string): Promise<void> {
    return this.#change((guesses) => Object.fromEntries(Object.entries(guesses).filter(([other]) => other !== key)));
  }

  #change(edit: (guesses: Guesses) => Guesses): Promise<void> {
    return withLock(`${this.#path}.lock`, () => writeJsonFile(this.#path, edit(this.#read())));
  }

  /** Whoever can damage the file can delete it too, so damage is no reason to keep an operator out. */
  #read(): Guesses {
    try {
      return readJsonFile(this.#path, guessesSchema) ?? {};
    } catch (error) {
      if (error instanceof Refusal) return {};
      throw error;
    }
  }
}
