/** How the contract travels: over IPC in Electron, and over one WebSocket in a browser. */
import type { ActionName, Reply } from './contract.ts';
import type { Update } from './view.ts';

export const IPC = {
  action: (name: ActionName): string => `allstop:action:${name}`,
  subscribe: 'allstop:subscribe',
  update: 'allstop:update',
  saved: 'allstop:saved',
} as const;

export const SOCKET_PATH = '/socket';

/** The largest message that a page may send. */
export const MAX_REQUEST_BYTES = 1024 * 1024;

/** A page offers this and the launch token as the socket's subprotocols, the one header that it is able to set. */
export const SOCKET_PROTOCOL = 'allstop';

export type SocketRequest = { type: 'subscribe' } | { type: 'action'; id: number; name: string; input?: unknown };

export type SocketMessage = { type: 'update'; update: Update } | { type: 'reply'; id: number; reply: Reply<unknown> };

/** The line that Electron prints once its page has loaded, which tells the command line that no browser is needed. */
export const WINDOW_OPEN = 'Allstop is open.';
