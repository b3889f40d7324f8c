/** Sends commands and matches each reply to the command that caused it. */
import { LRUCache } from 'lru-cache';
import { newHexId } from '../../mesh/ids.ts';
import { BROADCAST_KEY, peerKey } from '../../mesh/keys.ts';
import type { Message } from '../../mesh/messages.ts';

/** `features` changes nothing and the lockout refuses it, which makes it the only way to ask "are you locked?". */
export type Action = 'stop' | 'status' | 'features';

export interface Turn {
  action: Action;
  /** Null for a broadcast. */
  target: string | null;
  sentAt: number;
  answeredBy: Set<string>;
  answeredAt: number;
}

export const SMALL_FLEET = 32;
/** A wave of answers is over when this share is in, after a silence that grows with the fleet, or at the latest. */
const WAVE = { share: 0.95, silenceMsPerPeer: 0.5, mostMs: 5000 };

export class Commander {
  readonly #senderId: string;
  readonly #put: (key: string, payload: string) => void;
  // Bounded by the replies they hold too, since a turn keeps the name of everyone who answered.
  readonly #broadcasts = new LRUCache<string, Turn>({ max: 64 });
  readonly #directs = new LRUCache<string, Turn>({ max: 4096 });

  #latestBroadcast: Turn | null = null;
  /** The most peers that answered any one recent broadcast. */
  #audience = 0;
  #answeredAt = -Infinity;

  constructor(senderId: string, put: (key: string, payload: string) => void) {
    this.#senderId = senderId;
    this.#put = put;
  }

  /** Every send is a new turn, because a peer refuses a turn that it has seen. Only the scheduler calls this. */
  send(action: Action, target: string | null): Turn {
    const id = newHexId();
    const sentAt = performance.now();
    const command = { sender_id: this.#senderId, turn_id: id, command: { action }, timestamp: Date.now() / 1000 };
    this.#put(target === null ? BROADCAST_KEY : peerKey(target, 'cmd'), JSON.stringify(command));

    const turn = { action, target, sentAt, answeredBy: new Set<string>(), answeredAt: sentAt };
    (target === null ? this.#broadcasts : this.#directs).set(id, turn);
    if (target === null) {
      this.#latestBroadcast = turn;
      this.#audience = Math.max(...[...this.#broadcasts.values()].map(({ answeredBy }) => answeredBy.size));
    }
    return turn;
  }

  noteAnswer(turn: Turn, peer: string, now: number): void {
    turn.answeredBy.add(peer);
    turn.answeredAt = now;
    if (turn.target === null) this.#answeredAt = now;
  }

  /**
   * While a large fleet's answers are still on their way, asking again only puts more in front of them, until
   * heartbeats are late too and every peer looks as if it needed asking again.
   */
  isAnswering(now: number): boolean {
    if (!this.#latestBroadcast) return false;
    const { answeredBy, sentAt } = this.#latestBroadcast;
    const expected = Math.max(this.#audience, answeredBy.size);
    if (expected <= SMALL_FLEET || now - sentAt > WAVE.mostMs) return false;
    if (answeredBy.size >= this.#audience * WAVE.share && answeredBy.size <= this.#audience) return false;
    return now - Math.max(sentAt, this.#answeredAt) < expected * WAVE.silenceMsPerPeer;
  }

  /** When this broadcast stopped keeping others back: at once in a small fleet, and else at its latest answer. */
  heldBackUntil(turn: Turn): number {
    return turn.answeredBy.size > SMALL_FLEET ? Math.min(turn.answeredAt, turn.sentAt + WAVE.mostMs) : turn.sentAt;
  }

  /** The turn that this reply answers, if we asked this peer and it has not answered yet. */
  turnOf(reply: Message<'reply'>): Turn | null {
    const turn = this.#broadcasts.peek(reply.turn) ?? this.#directs.peek(reply.turn);
    return turn && (turn.target ?? reply.peer) === reply.peer && !turn.answeredBy.has(reply.peer) ? turn : null;
  }
}
