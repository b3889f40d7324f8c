/**
 * Moves the oldest records to an archive. The order is what makes a kill harmless: the file is written and read back,
 * then sealed by a record in the chain, and only then are the records that it holds removed.
 */
import { createWriteStream } from 'node:fs';
import { mkdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { isoTime } from '../../../shared/history-filter.ts';
import type { Archive, ArchiveReport } from '../../../shared/history-jobs.ts';
import { Refusal } from '../../../shared/refusal.ts';
import { loadAttachment, lostAttachment } from '../attachments.ts';
import { renameDurably, sha256Of } from '../durable.ts';
import { toEntry } from '../entry.ts';
import type { JobContext } from '../job-context.ts';
import { attachments } from '../read/incidents.ts';
import { Chain, CHAIN_START, headOf, MAC_LENGTH, signedRows } from '../store/chain.ts';
import { openForWriting, type Connection } from '../store/database.ts';
import { AT } from '../store/schema.ts';
import { archivedThrough, openConsoles, restoresOf, sealOf, type Seal } from '../store/seals.ts';
import { withUpkeepLock } from '../upkeep-lock.ts';
import { checkIndexes } from '../verify/indexes.ts';
import { Links } from '../verify/links.ts';
import { examine, type Findings } from '../verify/verify.ts';
import { attachmentLine, pagesOf, recordLine } from './file.ts';
import { bytesInUse, removeArchived } from './remove.ts';

/** The seal lists them all, and has to fit in one record. */
const MAX_SEAL_LENGTH = 900_000;
const LOCK_PATIENCE_MS = 60_000;
/** An imported record has the time of a robot's clock, which says nothing of when it was written. */
const NOT_IMPORTED = "coalesce(origin, '') NOT GLOB 'row:*'";

export interface ArchiveRequest {
  /** Records older than this go. */
  before: number;
  /** Null keeps the archive in the data folder. */
  folder: string | null;
  actor: string;
}

export function archiveHistory(context: JobContext, request: ArchiveRequest): Promise<ArchiveReport> {
  return withUpkeepLock(context, async () => {
    const startedAt = Date.now();
    const bytesBefore = await bytesInUse(context.paths);
    const seal = await examine(context, [], (findings, connection) => {
      requireSound(findings, connection, context);
      return writeArchive(connection, context, request);
    });
    const archive = seal?.archives.at(-1) ?? null;
    const connection = openForWriting(context.paths.database);
    try {
      connection.database.pragma(`busy_timeout = ${LOCK_PATIENCE_MS}`);
      if (seal && archive) {
        const summary = `Sealed records ${archive.first} to ${archive.last}, up to ${isoTime(archive.to)}, in ${archive.name}`;
        const { actor } = request;
        const entry = toEntry({ kind: 'history.archived', severity: 'warning', summary, actor, detail: seal });
        await new Chain(connection, context.secrets).append(() => [entry]);
      }
      // With nothing new to seal, this still finishes what a killed run left.
      await removeArchived(connection, context, startedAt);
    } finally {
      connection.database.close();
    }
    return { archive, bytesBefore, bytesAfter: await bytesInUse(context.paths) };
  });
}

/** Archiving must not bury evidence of tampering. An earlier archive on a drive that is away is no such evidence. */
function requireSound({ problems }: Findings, connection: Connection, context: JobContext): void {
  const fault = problems.find(({ missingArchive }) => !missingArchive) ?? checkIndexes(connection, context)[0];
  if (fault) throw new Refusal(`Nothing was archived, because the history does not verify. ${fault.message}`);
}

/** The chain can be cut in one place only, and never between the records of one stop. */
function lastToArchive(connection: Connection, before: number): number {
  const firstRecent = connection.number(`SELECT min(+seq) FROM records WHERE ${AT} >= ? AND ${NOT_IMPORTED}`, before);
  let kept = firstRecent ?? (headOf(connection)?.seq ?? 0) + 1;
  const stops = connection.all<{ first: number; last: number }>(
    `SELECT min(seq) AS first,
      max(iif(kind GLOB 'stop.*' OR kind GLOB 'resume.*' OR kind = 'incident.attachment', seq, 0)) AS last
    FROM records WHERE incident IS NOT NULL GROUP BY incident ORDER BY 1 DESC`,
  );
  for (const { first, last } of stops) if (first < kept && last >= kept) kept = first;
  return kept - 1;
}

/** Returns the seal for it, or null if nothing is old enough. */
async function writeArchive(
  connection: Connection,
  context: JobContext,
  { before, folder }: ArchiveRequest,
): Promise<Seal | null> {
  const { paths, step } = context;
  const earlier = sealOf(connection);
  const [first, last] = [archivedThrough(connection) + 1, lastToArchive(connection, before)];
  if (last < first) return null;
  const lastMac = signedRows(connection, last - 1, last)[0]?.slice(0, MAC_LENGTH) ?? '';
  const name = `allstop-archive-${first}-${last}-${lastMac.slice(0, 8)}.jsonl.gz`;
  if (folder === null) await mkdir(paths.archives, { recursive: true, mode: 0o700 });
  const path = join(folder ?? paths.archives, name);
  const draft = `${path}.part`;

  async function* lines(): AsyncGenerator<string> {
    for (let done = first - 1; done < last;) {
      step('Writing the archive', done - first + 1, last - first + 1);
      const rows = signedRows(connection, done, last);
      for (const row of rows) yield recordLine(row);
      done += rows.length;
    }
    for (const attachment of attachments(connection, {}).filter(({ seq }) => seq >= first && seq <= last)) {
      const content = await loadAttachment(paths.attachments, attachment);
      if (!content) throw new Refusal(lostAttachment(attachment));
      yield attachmentLine(attachment.sha256, content);
    }
  }

  try {
    await pipeline(lines, joined, createGzip(), createWriteStream(draft, { mode: 0o600, flush: true }));
    const previous = earlier.archives.at(-1);
    const links = new Links(context.secrets, previous ? { seq: previous.last, mac: previous.lastMac } : CHAIN_START);
    for await (const { rows } of pagesOf(draft)) {
      step('Reading the archive back', links.previous.seq - first + 1, last - first + 1);
      await links.take(rows);
    }
    if (links.problems.length > 0 || links.previous.mac !== lastMac) {
      throw new Refusal(`${draft} did not read back as it was written. Nothing was archived.`);
    }
    const { from = null, to = null } =
      connection.first<{ from: number | null; to: number | null }>(
        `SELECT min(${AT}) AS "from", max(${AT}) AS "to" FROM records WHERE seq BETWEEN ? AND ? AND ${NOT_IMPORTED}`,
        first,
        last,
      ) ?? {};
    const times = { from: from ?? previous?.to ?? 0, to: to ?? previous?.to ?? 0 };
    const file = { bytes: (await stat(draft)).size, sha256: await sha256Of(draft) };
    const archive: Archive = { name, folder, first, last, lastMac, ...times, ...file };
    const restarts = connection.all<{ summary: string }>(
      "SELECT summary FROM records WHERE kind = 'history.restarted' AND seq BETWEEN ? AND ?",
      first,
      last,
    );
    const seal: Seal = {
      archives: [...earlier.archives, archive],
      restores: restoresOf(connection).filter(({ through }) => through < last),
      consoles: [...openConsoles(connection, last).values()].flat(),
      notes: [...earlier.notes, ...restarts.map(({ summary }) => summary)],
    };
    if (JSON.stringify(seal).length > MAX_SEAL_LENGTH) throw new Refusal('This history has too many archives.');
    await renameDurably(draft, path);
    return seal;
  } finally {
    await rm(draft, { force: true });
  }
}

/** Each piece given to gzip is a trip to another thread, which costs more than a short line does. */
async function* joined(lines: AsyncIterable<string>): AsyncGenerator<string> {
  let text = '';
  for await (const line of lines) {
    text += line;
    if (text.length < 1 << 18) continue;
    yield text;
    text = '';
  }
  yield text;
}
