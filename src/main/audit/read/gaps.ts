import type { Gap } from '../../../shared/history-views.ts';
import type { Connection } from '../store/database.ts';
import { AT } from '../store/schema.ts';
import { sealOf } from '../store/seals.ts';
import { extent, parseDetail } from './records.ts';

/** The periods in which no console on this data folder had a link to the mesh. */
export function gaps(connection: Connection, range: { from?: number; to?: number }): Gap[] {
  const now = Date.now();
  // Nothing is said of the time that has been archived, but a console may have been open since then.
  const { archives, consoles: carried } = sealOf(connection);
  const from = Math.max(range.from ?? extent(connection).firstAt ?? now, archives.at(-1)?.to ?? 0);
  const to = Math.min(range.to ?? now, now);
  const consoles = new Map<unknown, 'link-down' | 'listening'>();
  let pauses: { consoleId: unknown; until: number }[] = [];
  const found: Gap[] = [];
  let cursor = from;

  function advance(until: number): void {
    const end = Math.min(until, to);
    while (cursor < end) {
      pauses = pauses.filter((pause) => pause.until > cursor);
      const next = Math.min(end, ...pauses.map((pause) => pause.until));
      const awake = [...consoles].filter(([id]) => !pauses.some(({ consoleId }) => consoleId === id));
      if (!awake.some(([, state]) => state === 'listening')) {
        const cause = awake.length > 0 ? 'link-down' : consoles.size > 0 ? 'suspended' : 'not-running';
        const last = found.at(-1);
        if (last?.to === cursor && last.cause === cause) last.to = next;
        else found.push({ from: cursor, to: next, cause });
      }
      cursor = next;
    }
  }

  const events = connection.all<{ at: number; kind: string; detail: string | null }>(
    `SELECT ${AT} AS at, kind, detail FROM records INDEXED BY by_kind
    WHERE kind IN ('console.started', 'console.closed', 'console.died', 'console.paused', 'link.up', 'link.down')
    ORDER BY position`,
  );
  for (const event of [...carried, ...events]) {
    advance(event.at);
    const { consoleId, role, until } = parseDetail(event.detail);
    if (event.kind === 'console.started' && role === 'console') consoles.set(consoleId, 'link-down');
    if (!consoles.has(consoleId)) continue;
    if (event.kind === 'link.up') consoles.set(consoleId, 'listening');
    if (event.kind === 'link.down') consoles.set(consoleId, 'link-down');
    if (event.kind === 'console.closed' || event.kind === 'console.died') consoles.delete(consoleId);
    if (event.kind === 'console.paused') pauses.push({ consoleId, until: Number(until) });
  }
  advance(to);
  return found;
}
