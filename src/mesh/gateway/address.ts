import { Refusal } from '../../shared/refusal.ts';
import { isLoopback } from '../endpoints.ts';

/** Takes a gateway's address, as a URL (`wss://hub:10443/zenoh`) or as zenoh-ts writes it (`ws/localhost:10000`). */
export function parseGateway(text: string, source: string, haveCertificate: boolean): string {
  // Not quoted back, since it may hold a password.
  if (/[@?#]/.test(text)) throw new Refusal(`${source} must have no user name, password, query or fragment.`);
  const typed = text.replace(/^(wss?)\/(?!\/)/i, '$1://');
  if (!/^wss?:\/\/[^/]/i.test(typed) || !URL.canParse(typed)) {
    throw new Refusal(
      `${source} "${text}" is not a gateway's address. Write it like wss://robot-hub:10443 or ws://127.0.0.1:10000.`,
    );
  }
  const { href } = new URL(typed);
  if (isEncrypted(href) && !haveCertificate) {
    throw new Refusal(`${source} "${text}" uses TLS, so it needs mutual TLS with a CA, a certificate and its key.`);
  }
  if (!isEncrypted(href) && !isLoopback(gatewayEndpoint(href))) {
    throw new Refusal(
      `${source} "${text}" is plain ws:// to another host, and a gateway lets in anyone who can reach it. ` +
        'Use wss:// through a proxy that checks certificates, or an SSH tunnel to 127.0.0.1.',
    );
  }
  return href;
}

export function isEncrypted(gateway: string): boolean {
  return gateway.startsWith('wss:');
}

/** The socket behind a gateway's URL, in the form of a Zenoh endpoint. */
export function gatewayEndpoint(gateway: string): string {
  const { hostname, port } = new URL(gateway);
  return isEncrypted(gateway) ? `tls/${hostname}:${port || 443}` : `tcp/${hostname}:${port || 80}`;
}
