/** The browser host. The page's files hold no secret; every reading and every action goes through the guarded socket. */
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { WebSocketServer } from 'ws';
import type { ConsoleService } from '../../shared/contract.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import { MAX_REQUEST_BYTES, SOCKET_PATH, SOCKET_PROTOCOL } from '../../shared/transport.ts';
import { note } from '../diagnostics/log.ts';
import { serveClient } from './client.ts';
import { readPageFiles } from './page-files.ts';

export interface BrowserHost {
  /** Carries the launch token, so it is for the operator's eyes only. */
  url: string;
  /** Leads to `url` once. A browser's command line, which other users can read, gets this one. */
  singleUseUrl: string;
  close(): Promise<void>;
}

/** Any port, because an SSH tunnel's near end may have another. Any other name is DNS rebinding. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?$/;

const newSecret = (): string => randomBytes(32).toString('base64url');
const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
const isSecret = (offered: string, secret: string): boolean => timingSafeEqual(digest(offered), digest(secret));

function isOwnPage({ headers: { host = '', origin } }: IncomingMessage): boolean {
  return LOOPBACK_HOST.test(host) && (origin === undefined || origin === `http://${host}`);
}

function socketStatus(request: IncomingMessage, token: string): number {
  if (!isOwnPage(request) || request.headers.origin === undefined) return 403;
  if (request.url !== SOCKET_PATH) return 404;
  const offered = request.headers['sec-websocket-protocol']?.split(',')[1]?.trim() ?? '';
  return isSecret(offered, token) ? 101 : 401;
}

export async function serveBrowser(service: ConsoleService, pageFolder: string, port = 0): Promise<BrowserHost> {
  const files = readPageFiles(pageFolder);
  const token = newSecret();
  const ticketPath = `/open/${newSecret()}`;
  let ticketUsed = false;

  const server = createServer((request, response) => {
    const [path = ''] = (request.url ?? '').split('?');
    const file = files.get(path);
    if (!isOwnPage(request)) {
      response.writeHead(403).end('Allstop answers only its own page, on this machine.');
    } else if (request.method !== 'GET') {
      response.writeHead(405, { Allow: 'GET' }).end();
    } else if (file) {
      response.writeHead(200, file.headers).end(file.body);
    } else if (!ticketUsed && isSecret(path, ticketPath)) {
      ticketUsed = true;
      response.writeHead(303, { Location: `/#token=${token}`, 'Cache-Control': 'no-store' }).end();
    } else {
      response.writeHead(404).end('Not found. Open the address that Allstop printed when it started.');
    }
  });

  const sockets = new WebSocketServer({
    noServer: true,
    maxPayload: MAX_REQUEST_BYTES,
    handleProtocols: () => SOCKET_PROTOCOL,
    verifyClient: ({ req }, decide) => {
      const status = socketStatus(req, token);
      decide(status === 101, status);
    },
  });
  server.on('upgrade', (request, socket, head) => {
    sockets.handleUpgrade(request, socket, head, (client) => serveClient(client, service));
  });

  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    throw new Refusal(`Cannot serve on port ${port} (${messageOf(error)}). Choose another with --port.`);
  });
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  note('start', 'Serving the screens to a browser');

  return {
    url: `${origin}/#token=${token}`,
    singleUseUrl: origin + ticketPath,
    async close() {
      for (const client of sockets.clients) client.terminate();
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
