/** `allstop stop`, in two parts, so that the first stop need not wait for the code that records, locks and judges. */
import type { CommonOptions } from '../context.ts';
import { quitSignal } from '../quit.ts';
import { HeadStart } from './head-start.ts';
import { settingsFor } from './settings.ts';

export async function stop(options: CommonOptions, given: { wait?: string; peer?: string }): Promise<number> {
  const resolved = settingsFor(options);
  // From here on, Ctrl+C cuts the wait short, but what was sent is still held and recorded.
  const quit = quitSignal();
  const headStart = given.peer === undefined && resolved.settings ? HeadStart.open(resolved.settings) : null;
  try {
    await headStart?.send();
    const { press } = await import('./press.ts');
    return await press(options, { ...given, resolved, quit, headStart });
  } finally {
    await headStart?.close();
  }
}
