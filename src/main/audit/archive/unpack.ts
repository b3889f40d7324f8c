/** An archive is read by loading it into a history of its own, where every search and export works as usual. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ArchiveView, ExportReport } from '../../../shared/history-jobs.ts';
import { Refusal } from '../../../shared/refusal.ts';
import { saveAttachment } from '../attachments.ts';
import { exportHistory, type ExportRequest } from '../export/export.ts';
import type { JobContext } from '../job-context.ts';
import { historyPaths } from '../paths.ts';
import { indexAfter, INSERT_RECORD, MAC_LENGTH } from '../store/chain.ts';
import { openForWriting, withSnapshot } from '../store/database.ts';
import { sealOf } from '../store/seals.ts';
import { findArchive, openArchive, pagesOf } from './file.ts';

export function listArchives({ paths }: JobContext): Promise<ArchiveView[]> {
  return withSnapshot(paths.database, (connection) =>
    sealOf(connection).archives.map((archive, index) => ({
      ...archive,
      number: index + 1,
      path: findArchive(paths, archive),
    })),
  );
}

/** Makes `dir` a data folder whose history holds that archive's records and nothing else. */
export async function unpackArchive(
  context: JobContext,
  { number, dir }: { number: number; dir: string },
): Promise<void> {
  const archive = (await listArchives(context))[number - 1];
  if (!archive) throw new Refusal(`There is no archive ${number}.`);
  const path = await openArchive(context.paths, archive);
  if (typeof path !== 'string') throw new Refusal(path.message);
  const paths = historyPaths(dir);
  const connection = openForWriting(paths.database);
  try {
    connection.database.exec('PRAGMA synchronous = OFF; BEGIN');
    const insert = connection.statement(INSERT_RECORD);
    let done = 0;
    for await (const { rows, attachments } of pagesOf(path)) {
      context.step('Reading the archive', (done += rows.length), archive.last - archive.first + 1);
      for (const row of rows) insert.run(...(JSON.parse(row.slice(MAC_LENGTH)) as unknown[]), row.slice(0, MAC_LENGTH));
      for (const content of attachments) await saveAttachment(paths.attachments, content);
    }
    indexAfter(connection, 0);
    connection.database.exec('COMMIT');
  } finally {
    connection.database.close();
  }
}

export async function inTemporaryFolder<Result>(work: (dir: string) => Promise<Result>): Promise<Result> {
  const dir = await mkdtemp(join(tmpdir(), 'allstop-archive-'));
  return work(dir).finally(() => rm(dir, { recursive: true, force: true }));
}

export function exportArchive(context: JobContext, request: ExportRequest & { number: number }): Promise<ExportReport> {
  // A report shows when nobody was listening, and a bundle a verdict. One archive alone can tell neither.
  if (request.format === 'html' || request.format === 'bundle') {
    throw new Refusal('An archive is exported as jsonl, csv or mcap.');
  }
  return inTemporaryFolder(async (dir) => {
    await unpackArchive(context, { number: request.number, dir });
    return exportHistory({ ...context, paths: historyPaths(dir) }, request);
  });
}
