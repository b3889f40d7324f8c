/** `flock(2)`, which the kernel releases when the last process that holds the descriptor dies. */
import { closeSync, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadLibrary } from '../mesh/native/load-library.ts';

const EXCLUSIVE_WITHOUT_WAITING = 2 | 4;
const RETRY_MS = 10;

let flock: ((descriptor: number, operation: number) => number) | undefined;

/** Returns the descriptor that holds the lock until it is closed, or null if the wait ran out. */
export async function lockFile(path: string, waitMs: number): Promise<number | null> {
  flock ??= loadLibrary(null).func('int flock(int descriptor, int operation)') as NonNullable<typeof flock>;
  const descriptor = openSync(path, 'a', 0o600);
  const deadline = performance.now() + waitMs;
  while (flock(descriptor, EXCLUSIVE_WITHOUT_WAITING) !== 0) {
    if (performance.now() >= deadline) {
      closeSync(descriptor);
      return null;
    }
    await sleep(RETRY_MS);
  }
  return descriptor;
}
