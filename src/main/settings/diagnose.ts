/** Zenoh retries a failed connection in silence, so we try the same endpoint ourselves to say why it fails. */
import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { addressOf, type Address } from '../../mesh/endpoints.ts';
import type { MeshSettings } from '../../mesh/settings.ts';
import { isCurrent, type Tls } from '../../mesh/tls.ts';
import { messageOf } from '../../shared/refusal.ts';
import { errorCode } from '../keys/files.ts';

const PATIENCE_MS = 2000;
/** In TLS 1.3 a server rejects our certificate only after we think the handshake is done. */
const VERDICT_MS = 300;
const MOST_ENDPOINTS = 3;

const OPEN_BUT_SILENT =
  'the port is open, but no Zenoh session follows. The fleet may use mutual TLS, or this may be another service';

const CAUSES: [RegExp, string][] = [
  [/ECONNREFUSED/, 'nothing is listening there. Check that the fleet is running, and the port'],
  [/ENOTFOUND|EAI_/, 'that host name is not known. Check its spelling'],
  [/ABORT_ERR|ETIMEDOUT|UNREACH/, 'it does not answer. Check the address, the network and any firewall'],
  [/ALTNAME/, 'its certificate is not issued for that name or address. Connect by a name that the certificate lists'],
  [
    /CERT_HAS_EXPIRED|CERT_NOT_YET_VALID/,
    "its certificate has expired or is not yet valid. Check it, and this machine's clock",
  ],
  [/SELF_SIGNED|UNABLE_TO_(VERIFY|GET)|CERT_SIGNATURE/, 'its certificate was not issued by the CA named here'],
  [/ALERT/, "it refused our certificate. Check that the fleet's CA issued it for client use"],
  [
    /WRONG_VERSION|ECONNRESET|EPROTO|PACKET_LENGTH/,
    'it does not speak TLS. If the fleet is unencrypted, say so in the settings',
  ],
];

export async function whyNoLink({ connect: endpoints, listen, tls }: MeshSettings): Promise<string> {
  if (tls && !isCurrent(tls.certificate)) {
    return `Our own certificate is valid only from ${tls.certificate.validFrom} to ${tls.certificate.validTo}.`;
  }
  if (endpoints.length === 0) return `Listening on ${listen.join(', ')}, but nothing has connected.`;
  const causes = endpoints.slice(0, MOST_ENDPOINTS).map(async (endpoint) => {
    const address = addressOf(endpoint);
    return `Cannot reach ${endpoint}: ${address && address.protocol !== 'udp' ? await tryAddress(address, tls) : 'it does not answer'}.`;
  });
  return (await Promise.all(causes)).join(' ');
}

export function whyNoPeers({ namespace, tls }: MeshSettings): string {
  const access = tls ? ", and that the fleet's access rules admit our certificate" : '';
  return `Connected, but no peer is heard in the namespace "${namespace}". Check that it is the fleet's${access}.`;
}

async function tryAddress({ host, port }: Address, tls: Tls | null): Promise<string> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const socket = tls
    ? (await import('node:tls')).connect({
        host,
        port,
        ca: tls.roots.map(String),
        cert: tls.certificate.toString(),
        key: tls.privateKey.export({ type: 'pkcs8', format: 'pem' }),
      })
    : connect({ host, port });
  const reached = new Set<string>();
  for (const stage of ['connect', 'secureConnect']) socket.on(stage, () => reached.add(stage));
  socket.on('error', () => undefined).resume();
  try {
    await once(socket, tls ? 'secureConnect' : 'connect', { signal });
    await Promise.race([once(socket, 'close'), sleep(VERDICT_MS)]);
    return tls
      ? 'TLS works, but no Zenoh session follows. Check that it is a Zenoh endpoint with room for another session'
      : OPEN_BUT_SILENT;
  } catch (error) {
    if (!tls && reached.has('connect')) return OPEN_BUT_SILENT;
    // A plain Zenoh listener reads the TLS greeting as the start of a long message, and waits for the rest.
    const unanswered = signal.aborted && reached.has('connect');
    const code = reached.has('secureConnect') ? 'ALERT' : unanswered ? 'EPROTO' : errorCode(error);
    return CAUSES.find(([pattern]) => pattern.test(code))?.[1] ?? messageOf(error);
  } finally {
    socket.destroy();
  }
}
