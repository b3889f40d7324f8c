/** The browser's twin of the preload. It reconnects by itself and never queues: an action goes now or is refused. */
import type { ActionName, Bridge, Reply } from '../shared/contract.ts';
import { MAX_REQUEST_BYTES, SOCKET_PATH, SOCKET_PROTOCOL } from '../shared/transport.ts';
import type { SocketMessage, SocketRequest } from '../shared/transport.ts';
import { createUpdateFeed } from '../shared/update-feed.ts';
import type { Update } from '../shared/view.ts';

/** Filled in by the build, as in the preload. */
declare const ACTION_NAMES: ActionName[];

const RETRY_MS = 500;
/** The console speaks every second. A socket this quiet is dead, as when a tunnel drops without closing it. */
const SILENCE_MS = 10_000;

const NOT_SENT = 'Nothing sent: this page is not connected to the console.';
const NOT_ANSWERED =
  'This page lost the console before it answered, so the action may or may not have been carried out.';
const TOO_LARGE = `Nothing sent: the request is larger than ${MAX_REQUEST_BYTES / 1024 / 1024} MiB.`;

function failure(name: ActionName, reason: string): Reply<never> {
  return { ok: false, error: name === 'stop' || name === 'stopPeer' ? `${reason} Use the hardware stop.` : reason };
}

export function openSocketBridge(origin: string, token: () => string, onCutOff?: () => void): Bridge {
  const waiting = new Map<number, { name: ActionName; answer: (reply: Reply<unknown>) => void }>();
  let socket: WebSocket | undefined;
  let lastId = 0;

  /** Returns why the request did not go, or null if it did. */
  function send(request: SocketRequest): string | null {
    if (socket?.readyState !== WebSocket.OPEN) return NOT_SENT;
    const bytes = new TextEncoder().encode(JSON.stringify(request));
    if (bytes.length > MAX_REQUEST_BYTES) return TOO_LARGE;
    socket.send(bytes);
    return null;
  }

  const feed = createUpdateFeed<Update>(() => send({ type: 'subscribe' }));

  function connect(): void {
    const current = new WebSocket(origin + SOCKET_PATH, [SOCKET_PROTOCOL, token()]);
    let watchdog = setTimeout(abandon, SILENCE_MS);

    function abandon(): void {
      clearTimeout(watchdog);
      current.onopen = current.onmessage = current.onclose = null;
      current.close();
      for (const { name, answer } of waiting.values()) answer(failure(name, NOT_ANSWERED));
      waiting.clear();
      onCutOff?.();
      setTimeout(connect, RETRY_MS);
    }

    socket = current;
    current.onopen = () => send({ type: 'subscribe' });
    current.onclose = abandon;
    current.onmessage = ({ data }: MessageEvent<string>) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(abandon, SILENCE_MS);
      const message = JSON.parse(data) as SocketMessage;
      if (message.type === 'update') {
        feed.deliver(message.update, message.update.full);
      } else {
        waiting.get(message.id)?.answer(message.reply);
        waiting.delete(message.id);
      }
    };
  }

  function call(name: ActionName, input: unknown): Promise<Reply<unknown>> {
    const id = ++lastId;
    // A stop drops its argument: one that cannot be serialised, such as a click's event, must not fail it.
    const problem = send({ type: 'action', id, name, input: name === 'stop' ? undefined : input });
    if (problem !== null) return Promise.resolve(failure(name, problem));
    return new Promise((answer) => waiting.set(id, { name, answer }));
  }

  connect();
  const actions = Object.fromEntries(ACTION_NAMES.map((name) => [name, (input: unknown) => call(name, input)]));
  return { ...actions, subscribe: feed.subscribe } as Bridge;
}
