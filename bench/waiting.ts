import { setTimeout as sleep } from 'node:timers/promises';

/** Unix milliseconds, finer than `Date.now`, for comparing with the clocks of other processes on this machine. */
export const wallMs = (): number => performance.timeOrigin + performance.now();

export const PATIENCE_MS = 60_000;

/** A run that never gets there is a failed benchmark, not a slow one. */
export async function waitFor(what: string, done: () => boolean | Promise<boolean>, everyMs = 20): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  while (!(await done())) {
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    await sleep(everyMs);
  }
}

/** For a promise that another process must settle. */
export function inTime<Result>(what: string, work: Promise<Result>, limitMs = PATIENCE_MS): Promise<Result> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Error(`Gave up waiting for ${what}`)), limitMs);
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
