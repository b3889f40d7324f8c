import { setTimeout as sleep } from 'node:timers/promises';

/** Asks `done` at once and then every `everyMs`, for at most `mostMs`. Returns its last answer. */
export async function until(done: () => boolean, mostMs: number, everyMs = 10): Promise<boolean> {
  const deadline = performance.now() + mostMs;
  while (!done()) {
    if (performance.now() >= deadline) return false;
    await sleep(everyMs);
  }
  return true;
}
