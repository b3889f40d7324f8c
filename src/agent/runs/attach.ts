import type { Environment } from '../../shared/variables.ts';
import { countOf } from '../../shared/plain-text.ts';
import { projectOf, recordFileIn, type RunRecord } from './record.ts';
import { Tmux } from './tmux.ts';

/** The arguments for a tmux that joins the run's window, or why there is none to join. */
export async function attachArguments(stateDir: string, runId: string, env: Environment): Promise<string[] | string> {
  const readRecord = (): RunRecord | null => {
    const record = recordFileIn(stateDir).read();
    return typeof record === 'object' ? record : null;
  };
  const record = readRecord();
  if (!record) return `${runId} has no run on record.`;
  if (!record.window) return `${runId} is not running in tmux. Start its agent with --tmux.`;
  const tmux = new Tmux({ socket: record.window.socket, runId, project: projectOf(stateDir), env, readRecord });
  const { owned, untagged, unrecorded, foreign } = await tmux.lookup();
  if (owned) return tmux.attachArguments(owned);
  const passedOver = `${countOf(untagged + unrecorded, 'window')} unproven, ${foreign} not ours`;
  return `No window is proven to be the run of ${runId} (${passedOver}).`;
}
