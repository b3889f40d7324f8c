/** What the chain says of its own past: which records have gone to archives, and when it was restored from a backup. */
import { z } from 'zod';
import { publicKeySchema } from '../../../mesh/witness/checkpoint.ts';
import type { Archive } from '../../../shared/history-jobs.ts';
import { jsonOrUndefined } from '../../../shared/json.ts';
import type { Connection } from './database.ts';
import { AT } from './schema.ts';

const count = z.number().int().min(0);
const digest = z.string().regex(/^[0-9a-f]{64}$/);

const archiveSchema: z.ZodType<Archive> = z.object({
  name: z.string().regex(/^[\w-]+\.jsonl\.gz$/),
  folder: z.string().nullable(),
  first: count,
  last: count,
  lastMac: digest,
  from: count,
  to: count,
  bytes: count,
  sha256: digest,
});

/** The history signed with `publicKey` up to record `through`, where a backup made at `backupAt` ended. */
const restoreSchema = z.object({ publicKey: publicKeySchema.nullable(), through: count, backupAt: count });
export type Restore = z.infer<typeof restoreSchema>;

const eventSchema = z.object({ at: count, kind: z.string(), detail: z.string().nullable() });
type ConsoleEvent = z.infer<typeof eventSchema>;

/** Each seal repeats all before it, and what later reading needs of the records that have gone. */
const sealSchema = z.object({
  archives: z.array(archiveSchema),
  restores: z.array(restoreSchema),
  /** How the consoles that were open at the end of the last archive stood. */
  consoles: z.array(eventSchema),
  notes: z.array(z.string()),
});
export type Seal = z.infer<typeof sealSchema>;

/** A record with an origin came through the spool or an import, where anyone could have written it. */
const OWN_DETAIL = 'SELECT detail FROM records INDEXED BY by_kind WHERE kind = ? AND origin IS NULL';

/** To be believed only as far as the chain that holds it verifies. */
export function sealOf(connection: Connection): Seal {
  const row = connection.first<{ detail: string }>(`${OWN_DETAIL} ORDER BY seq DESC`, 'history.archived');
  const { data } = sealSchema.safeParse(jsonOrUndefined(row?.detail ?? ''));
  return data ?? { archives: [], restores: [], consoles: [], notes: [] };
}

export function archivedThrough(connection: Connection): number {
  return sealOf(connection).archives.at(-1)?.last ?? 0;
}

export function firstLiveSeq(connection: Connection): number {
  return connection.number('SELECT min(seq) FROM records') ?? 1;
}

/** Oldest first. */
export function restoresOf(connection: Connection): Restore[] {
  const live = connection
    .all<{ detail: string }>(`${OWN_DETAIL} AND seq > ? ORDER BY seq`, 'history.restored', archivedThrough(connection))
    .flatMap(({ detail }) => restoreSchema.safeParse(jsonOrUndefined(detail)).data ?? []);
  return [...sealOf(connection).restores, ...live];
}

/** For each console that had not ended by record `through`: its start, then the last word on its link. */
export function openConsoles(connection: Connection, through: number): Map<string, ConsoleEvent[]> {
  const events = connection.all<ConsoleEvent>(
    `SELECT ${AT} AS at, kind, detail FROM records INDEXED BY by_kind WHERE seq <= ?
    AND kind IN ('console.started', 'console.closed', 'console.died', 'link.up', 'link.down') ORDER BY position`,
    through,
  );
  const subject = z.object({ consoleId: z.string(), role: z.string().optional() });
  const open = new Map<string, ConsoleEvent[]>();
  for (const event of [...sealOf(connection).consoles, ...events]) {
    const { consoleId = '', role } = subject.safeParse(jsonOrUndefined(event.detail ?? '')).data ?? {};
    if (event.kind.startsWith('link.')) open.get(consoleId)?.splice(1, 1, event);
    else if (event.kind !== 'console.started') open.delete(consoleId);
    else if (role === 'console') open.set(consoleId, [event]);
  }
  return open;
}
