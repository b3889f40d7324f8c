import type { Progress, Verification } from '../../../shared/history-jobs.ts';
import { jobsIn, type Control } from '../job-thread.ts';
import type { Secrets } from '../secrets.ts';
import { conclude } from './verdict.ts';
import type { ChainWork } from './verify-chain.worker.ts';
import type { IndexWork } from './verify-indexes.worker.ts';
import type { Offered } from './witnessed.ts';

/** The chain and the two parts of the indexes are about equal work, and are checked side by side. */
export async function verifyInThreads(
  dir: string,
  secrets: Secrets,
  testimonies: Offered[],
  control: Control,
): Promise<Verification> {
  const onChain = jobsIn<ChainWork>('verify-chain', dir, secrets, import.meta.url);
  const onIndexes = jobsIn<IndexWork>('verify-indexes', dir, secrets, import.meta.url);
  let indexProgress: Progress | undefined;
  let chainChecked = false;
  const afterChain: Control = {
    signal: control.signal,
    onProgress(progress) {
      indexProgress = progress;
      if (chainChecked) control.onProgress?.(progress);
    },
  };
  const [findings, ...parts] = await Promise.all([
    onChain('check', testimonies, control).then((found) => {
      chainChecked = true;
      if (indexProgress) control.onProgress?.(indexProgress);
      return found;
    }),
    onIndexes('check', 'own', { signal: control.signal }),
    onIndexes('check', 'derived', afterChain),
  ]);
  // An altered structure fails the later checks too, so the first problem is the one to name.
  return conclude(findings, findings.records === 0 ? [] : parts.flat().slice(0, 1));
}
