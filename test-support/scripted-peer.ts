import { freeEndpoint, settingsFrom } from '../src/cli/agent/test-desk.ts';
import { peerKey } from '../src/mesh/keys.ts';
import { MeshPeer, peerSubscriptions, type MeshPeerOptions } from '../src/mesh/mesh-peer.ts';
import { openLink } from '../src/mesh/open-link.ts';

export const LOOPBACK_MESH = { STRANDS_MESH_LOCAL_DEV: '1' };

interface Script extends Pick<MeshPeerOptions, 'id' | 'authority' | 'perform'> {
  /** Called twice a second, for whatever it says beside a bare presence. */
  beat?(put: (key: string, body: object) => void): void;
  presence?: object;
}

/** One peer, listening on loopback, that keeps the fleet's rules and says what a test tells it to. */
export async function scriptedPeer({ beat, presence, ...script }: Script) {
  const endpoint = await freeEndpoint();
  const settings = settingsFrom({ ...LOOPBACK_MESH, ZENOH_LISTEN: endpoint });
  const put = (key: string, body: object) => link.put(key, JSON.stringify(body));
  const mesh = new MeshPeer({ ...script, limits: settings.limits, publish: put, onFault: console.error });
  const link = openLink(settings, peerSubscriptions(script.id), {
    onSample: (sample) => mesh.receive(sample),
    onConnectivity: () => undefined,
    onFault: console.error,
  });
  const timer = setInterval(() => {
    const t = Date.now() / 1000;
    put(peerKey(script.id, 'presence'), { robot_id: script.id, timestamp: t, task_status: 'idle', ...presence });
    beat?.(put);
  }, 500);
  return { endpoint, mesh, put, close: () => (clearInterval(timer), link.close()) };
}
