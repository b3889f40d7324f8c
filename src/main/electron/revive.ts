/** Brings a window's page back when it crashes or hangs. A hung page has a dead stop button and shows old news. */
import type { WebContents } from 'electron';
import { IPC } from '../../shared/transport.ts';
import { note } from '../diagnostics/log.ts';

/** Long enough that a page which dies on every load cannot take a processor from the console. */
const REVIVE_AFTER_MS = 500;
const PING_MS = 1000;
const PATIENCE_S = { usual: 8, least: 2, most: 600, toLoad: 30 };

/** A mistake here must not keep the console from opening, so it is reported and the usual serves. */
function patienceS(): number {
  const { usual, least, most } = PATIENCE_S;
  const text = process.env.ALLSTOP_WINDOW_PATIENCE_S?.trim();
  if (!text) return usual;
  const seconds = Number(text);
  if (seconds >= least && seconds <= most) return seconds;
  console.error(`ALLSTOP_WINDOW_PATIENCE_S must be from ${least} to ${most}, so ${usual} is used.`);
  return usual;
}

/** Pings are counted, not timed, so that a machine that has slept blames no page. */
const patience = patienceS();
const MOST_UNANSWERED = { loaded: patience, loading: Math.max(patience, PATIENCE_S.toLoad) };

/** Loads the page, now and whenever it has to be replaced. It holds nothing that a fresh one does not get back. */
export function keepLoaded(contents: WebContents, url: string): void {
  // A reload or a crash during a load rejects it, and the load that follows serves as well.
  const load = (): void => void (contents.isDestroyed() || contents.loadURL(url).catch(() => undefined));
  let pingsLeft = MOST_UNANSWERED.loading;

  // Chromium notices a hang only after a click or a key, and then waits longer than an operator can.
  const pinging = setInterval(() => {
    if (contents.isDestroyed() || contents.isCrashed() || contents.isDevToolsOpened()) return;
    contents.send(IPC.ping);
    if (--pingsLeft >= 0) return;
    pingsLeft = MOST_UNANSWERED.loading;
    note('crash', 'A window stopped answering, so its page is being replaced.');
    // Electron's own way asks the process to crash, which a frozen one cannot. Pid 0 means that there is none.
    const pid = contents.getOSProcessId();
    if (pid > 0) process.kill(pid, 'SIGKILL');
    else load();
  }, PING_MS);

  contents.ipc.on(IPC.ping, () => (pingsLeft = MOST_UNANSWERED.loaded));
  contents.on('did-start-loading', () => (pingsLeft = MOST_UNANSWERED.loading));
  // Or a page that hangs before its first ping would be given all the time that loading may take.
  contents.on('did-stop-loading', () => (pingsLeft = MOST_UNANSWERED.loaded));
  contents.on('render-process-gone', () => setTimeout(load, REVIVE_AFTER_MS));
  contents.once('destroyed', () => clearInterval(pinging));
  load();
}
