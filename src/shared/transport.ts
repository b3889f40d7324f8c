/** How the contract travels: over IPC in Electron, and over one WebSocket in a browser. */
import type { ActionName, Reply } from './contract.ts';
import type { Update } from './view.ts';

export const IPC = {
  action: (name: ActionName): string => `allstop:action:${name}`,
  subscribe: 'allstop:subscribe',
  update: 'allstop:update',
  saved: 'allstop:saved',
  ping: 'allstop:ping',
  desktopRequest: 'allstop:desktop-request',
  desktopState: 'allstop:desktop-state',
} as const;

/** The console sends an update at least once a second. After this long without one, nothing is shown as live. */
export const CONTACT_TIMEOUT_MS = 3000;

export const SOCKET_PATH = '/socket';

/** The largest message that a page may send. */
export const MAX_REQUEST_BYTES = 1024 * 1024;

/** A page offers this and the launch token as the socket's subprotocols, the one header that it is able to set. */
export const SOCKET_PROTOCOL = 'allstop';

export type SocketRequest = { type: 'subscribe' } | { type: 'action'; id: number; name: string; input?: unknown };

export type SocketMessage = { type: 'update'; update: Update } | { type: 'reply'; id: number; reply: Reply<unknown> };

/** The line that Electron prints once its page has loaded, which tells the command line that no browser is needed. */
export const WINDOW_OPEN = 'Allstop is open.';
export const ALREADY_OPEN = 'Allstop was already running on this data folder, and its window has been brought up.';

/** Set for a console whose parent will start it again if it crashes. It holds the path of that parent's Node. */
export const SUPERVISOR = 'ALLSTOP_SUPERVISOR';

/** The lines that a console writes to its supervisor. `alive` is followed by the open fleet's id, or by `demo`. */
export const LIFELINE = {
  alive: 'allstop:alive ',
  demo: '(demo)',
  quitting: 'allstop:quitting',
  beatMs: 1000,
} as const;
