/** The demo's own Zenoh network: on loopback, in its own namespace, with the fleet's rate filters. */
import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import type { LinkEvents, Subscription } from '../mesh/link.ts';
import { NativeLink } from '../mesh/native/native-link.ts';
import { DEFAULT_LIMITS, resolveSettings, type MeshSettings } from '../mesh/settings.ts';
import { zenohConfig } from '../mesh/zenoh-config.ts';
import { profileSchema } from '../shared/profile.ts';
import { Refusal } from '../shared/refusal.ts';

export const DEMO_NAMESPACE = 'allstop-demo';

export function demoSettings(port: number): MeshSettings {
  const profile = { name: 'Demo fleet', namespace: DEMO_NAMESPACE, security: 'none', connect: [`127.0.0.1:${port}`] };
  const { settings, problems } = resolveSettings({}, profileSchema.parse(profile));
  if (!settings) throw new Refusal(problems[0]);
  return settings;
}

/** The preferred port if it is free, and otherwise any. */
export async function freePort(preferred = 0): Promise<number> {
  const server = createServer().listen(preferred, '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch (error) {
    if (preferred === 0) throw error;
    return freePort();
  }
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export function openHub(port: number, events: LinkEvents): NativeLink {
  const settings = demoSettings(port);
  const config = zenohConfig({ ...settings, connect: [], listen: settings.connect });
  return new NativeLink({ config, subscriptions: [], polled: true }, events);
}

/** A session of its own, as a client of the hub or of a router. */
export function openClient(settings: MeshSettings, subscriptions: Subscription[], events: LinkEvents): NativeLink {
  const { commandHz, safetyHz } = DEFAULT_LIMITS;
  const rules = [
    { key_expr: '**/cmd', freq: commandHz },
    { key_expr: '**/broadcast', freq: commandHz },
    { key_expr: '**/safety/**', freq: safetyHz },
  ];
  const config = {
    mode: 'client',
    namespace: settings.namespace,
    connect: { endpoints: settings.connect },
    scouting: { multicast: { enabled: false } },
    transport: zenohConfig(settings).transport,
    downsampling: [{ messages: ['put'], flows: ['ingress'], rules }],
  };
  return new NativeLink({ config, subscriptions, polled: true }, events);
}
