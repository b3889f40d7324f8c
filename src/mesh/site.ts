import { addressOf, asLocalTarget, isLoopback } from './endpoints.ts';
import { gatewayEndpoint } from './gateway/address.ts';
import type { MeshSettings } from './settings.ts';

/** The addresses by which a fleet is reached, in a form in which two spellings of one address are equal. */
export function siteOf({ connect, listen, gateway }: Pick<MeshSettings, 'connect' | 'listen' | 'gateway'>): string[] {
  return [...connect, ...listen.map(asLocalTarget), ...gateway.map(gatewayEndpoint)].flatMap((endpoint) => {
    const address = addressOf(endpoint);
    return address && address.port > 0
      ? `${isLoopback(endpoint) ? 'localhost' : address.host.toLowerCase()}:${address.port}`
      : [];
  });
}
