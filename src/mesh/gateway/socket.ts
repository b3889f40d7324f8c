import { readFileSync } from 'node:fs';
import { connect, isIP } from 'node:net';
import { connect as secure } from 'node:tls';
import { WebSocket } from 'ws';
import { messageOf } from '../../shared/refusal.ts';
import { addressOf } from '../endpoints.ts';
import { gatewayEndpoint, isEncrypted } from './address.ts';
import type { Terms } from './messages.ts';

/** The plugin passes on a sample of any size, and a WebSocket cannot skip one, so a larger one ends the socket. */
const MAX_MESSAGE_BYTES = 64 << 20;

export interface Socket {
  webSocket: WebSocket;
  /** Also throws away what has not been sent, which the system would otherwise deliver whenever the network heals. */
  cut: () => void;
}

export function openSocket(url: string, tls: Terms['tls'], onEnd: (why: string) => void): Socket {
  const { host = '', port = 0 } = addressOf(gatewayEndpoint(url)) ?? {};
  // Read each time, so that a renewed certificate is used without a restart.
  const identity = tls &&
    isEncrypted(url) && { ca: readFileSync(tls.ca), cert: readFileSync(tls.cert), key: readFileSync(tls.key) };
  const tcp = connect({ host, port, noDelay: true });
  const stream = identity ? secure({ socket: tcp, host, servername: isIP(host) ? undefined : host, ...identity }) : tcp;
  const webSocket = new WebSocket(url, {
    createConnection: () => stream,
    maxPayload: MAX_MESSAGE_BYTES,
    perMessageDeflate: false,
    // One message a turn, so that an order to send never waits behind a flood.
    allowSynchronousEvents: false,
  });
  for (const source of [tcp, webSocket]) source.on('error', (error: Error) => onEnd(explain(error, stream !== tcp)));
  webSocket.on('unexpected-response', (_request, { statusCode = 0 }) => onEnd(explainStatus(statusCode)));
  webSocket.on('close', () => onEnd('it closed the connection'));
  return {
    webSocket,
    cut(): void {
      if (tcp.readyState === 'open') tcp.resetAndDestroy();
      else tcp.destroy();
      webSocket.terminate();
    },
  };
}

function explain(error: NodeJS.ErrnoException, encrypted: boolean): string {
  const { code = '' } = error;
  if (code === 'ECONNREFUSED') return 'nothing is listening there. Check that the gateway or its tunnel is running';
  if (code === 'ECONNRESET' || code === 'EPIPE') {
    const suspect = encrypted ? 'the proxy takes our certificate' : 'this is a ws:// port';
    return `it broke off the connection. Check that the gateway is running, and that ${suspect}`;
  }
  if (/WRONG_VERSION|EPROTO|PACKET_LENGTH/.test(code)) return 'it does not speak TLS. Check the port';
  if (code.includes('ALERT')) return 'it refused our certificate. Check its dates, and that the proxy trusts its CA';
  return /CERT|UNABLE_TO/.test(code) ? `its certificate cannot be trusted (${error.message})` : messageOf(error);
}

function explainStatus(status: number): string {
  const advice =
    status >= 500
      ? 'Check that the gateway behind the proxy is running'
      : 'Check the address, and that the proxy takes our certificate';
  return `it answered HTTP ${status} instead of opening a WebSocket. ${advice}`;
}
