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

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export function openHub(port: number, events: LinkEvents): NativeLink {
  const settings = demoSettings(port);
  const config = zenohConfig({ ...settings, connect: [], listen: settings.connect });
  return new NativeLink({ config, subscriptions: [], polled: true }, events);
}

/** A session of its own, as a client of the hub. */
export function openClient(port: number, subscriptions: Subscription[], events: LinkEvents): NativeLink {
  const { commandHz, safetyHz } = DEFAULT_LIMITS;
  const rules = [
    { key_expr: '**/cmd', freq: commandHz },
    { key_expr: '**/broadcast', freq: commandHz },
    { key_expr: '**/safety/**', freq: safetyHz },
  ];
  const config = {
    mode: 'client',
    namespace: DEMO_NAMESPACE,
    connect: { endpoints: [`tcp/127.0.0.1:${port}`] },
    scouting: { multicast: { enabled: false } },
    transport: { shared_memory: { enabled: false } },
    downsampling: [{ messages: ['put'], flows: ['ingress'], rules }],
  };
  return new NativeLink({ config, subscriptions, polled: true }, events);
}
