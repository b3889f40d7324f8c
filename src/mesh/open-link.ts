import { Refusal } from '../shared/refusal.ts';
import { asLocalTarget } from './endpoints.ts';
import { GatewayLink } from './gateway/gateway-link.ts';
import type { Link, LinkEvents, Subscription } from './link.ts';
import { NativeLink } from './native/native-link.ts';
import { isObject } from './python-json.ts';
import type { MeshSettings } from './settings.ts';
import { zenohConfig, type LinkSettings } from './zenoh-config.ts';

/** Neither link loads its library until it is opened. */
export function openLink(settings: MeshSettings, subscriptions: Subscription[], events: LinkEvents): Link {
  const { gateway: urls, namespace, tls } = settings;
  if (urls.length === 0) return openNativeLink(settings, subscriptions, events);
  return new GatewayLink({ urls, namespace, tls: tls?.paths ?? null, subscriptions }, events);
}

function openNativeLink(settings: LinkSettings, subscriptions: Subscription[], events: LinkEvents): Link {
  const open = (chosen: LinkSettings): Link => new NativeLink({ config: zenohConfig(chosen), subscriptions }, events);
  try {
    return open(settings);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // The access rules are the one part of the configuration that only Zenoh checks in full.
    if (isObject(settings.acl) && /Invalid config|Access control/.test(error.message)) {
      throw new Refusal(`The access rules file is not valid. ${error.message}`);
    }
    if (!/already in use|os error 10048/.test(error.message)) throw error;
    // A console or a robot started from the same settings holds the port, so it is the way in.
    return open({ ...settings, listen: [], connect: [...settings.connect, ...settings.listen.map(asLocalTarget)] });
  }
}
