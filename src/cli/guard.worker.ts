/** A process that the installed app leaves holding its lifeline. If the app crashes or freezes, this takes over as its supervisor. */
import { createInterface } from 'node:readline';
import { note, useLog } from '../main/diagnostics/log.ts';
import { runElectron } from './electron.ts';
import { Lifeline } from './lifeline.ts';
import { quitSignal } from './quit.ts';

const [dataDir, pid] = process.argv.slice(2);
if (!dataDir || !(Number(pid) > 0)) throw new Error('Only the console starts its guard.');

const lifeline = new Lifeline({ dataDir, demo: false }, () => process.kill(Number(pid), 'SIGKILL'));
for await (const line of createInterface(process.stdin)) lifeline.hear(line);
lifeline.close();
if (!lifeline.quitting) {
  useLog(dataDir, "The console's guard");
  note('crash', `The console, process ${String(pid)}, crashed or froze`);
  await runElectron(lifeline.opening, false, quitSignal());
}
