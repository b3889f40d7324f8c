import type { WebSocket } from 'ws';
import { z } from 'zod';
import type { ConsoleService } from '../../shared/contract.ts';
import type { SocketMessage, SocketRequest } from '../../shared/transport.ts';

/** A page this far behind is showing the past. It is dropped, and starts again from a full update. */
export const MAX_BACKLOG_BYTES = 16 * 1024 * 1024;

const POLICY_VIOLATION = 1008;

const requestSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('subscribe') }),
  z.object({ type: z.literal('action'), id: z.int(), name: z.string().max(100), input: z.unknown().optional() }),
]);

function parseRequest(text: string): SocketRequest | null {
  try {
    return requestSchema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}

/** Serves one page that has already been admitted. */
export function serveClient(socket: WebSocket, service: ConsoleService): void {
  let unsubscribe: (() => void) | undefined;

  function send(message: SocketMessage): void {
    if (socket.bufferedAmount > MAX_BACKLOG_BYTES) socket.terminate();
    else socket.send(JSON.stringify(message));
  }

  socket.on('message', (data: Buffer) => {
    const request = parseRequest(data.toString());
    if (request === null) {
      socket.close(POLICY_VIOLATION, 'Not a request.');
    } else if (request.type === 'action') {
      void service
        .dispatch(request.name, request.input)
        .then((reply) => send({ type: 'reply', id: request.id, reply }));
    } else {
      unsubscribe?.();
      unsubscribe = service.subscribe((update) => send({ type: 'update', update }));
    }
  });
  socket.on('close', () => unsubscribe?.());
  // An oversized or malformed frame. ws has already begun to close the socket, with the code that says why.
  socket.on('error', () => unsubscribe?.());
}
