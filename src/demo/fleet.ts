import type { KeyObject } from 'node:crypto';
import { peerKey } from '../mesh/keys.ts';
import type { LinkEvents, Subscription } from '../mesh/link.ts';
import type { NativeLink } from '../mesh/native/native-link.ts';
import type { MeshSettings } from '../mesh/settings.ts';
import { Refusal } from '../shared/refusal.ts';
import { demoSettings, openClient, openHub } from './network.ts';
import { BEAT_MS, DemoPeer } from './peer.ts';
import { makeRobots, type Robot } from './robot.ts';

const POLL_MS = 2;
/** How many sessions are looked at each time. A message for one of them has all looked at. */
const POLLED_IN_TURN = 64;
const RELAYED_OFTEN = ['presence', 'safety/event', 'state', 'pose', 'health'] as const;

export interface FleetOptions {
  port: number;
  /** How each peer joins routers that are there already. Without it, the fleet has a hub of its own at `port`. */
  routers?: (place: number) => MeshSettings;
  peers: number;
  resumeKeys: KeyObject[];
  /** Places in the fleet that real agents take. */
  realAgents?: string[];
  /** Off, peers send presence alone. */
  telemetry: boolean;
  onFault: (error: unknown) => void;
}

/** Simulated peers around one hub, each a real Zenoh session. */
export class Fleet {
  readonly peers: DemoPeer[] = [];
  /** Every peer, the real agents included. */
  readonly ids: string[];
  readonly #options: FleetOptions;
  readonly #quiet: LinkEvents;
  readonly #links = new Set<NativeLink>();
  readonly #hub: NativeLink | null;
  readonly #timer: NodeJS.Timeout;
  readonly #startedAt = performance.now();
  #polls = 0;
  #beats = 0;
  #next = 0;

  constructor(options: FleetOptions) {
    this.#options = options;
    this.#quiet = { onSample: (): void => undefined, onConnectivity: (): void => undefined, onFault: options.onFault };
    this.#hub = options.routers ? null : openHub(options.port, this.#quiet);
    this.#timer = setInterval(() => this.#poll(), POLL_MS);
    const robots = makeRobots(options.peers);
    this.ids = robots.map(({ id }) => id);
    try {
      for (const robot of robots) if (!options.realAgents?.includes(robot.id)) this.peers.push(this.#boot(robot));
      for (const id of this.ids) for (const topic of RELAYED_OFTEN) this.#hub?.expectOften(peerKey(id, topic));
    } catch (error) {
      void this.close();
      throw error;
    }
  }

  /** A small fleet may lack the peer that a scenario names, and its first peer stands in. */
  peer(id: string): DemoPeer {
    const peer = this.peers.find(({ robot }) => robot.id === id) ?? this.peers[0];
    if (!peer) throw new Refusal('The demo fleet has no peers.');
    return peer;
  }

  /** A new process: a new Zenoh id, no lockout, and back at work. */
  async restart(old: DemoPeer): Promise<void> {
    old.robot.running = true;
    this.peers[this.peers.indexOf(old)] = this.#boot(old.robot);
    this.#links.delete(old.link);
    await old.link.close();
  }

  /** A further session, for playing another console or a stranger. */
  dial(subscriptions: Subscription[] = [], events = this.#quiet): NativeLink {
    const link = openClient(this.#settings(), subscriptions, events);
    this.#links.add(link);
    return link;
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    for (const link of this.#links) await link.close();
    await this.#hub?.close();
  }

  #settings(): MeshSettings {
    return this.#options.routers?.(this.#links.size) ?? demoSettings(this.#options.port);
  }

  #boot(robot: Robot): DemoPeer {
    const { resumeKeys, onFault } = this.#options;
    const peer = new DemoPeer(robot, this.#settings(), resumeKeys, onFault);
    this.#links.add(peer.link);
    return peer;
  }

  #pollLinks(): void {
    const links = [...this.#links];
    const turn = (this.#polls++ % Math.ceil(links.length / POLLED_IN_TURN)) * POLLED_IN_TURN;
    const heard = links.slice(turn, turn + POLLED_IN_TURN).filter((link) => link.poll());
    if (heard.length > 0) for (const link of links) link.poll();
  }

  /** Each peer beats ten times a second, and the peers take turns, as separate machines would. */
  #poll(): void {
    this.#pollLinks();
    // One thread plays every robot, so a large fleet reports its motion less often.
    const motionEvery = this.#options.telemetry ? Math.min(5, Math.ceil(this.peers.length / 100)) : 0;
    const due = Math.floor(((performance.now() - this.#startedAt) / BEAT_MS) * this.peers.length);
    this.#beats = Math.max(this.#beats, due - this.peers.length);
    for (; this.#beats < due; this.#beats++) this.peers[this.#next++ % this.peers.length]?.beat(motionEvery);
  }
}
