/** `allstop stop`, in two parts, so that the first stop need not wait for the code that records, locks and judges. */
import type { CommonOptions } from '../context.ts';
import { quitSignal } from '../quit.ts';
import { HeadStart } from './head-start.ts';
import { settingsFor } from './settings.ts';

/** Time enough to link up over a local network. A slower link comes up while the rest loads. */
const LINK_MS = 50;

export async function stop(options: CommonOptions, given: { wait?: string; peer?: string }): Promise<number> {
  const resolved = settingsFor(options);
  // From here on, Ctrl+C cuts the wait short, but what was sent is still held and recorded.
  const quit = quitSignal();
  const headStart = given.peer === undefined && resolved.settings ? HeadStart.open(resolved.settings) : null;
  try {
    await headStart?.sent(LINK_MS);
    const { press } = await import('./press.ts');
    return await press(options, { ...given, resolved, quit, headStart });
  } finally {
    await headStart?.close();
  }
}
