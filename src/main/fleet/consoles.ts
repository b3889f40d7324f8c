/** Consoles announce themselves as peers of type `console`. They are listed apart, and never counted as peers to stop. */
import { hostname } from 'node:os';
import { LRUCache } from 'lru-cache';
import { isHexId } from '../../mesh/ids.ts';
import { clipped, finite, objectIn, type Body, type Message } from '../../mesh/messages.ts';
import { float } from '../../mesh/python-json.ts';
import { parsePublicKey } from '../../mesh/signing.ts';
import type { OtherConsole } from '../../shared/safety.ts';
import type { Credentials } from '../operator/credentials.ts';
import { MAX_HELD, type Stop } from '../safety/latch.ts';

const FORGET_MS = 10_000;

export type AdvertisedStop = Pick<Stop, 'id' | 'epoch' | 'issuer' | 'at'>;

export function isConsolePresence(body: Body): boolean {
  return body.robot_type === 'console';
}

export function consolePresence(id: string, operator: string, publicKey: string | undefined, stops: Stop[]): Body {
  const advertised = stops.map(({ id: stopId, epoch, issuer, at }) => ({
    id: stopId,
    epoch,
    issuer,
    at: Math.round(at),
  }));
  return {
    robot_id: id,
    robot_type: 'console',
    hostname: hostname(),
    timestamp: float(Date.now() / 1000),
    topics: [],
    allstop: { operator, key: publicKey, stops: advertised },
  };
}

export class Consoles {
  readonly #heard = new LRUCache<string, Omit<OtherConsole, 'enrolled'>>({ max: 64 });

  /** Returns the stops that it says it holds. */
  take({ peer: id, body }: Message<'presence'>): AdvertisedStop[] {
    const { operator, key, stops } = objectIn(body.allstop);
    const listed: unknown[] = Array.isArray(stops) ? stops.slice(0, MAX_HELD) : [];
    const advertised = listed.map(objectIn).flatMap((stop) => {
      const at = finite(stop.at);
      return isHexId(stop.id) && isHexId(stop.epoch) && at !== null && at > 0
        ? [{ id: stop.id, epoch: stop.epoch, issuer: clipped(stop.issuer, 128), at }]
        : [];
    });
    this.#heard.set(id, {
      id,
      host: clipped(body.hostname, 120),
      operator: clipped(operator, 80),
      publicKey: typeof key === 'string' && parsePublicKey(key) ? key : null,
      holdsStop: advertised.length > 0,
      lastHeardAt: Math.floor(Date.now() / 1000) * 1000,
    });
    return advertised;
  }

  heardAt(id: string): number | null {
    return this.#heard.peek(id)?.lastHeardAt ?? null;
  }

  list(credentials: Credentials): OtherConsole[] {
    return [...this.#heard.values()]
      .filter(({ lastHeardAt }) => Date.now() - lastHeardAt < FORGET_MS)
      .map((other) => ({ ...other, enrolled: credentials.operatorOf(other.publicKey) !== null }))
      .sort((left, right) => left.id.localeCompare(right.id));
  }
}
