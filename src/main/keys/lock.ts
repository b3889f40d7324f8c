import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf, Refusal } from '../../shared/refusal.ts';

/** Keeps other processes, and other calls, out while `work` runs. It should call `requireHeld` just before it writes. */
export async function withLock<Result>(
  lockfilePath: string,
  work: (requireHeld: () => void) => Promise<Result>,
): Promise<Result> {
  const { default: lockfile } = await import('proper-lockfile');
  const refusal = (error: unknown): Refusal =>
    new Refusal(`${lockfilePath} cannot be locked: ${messageOf(error)}`, { cause: error });
  let lost: Error | undefined;
  const release = await mkdir(dirname(lockfilePath), { recursive: true, mode: 0o700 })
    .then(() =>
      lockfile.lock(lockfilePath, {
        lockfilePath,
        realpath: false,
        stale: 5000,
        retries: { retries: 300, minTimeout: 10, maxTimeout: 50 },
        onCompromised: (error) => (lost = error),
      }),
    )
    .catch((error: unknown) => Promise.reject(refusal(error)));
  try {
    return await work(() => {
      if (lost) throw refusal(lost);
    });
  } finally {
    if (!lost) await release();
  }
}
