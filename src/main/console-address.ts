/** Who a console is on the mesh, and what it listens to. It imports little, since a stop's head start waits for it. */
import { newHexId } from '../mesh/ids.ts';
import {
  BROADCAST_KEY,
  consoleKey,
  ESTOP_KEY,
  isIdentifier,
  peerKey,
  repliesKey,
  RESUME_KEY,
  TELEMETRY_TOPICS,
} from '../mesh/keys.ts';
import type { Subscription } from '../mesh/link.ts';
import type { MeshSettings } from '../mesh/settings.ts';
import { commonName } from '../mesh/tls.ts';

/** A certificate speaks for its own name and for `name__anything`, and peers accept signed presence only from those. */
export function newConsoleId({ tls }: MeshSettings): string {
  const id = `allstop-${newHexId().slice(0, 8)}`;
  const name = tls && commonName(tls.certificate);
  return name !== null && isIdentifier(`${name}__${id}`) ? `${name}__${id}` : id;
}

export function consoleSubscriptions(consoleId: string, answersCommands: boolean): Subscription[] {
  const lossless = [
    repliesKey(consoleId),
    ESTOP_KEY,
    RESUME_KEY,
    peerKey('*', 'safety/event'),
    peerKey('*', 'presence'),
    consoleKey('*'),
  ];
  if (answersCommands) lossless.push(BROADCAST_KEY, peerKey(consoleId, 'cmd'));
  return [
    ...lossless.map((key): Subscription => ({ key, delivery: 'lossless' })),
    ...TELEMETRY_TOPICS.map((topic): Subscription => ({ key: peerKey('*', topic), delivery: 'latest' })),
  ];
}
