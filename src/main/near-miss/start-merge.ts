import type { MergeReport } from '../../shared/history-views.ts';
import { jobsIn, type Control } from '../audit/job-thread.ts';
import { secretsIn } from '../audit/secrets.ts';
import type { Workstation } from '../workstation.ts';
import type { MergeRequest } from './merge.ts';
import type { MergeWork } from './merge.worker.ts';

/** Merges in a thread of its own. It takes a path, so a screen reaches it only through an upload. */
export async function startMerge(
  { dir, keys, history, signIn }: Workstation,
  request: Omit<MergeRequest, 'actor'>,
  control?: Control,
): Promise<MergeReport> {
  const actor = signIn.require('merge a bundle');
  const run = jobsIn<MergeWork>('merge', dir, secretsIn(keys), import.meta.url);
  // Opening the writer first records any damage, before new records can cover it.
  await history.tasks.seal();
  return run('mergeBundle', { ...request, actor }, control).finally(() => history.tasks.seal());
}
