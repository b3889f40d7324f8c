import type { KeyObject } from 'node:crypto';
import { cameraKey, peerKey } from '../mesh/keys.ts';
import { MeshPeer, peerSubscriptions } from '../mesh/mesh-peer.ts';
import type { Body } from '../mesh/messages.ts';
import type { NativeLink } from '../mesh/native/native-link.ts';
import { DEFAULT_LIMITS, type MeshSettings } from '../mesh/settings.ts';
import { DEMO_CAMERA } from './camera.ts';
import { openClient } from './network.ts';
import type { Robot } from './robot.ts';

export const BEAT_MS = 100;
const SLOW_CLOCK_S = 20;

/** One run of a simulated robot's process, with its own Zenoh session. */
export class DemoPeer {
  readonly robot: Robot;
  readonly mesh: MeshPeer;
  readonly link: NativeLink;
  #beats = 0;

  constructor(robot: Robot, settings: MeshSettings, resumeKeys: KeyObject[], onFault: (error: unknown) => void) {
    this.robot = robot;
    this.mesh = new MeshPeer({
      id: robot.id,
      limits: DEFAULT_LIMITS,
      authority: () => ({ scheme: 'signed-assertion', keys: resumeKeys }),
      publish: (key, body): void => this.#publish(key, body),
      perform: (action) => {
        if (action === 'stop') return { result: robot.stop() };
        if (action === 'start') robot.running = true;
        return ['start', 'status', 'features'].includes(action)
          ? { result: { status: robot.status } }
          : { error: 'validation: unknown action' };
      },
      onFault,
    });
    this.link = openClient(settings, peerSubscriptions(robot.id), {
      onSample: (sample): void => {
        if (robot.fault !== 'frozen') this.mesh.receive(sample);
      },
      onConnectivity: (): void => undefined,
      onFault,
    });
  }

  /** Motion is sent on every `motionEvery`th beat, and with 0 no telemetry is sent at all. */
  beat(motionEvery: number): void {
    const { robot } = this;
    const beat = this.#beats++;
    robot.advance(BEAT_MS / 1000, this.mesh.lockout !== null);
    if (robot.fault === 'frozen') return;
    const t = Date.now() / 1000;
    const publish = (topic: Parameters<typeof peerKey>[1], body: Body): void =>
      this.#publish(peerKey(robot.id, topic), body);
    if (beat % 5 === 0) {
      publish('presence', {
        robot_id: robot.id,
        timestamp: t - (robot.fault === 'slow-clock' ? SLOW_CLOCK_S : 0),
        ...robot.presence(),
      });
    }
    if (motionEvery === 0) return;
    if (beat % 20 === 0) publish('health', { peer_id: robot.id, t, ...robot.health() });
    const frame = beat % 2 === 0 && robot.frame();
    if (frame) this.#publish(cameraKey(robot.id, DEMO_CAMERA), { peer_id: robot.id, t, ...frame });
    const motion = beat % motionEvery === 0 && robot.motion();
    if (motion) publish(motion.topic, { peer_id: robot.id, t, ...motion.body });
  }

  /** strands-robots sends everything with Zenoh's defaults, which are those of our bulk lane. */
  #publish(key: string, body: Body): void {
    this.link.put(key, JSON.stringify(body), 'bulk');
  }
}
