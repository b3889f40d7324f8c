import { setTimeout as sleep } from 'node:timers/promises';

/** Unix milliseconds, finer than `Date.now`, for comparing with the clocks of other processes on this machine. */
export const wallMs = (): number => performance.timeOrigin + performance.now();

/** A run that never gets there is a failed benchmark, not a slow one. */
export async function waitFor(what: string, done: () => boolean | Promise<boolean>, everyMs = 20): Promise<void> {
  const deadline = performance.now() + 60_000;
  while (!(await done())) {
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await sleep(everyMs);
  }
}
