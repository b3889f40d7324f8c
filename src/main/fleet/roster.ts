/** Who is in the fleet, who can be heard, and when a peer may have become a different process. */
import type { WireId } from '../../mesh/link.ts';
import { finite, type Message } from '../../mesh/messages.ts';
import { sightingOf, type Sighting } from '../../mesh/receiver.ts';
import type { WireIdentity } from '../../mesh/wire-identity.ts';
import { LOST_MS, Peer, STALE_MS } from './peer.ts';
import { TwinWatch } from './twins.ts';

export const MAX_PEERS = 10_000;
/**
 * Before 0.5.3 presence carries no Zenoh id, and a peer can restart between two heartbeats. The only sign is that its
 * rhythm, which is otherwise steady to a few milliseconds, shifts.
 */
const HEARTBEAT_S = 0.5;
const OFF_BEAT_S = 0.02;
const MISSED_BEAT_S = 0.4;
const CONTESTED_MS = 3000;
/** Long enough for a second process, if there is one, to be heard again. */
const DOUBTED_MS = 600;

/** `returned` covers a restart that we cannot prove: after any break, a peer is treated as new. */
export type Arrival = 'joined' | 'returned' | 'restarted';

export interface RosterEvents {
  onArrival(peer: Peer, arrival: Arrival): void;
  onOffBeat(peer: Peer): void;
  onLost(peer: Peer): void;
  onContested(peer: Peer, claims: [Sighting, Sighting]): void;
}

interface Heartbeat {
  latest: Message<'presence'>;
  usualGapS: number;
  /** The session that held this id before, and when it was replaced. */
  ousted: { wireId: WireId; at: number } | null;
  twins: TwinWatch;
}

export class Roster {
  readonly peers = new Map<string, Peer>();
  /** A peer was turned away because the roster is full, so the list is no longer the whole fleet. */
  overflowed = false;
  readonly #events: RosterEvents;
  readonly #identity: WireIdentity | null;
  readonly #heartbeats = new WeakMap<Peer, Heartbeat>();
  #linkUpAt: number | null = null;

  constructor(identity: WireIdentity | null, events: RosterEvents) {
    this.#identity = identity;
    this.#events = events;
  }

  /** Counts a peer whether or not it has been heard. Null if there is no room. */
  expect(id: string, lastHeardWall: number): Peer | null {
    let peer = this.peers.get(id);
    if (peer) return peer;
    if (this.peers.size >= MAX_PEERS) {
      this.overflowed = true;
      return null;
    }
    this.peers.set(id, (peer = new Peer(id, this.peers.size)));
    peer.lastHeardWall = lastHeardWall;
    if (this.#linkUpAt !== null) peer.liveness = 'stale';
    return peer;
  }

  /** Any message from a peer shows that it exists, and from then on it counts. */
  hear(id: string, now: number): Peer | null {
    const peer = this.expect(id, 0);
    if (!peer) return null;
    const arrival = peer.lastHeardWall > 0 ? 'returned' : 'joined';
    const afterBreak = !peer.isLive || now - peer.heardAt >= STALE_MS;
    peer.heardAt = now;
    peer.lastHeardWall = Date.now();
    peer.liveness = 'live';
    if (afterBreak) this.#arrive(peer, arrival, now);
    return peer;
  }

  /** Returns false if the presence was refused: a signed peer is not replaced by an unsigned claim while it lives. */
  takePresence(peer: Peer, message: Message<'presence'>, now: number): boolean {
    const heartbeat = this.#heartbeats.get(peer) ?? firstHeartbeat(message);
    const replaced = peer.wireId !== undefined && message.wireId !== peer.wireId;
    if (replaced || heartbeat.latest === message) {
      const signed = this.#identity?.isSignedBy(peer.id, message) ?? false;
      if (peer.signs && !signed && now - peer.presenceAt < STALE_MS) {
        this.#contest(peer, heartbeat.latest, message);
        return false;
      }
      // Whatever it answered before it showed a signature was not checked.
      if (signed && !peer.signs && peer.stop?.acknowledgement) this.#arrive(peer, 'returned', now);
      peer.signs = signed;
    }
    const { ousted } = heartbeat;
    const cameBack = replaced && ousted !== null && ousted.wireId === message.wireId && now - ousted.at < LOST_MS;
    if (replaced) heartbeat.ousted = { wireId: peer.wireId, at: now };
    peer.wireId = message.wireId;
    const company = message.wireId ? 'alone' : heartbeat.twins.take(message.body);
    if (company === 'maybe') peer.doubtedUntil = now + DOUBTED_MS;
    if (cameBack || company === 'twins') {
      peer.contestedUntil = now + CONTESTED_MS;
      this.#contest(peer, heartbeat.latest, message);
    } else if (replaced) this.#arrive(peer, 'restarted', now);
    else if (!message.wireId && peer.presentSince <= peer.presenceAt) {
      const lateS = lateness(heartbeat, message);
      if (lateS > MISSED_BEAT_S) this.#arrive(peer, 'returned', now);
      else if (Math.abs(lateS) > OFF_BEAT_S) this.#events.onOffBeat(peer);
    }
    heartbeat.latest = message;
    this.#heartbeats.set(peer, heartbeat);
    peer.takePresence(message, now);
    return true;
  }

  /** With our own link down, silence says nothing about any peer. */
  setLink(up: boolean, now: number): void {
    this.#linkUpAt = up ? now : null;
    for (const peer of this.peers.values()) {
      peer.liveness = up ? 'stale' : 'unknown';
      peer.forgetEvidence(now);
    }
  }

  age(now: number): void {
    if (this.#linkUpAt === null) return;
    // A peer that was not heard before the link came up gets a moment to be heard before it is called lost.
    const listenedLongEnough = now - this.#linkUpAt >= STALE_MS;
    for (const peer of this.peers.values()) {
      const silentMs = now - peer.heardAt;
      if (peer.liveness === 'lost' || (peer.isLive && silentMs < STALE_MS)) continue;
      peer.lockout = 'unknown';
      peer.liveness = silentMs >= LOST_MS && listenedLongEnough ? 'lost' : 'stale';
      if (peer.liveness === 'lost') this.#events.onLost(peer);
    }
  }

  #arrive(peer: Peer, arrival: Arrival, now: number): void {
    peer.forgetEvidence(now);
    this.#events.onArrival(peer, arrival);
  }

  #contest(peer: Peer, held: Message<'presence'>, rival: Message<'presence'>): void {
    const claim = (message: Message<'presence'>): Sighting => ({
      ...sightingOf(message),
      issuer: peer.id,
      t: finite(message.body.timestamp),
    });
    this.#events.onContested(peer, [
      { ...claim(held), receivedAt: Date.now() - (performance.now() - peer.presenceAt) },
      claim(rival),
    ]);
  }
}

function firstHeartbeat(latest: Message<'presence'>): Heartbeat {
  return { latest, usualGapS: Infinity, ousted: null, twins: new TwinWatch() };
}

/** How far this heartbeat is from the peer's usual rhythm, by its own clock. */
function lateness(heartbeat: Heartbeat, message: Message<'presence'>): number {
  const gapS = (finite(message.body.timestamp) ?? NaN) - (finite(heartbeat.latest.body.timestamp) ?? NaN);
  const usualS = Number.isFinite(heartbeat.usualGapS) ? heartbeat.usualGapS : HEARTBEAT_S;
  if (gapS > 0) heartbeat.usualGapS = Math.max(HEARTBEAT_S, Math.min(heartbeat.usualGapS, gapS));
  return gapS - usualS;
}
