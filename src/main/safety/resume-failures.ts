/** Keeps a wrong credential from being sent until the peers' throttle shuts out the right one too. */
import { z } from 'zod';
import { rateRefusal } from '../../mesh/rate-limit.ts';
import type { Limits } from '../../mesh/settings.ts';
import { Refusal } from '../../shared/refusal.ts';
import { readJsonFile, Saver, writeJsonFile } from '../json-file.ts';
import type { ResumeCredential } from '../operator/credentials.ts';

/** A second try is allowed at once, since the first may have been lost on the way. */
const FREE_TRIES = 2;

const failuresSchema = z.object({ total: z.number(), inARow: z.number(), credential: z.string(), at: z.number() });
type Failures = z.infer<typeof failuresSchema>;
const NONE: Failures = { total: 0, inARow: 0, credential: '', at: 0 };

/** On disk, because each `allstop resume` is a new process. */
export class ResumeFailures {
  readonly saver = new Saver(() => writeJsonFile(this.#path, this.#failures));
  readonly #path: string;
  readonly #limits: Limits;
  #failures = NONE;

  constructor(path: string, limits: Limits) {
    this.#path = path;
    this.#limits = limits;
  }

  reload(): void {
    try {
      const saved = readJsonFile(this.#path, failuresSchema);
      if (saved && saved.at >= this.#failures.at) this.#failures = saved;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  }

  objection(credential: ResumeCredential): string | null {
    const { total, inARow, at } = this.#failures;
    const backoffMs = this.#limits.resumeBackoffS * 1000;
    const waitMs = at + backoffMs - Date.now();
    if (waitMs <= 0 || waitMs > backoffMs) return null;
    const retry = `Retry in ${rateRefusal(waitMs).retryAfterS} s`;
    if (credential.scheme === 'signed-assertion' && total > 0 && total % this.#limits.resumeMaxFails === 0) {
      return `After ${total} refused resumes the peers ignore every resume for a while. ${retry}.`;
    }
    if (inARow < FREE_TRIES || credential.fingerprint !== this.#failures.credential) return null;
    return `The peers have refused this same proof ${inARow} times, and more would make them ignore the right one too. ${retry}, or correct it first.`;
  }

  note(credential: ResumeCredential, accepted: boolean): void {
    const { total, inARow, credential: previous } = this.#failures;
    const { fingerprint } = credential;
    if (accepted && total === 0) return;
    const failed = { total: total + 1, inARow: previous === fingerprint ? inARow + 1 : 1, credential: fingerprint };
    this.#failures = { ...(accepted ? NONE : failed), at: Date.now() };
    this.saver.touch();
  }
}
