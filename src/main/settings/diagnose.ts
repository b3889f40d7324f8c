/** Zenoh retries a failed connection in silence, so we try the same endpoint ourselves to say why it fails. */
import type { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import type { TLSSocket } from 'node:tls';
import { setTimeout as sleep } from 'node:timers/promises';
import { addressOf, type Address } from '../../mesh/endpoints.ts';
import { objectIn } from '../../mesh/messages.ts';
import type { MeshSettings } from '../../mesh/settings.ts';
import { commonName, isCurrent, issuerOf, validityProblem, type Tls } from '../../mesh/tls.ts';
import { errorCode } from '../../shared/error-code.ts';
import { messageOf } from '../../shared/refusal.ts';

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
  [/CERT_HAS_EXPIRED/, "its certificate has expired. Renew it, or correct this machine's clock"],
  [/CERT_NOT_YET_VALID/, "its certificate is not yet valid. Check this machine's clock"],
  [/SELF_SIGNED|UNABLE_TO_(VERIFY|GET)|CERT_SIGNATURE/, 'its certificate was not issued by the CA named here'],
  [/ALERT/, "it refused our certificate. Check that the fleet's CA issued it for client use"],
  [
    /WRONG_VERSION|ECONNRESET|EPROTO|PACKET_LENGTH/,
    'it does not speak TLS. If the fleet is unencrypted, say so in the settings',
  ],
];

/** Finding the issuer checks signatures, and the link's status asks at every step. */
const owned = new WeakMap<Tls, [string, X509Certificate][]>();

/** Our certificate and its CA's, each with what to call it. */
export function ownCertificates(tls: Tls | null): [string, X509Certificate][] {
  if (!tls) return [];
  let own = owned.get(tls);
  if (!own) {
    const issuer = issuerOf(tls);
    owned.set(tls, (own = [['Our own certificate', tls.certificate]]));
    if (issuer) own.push(["The CA's certificate", issuer]);
  }
  return own;
}

export function whyOutOfDate(tls: Tls | null): string | null {
  const [name, certificate] = ownCertificates(tls).find(([, candidate]) => !isCurrent(candidate)) ?? [];
  return certificate ? `${name} ${validityProblem(certificate)}. Renew it, or correct this machine's clock.` : null;
}

export async function whyNoLink({ connect: endpoints, listen, tls }: MeshSettings): Promise<string> {
  const outOfDate = whyOutOfDate(tls);
  if (outOfDate) return outOfDate;
  if (endpoints.length === 0) return `Listening on ${listen.join(', ')}, but nothing has connected.`;
  const causes = endpoints.slice(0, MOST_ENDPOINTS).map(async (endpoint) => {
    const address = addressOf(endpoint);
    return `Cannot reach ${endpoint}: ${address && address.protocol !== 'udp' ? await tryAddress(address, tls) : 'it does not answer'}.`;
  });
  return (await Promise.all(causes)).join(' ');
}

export function whyNoPeers({ namespace, tls, acl, routers, gateway }: MeshSettings): string {
  const silence = `Connected, but no peer is heard in the namespace "${namespace}".`;
  const relay = routers || gateway.length > 0 ? '' : ' Behind a zenohd router, set ALLSTOP_ROUTERS=1.';
  if (!tls || gateway.length > 0) return `${silence} Check that it is the fleet's.${relay}`;
  const name = commonName(tls.certificate);
  if (name === null) return `${silence} Our certificate has no single common name for access rules to admit.${relay}`;
  if (leavesOut(acl, name))
    return `${silence} Our certificate is named "${name}", which the access rules here do not list.${relay}`;
  return `${silence} Check that it is the fleet's, and that the fleet's access rules admit our certificate, "${name}".${relay}`;
}

/** Zenoh matches names to the letter, so here, unlike in the warning about open rules, `*` admits nobody. */
function leavesOut(acl: MeshSettings['acl'], name: string): boolean {
  const { default_permission: otherwise, subjects } = objectIn(acl);
  const admits = (subject: unknown): boolean => {
    const names = objectIn(subject).cert_common_names;
    return !Array.isArray(names) || names.includes(name);
  };
  return otherwise === 'deny' && Array.isArray(subjects) && !subjects.some(admits);
}

async function connectTls({ host, port }: Address, tls: Tls): Promise<TLSSocket> {
  return (await import('node:tls')).connect({
    host,
    port,
    ca: tls.roots.map(String),
    cert: tls.certificate.toString(),
    key: tls.privateKey.export({ type: 'pkcs8', format: 'pem' }),
  });
}

/** Zenoh does not show the far end's certificate. Undefined if no handshake succeeds. */
export async function certificateAt(address: Address, tls: Tls): Promise<X509Certificate | undefined> {
  let socket: TLSSocket | undefined;
  try {
    socket = (await connectTls(address, tls)).on('error', () => undefined);
    await once(socket, 'secureConnect', { signal: AbortSignal.timeout(PATIENCE_MS) });
    return socket.getPeerX509Certificate();
  } catch {
    return undefined;
  } finally {
    socket?.destroy();
  }
}

async function tryAddress(address: Address, tls: Tls | null): Promise<string> {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const socket = tls ? await connectTls(address, tls) : connect({ host: address.host, port: address.port });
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
    if (code === 'ALERT' && tls && !issuerOf(tls))
      return 'it refused our certificate, which was not issued by the CA named here';
    return CAUSES.find(([pattern]) => pattern.test(code))?.[1] ?? messageOf(error);
  } finally {
    socket.destroy();
  }
}
