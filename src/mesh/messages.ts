/** The edge: each sample is parsed once here, into a message or a cause for dropping it. */
import { isUtf8 } from 'node:buffer';
import { isPeerId, TELEMETRY_TOPICS, type TelemetryTopic } from './keys.ts';
import type { Sample, WireId } from './link.ts';
import { isObject, parseExactJson, parseJson } from './python-json.ts';

export type Body = Record<string, unknown>;

export interface Parsed {
  key: string;
  text: string;
  body: Body;
  wireId: WireId;
}

type Route =
  | { kind: 'presence'; peer: string }
  | { kind: 'telemetry'; peer: string; topic: TelemetryTopic }
  | { kind: 'event'; peer: string }
  | { kind: 'reply'; peer: string; turn: string }
  | { kind: 'command' }
  | { kind: 'estop' }
  | { kind: 'resume' }
  | { kind: 'console'; topic: string };

export type Message<Kind extends Route['kind'] = Route['kind']> = Parsed & Extract<Route, { kind: Kind }>;

export type DropCause = 'oversized' | 'malformed' | 'not an object' | 'bad peer id' | 'misaddressed';

export function decode(sample: Sample): Message | DropCause {
  const route = routeOf(sample.key);
  if (!route) return 'misaddressed';
  if ('peer' in route && !isPeerId(route.peer)) return 'bad peer id';
  if (!sample.payload) return 'oversized';
  if (!isUtf8(sample.payload)) return 'malformed';
  const text = sample.payload.toString();
  let body: unknown;
  try {
    body = parseJson(text);
  } catch (error) {
    if (error instanceof SyntaxError) return 'malformed';
    throw error;
  }
  if (!isObject(body)) return 'not an object';
  return checkSender(route, body) ?? Object.assign(route, { key: sample.key, text, body, wireId: sample.wireId });
}

function routeOf(key: string): Route | null {
  const [root, peer = '', topic, ...rest] = key.split('/');
  if (root === 'allstop') return peer === 'consoles' && topic ? { kind: 'console', topic } : null;
  if (root !== 'strands') return null;
  if (topic === undefined) return peer === 'broadcast' ? { kind: 'command' } : null;
  const [first, second] = rest;
  if (topic === 'response')
    return first && second && rest.length === 2 ? { kind: 'reply', peer: first, turn: second } : null;
  if (topic === 'safety') return first === 'event' ? { kind: 'event', peer } : null;
  if (rest.length > 0) return null;
  if (peer === 'safety' && (topic === 'estop' || topic === 'resume')) return { kind: topic };
  if (topic === 'cmd') return { kind: 'command' };
  if (topic === 'presence') return { kind: 'presence', peer };
  const telemetry = TELEMETRY_TOPICS.find((known) => known === topic);
  return telemetry ? { kind: 'telemetry', peer, topic: telemetry } : null;
}

/** A body must name the same peer as its key. */
function checkSender(route: Route, body: Body): DropCause | null {
  if (!('peer' in route)) return null;
  const named =
    route.kind === 'presence'
      ? body.robot_id
      : route.kind === 'reply'
        ? body.responder_id
        : (body.peer_id ?? route.peer);
  if (named !== route.peer) return isPeerId(named) ? 'misaddressed' : 'bad peer id';
  return route.kind === 'reply' && body.turn_id !== route.turn ? 'misaddressed' : null;
}

export function finite(value: unknown): number | null {
  return typeof value === 'number' && Number.isFinite(value) ? value : null;
}

export function clipped(value: unknown, max = 200): string {
  if (typeof value !== 'string') return '';
  // Copied through a buffer, since a slice would keep the whole of a huge string alive.
  return value.length > max ? Buffer.from(`${value.slice(0, max - 1)}…`).toString() : value;
}

export function objectIn(value: unknown): Body {
  return isObject(value) ? value : {};
}

/** The body again with its numbers as they were written, for checking a signature. Null if it is nested too deep. */
export function exactBody(message: Pick<Parsed, 'text'>): Body | null {
  try {
    return objectIn(parseExactJson(message.text));
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}
