import { isLoopback } from './endpoints.ts';
import type { MeshSettings } from './settings.ts';

export type LinkSettings = Pick<MeshSettings, 'namespace' | 'connect' | 'listen' | 'multicast' | 'tls' | 'acl'> & {
  routers?: boolean;
};

/**
 * A Zenoh peer, so that gossip gives it a link of its own to every robot that listens and no one robot's crash cuts
 * it off. It has none of the fleet's rate filters: the console must see everything.
 *
 * zenohd relays nothing from one peer to another, so behind `routers` the console is a router itself, with no links
 * but the ones it is given. A client would be relayed too, but holds only one link at a time.
 */
export function zenohConfig(settings: LinkSettings): Record<string, unknown> {
  const { tls, acl, routers = false } = settings;
  return {
    mode: routers ? 'router' : 'peer',
    namespace: settings.namespace,
    connect: {
      endpoints: tls ? settings.connect.map(withNameChecked) : settings.connect,
      timeout_ms: -1,
      exit_on_failure: false,
      retry: { period_init_ms: 50, period_max_ms: 400, period_increase_factor: 2 },
    },
    listen: { endpoints: settings.listen.length > 0 || routers ? settings.listen : [spareEndpoint(settings)] },
    scouting: { delay: 0, multicast: { enabled: settings.multicast && !routers }, gossip: { enabled: !routers } },
    open: { return_conditions: { connect_scouted: false, declares: false } },
    timestamping: { enabled: false },
    adminspace: { enabled: false },
    ...(acl && acl !== 'permissive' && { access_control: acl }),
    transport: {
      unicast: { max_sessions: 16_384, accept_pending: 1024 },
      shared_memory: { enabled: false },
      link: {
        // Each urgent message takes a place of its own, and of the usual two a burst of repeats would leave none.
        tx: { queue: { size: { real_time: 16 } } },
        ...(tls && {
          protocols: ['tls'],
          tls: {
            root_ca_certificate: tls.paths.ca,
            listen_private_key: tls.paths.key,
            listen_certificate: tls.paths.cert,
            connect_private_key: tls.paths.key,
            connect_certificate: tls.paths.cert,
            enable_mtls: true,
            // A gossiped address comes from the peer itself, so its name proves nothing that the CA does not.
            verify_name_on_connect: false,
            close_link_on_expiration: true,
          },
        }),
      },
    },
  };
}

/** The addresses that the operator gave must be the ones in their certificates. */
function withNameChecked(endpoint: string): string {
  return `${endpoint}${endpoint.includes('#') ? ';' : '#'}verify_name_on_connect=true`;
}

/**
 * Peers do not relay for each other, so two consoles meet only if one listens. A listener does relay for clients,
 * under its own certificate, so it stays on this machine unless the fleet's access rules are known.
 */
function spareEndpoint(settings: LinkSettings): string {
  const reachable = settings.acl !== null && (settings.multicast || !settings.connect.every(isLoopback));
  return `${settings.tls ? 'tls' : 'tcp'}/${reachable ? '0.0.0.0' : '127.0.0.1'}:0`;
}
