import { randomUUID } from 'node:crypto';
import { open, rename, rm, writeFile, type FileHandle } from 'node:fs/promises';
import type { Testimony } from '../../../mesh/witness/checkpoint.ts';
import type { ExportReport } from '../../../shared/history-jobs.ts';
import type { IncidentKind } from '../../../shared/history-views.ts';
import type { ExportFormat, HistoryFilter } from '../../../shared/history.ts';
import { INCIDENT_KIND, isDrill } from '../../../shared/incident-words.ts';
import { countOf } from '../../../shared/plain-text.ts';
import { Refusal } from '../../../shared/refusal.ts';
import { loadAttachment, lostAttachment } from '../attachments.ts';
import type { JobContext } from '../job-context.ts';
import { gaps } from '../read/gaps.ts';
import { findIncident, incidentDetail, kindOf, toAttachment } from '../read/incidents.ts';
import { DETAIL_COLUMNS, toRecordDetail, type StoredRecord } from '../read/records.ts';
import { rangeOf, select } from '../read/selection.ts';
import { withSnapshot, type Connection } from '../store/database.ts';
import { checkIndexes } from '../verify/indexes.ts';
import { conclude } from '../verify/verdict.ts';
import { examine } from '../verify/verify.ts';
import { bundle } from './bundle.ts';
import { writeMcap } from './mcap.ts';
import { htmlReport, MAX_REPORT_RECORDS } from './report.ts';
import { isoTime } from '../../../shared/history-filter.ts';
import type { ExportedRecord, ExportSource } from './source.ts';
import { csv, jsonLines } from './tables.ts';

const PAGE_RECORDS = 500;
const PAGE_BYTES = 4 * 1024 * 1024;

const FILE_TYPES: Record<ExportFormat, [extension: string, mediaType: string]> = {
  jsonl: ['jsonl', 'application/jsonl'],
  csv: ['csv', 'text/csv'],
  mcap: ['mcap', 'application/octet-stream'],
  html: ['html', 'text/html'],
  bundle: ['bundle.jsonl', 'application/jsonl'],
};

export interface ExportRequest {
  format: ExportFormat;
  filter: HistoryFilter;
  path: string;
  actor: string;
  testimonies: Testimony[];
}

/** The file appears whole or not at all. */
export async function exportHistory(context: JobContext, request: ExportRequest): Promise<ExportReport> {
  const draft = `${request.path}.${randomUUID().slice(0, 8)}.part`;
  const file = await open(draft, 'wx', 0o600);
  try {
    const warnings: string[] = [];
    const { total: records, subject } = await write(context, request, file, warnings);
    await file.sync();
    const { size: bytes } = await file.stat();
    await file.close();
    await rename(draft, request.path);
    const [extension, mediaType] = FILE_TYPES[request.format];
    const fileName = `allstop-${subject}-${isoTime(Date.now()).replace(/[-:]|\.\d+/g, '')}.${extension}`;
    return { fileName, mediaType, bytes, records, warning: warnings[0] ?? null };
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
}

async function write(
  context: JobContext,
  request: ExportRequest,
  file: FileHandle,
  warnings: string[],
): Promise<ExportSource> {
  const { format, filter } = request;
  if (format === 'bundle') {
    // A signature must not lend credit to records that were altered before it, so the bundle carries a verdict.
    return examine(context, request.testimonies, async (findings, connection) => {
      const verification = conclude(findings, checkIndexes(connection, context));
      if (verification.verdict !== 'intact') warnings.push(verification.headline);
      const source = sourceOf(connection, context, request, warnings);
      await writeFile(file, bundle(source, verification, await context.secrets.signingKey()));
      return source;
    });
  }
  return withSnapshot(context.paths.database, async (connection) => {
    const source = sourceOf(connection, context, request, warnings);
    if (format === 'mcap') await writeMcap(source, file);
    else if (format === 'html') {
      if (source.total > MAX_REPORT_RECORDS) {
        throw new Refusal(
          `A report holds at most ${countOf(MAX_REPORT_RECORDS, 'record')}, and this filter finds ${countOf(source.total, 'record')}. Narrow it, or choose another format.`,
        );
      }
      const incident = filter.incident === undefined ? null : incidentDetail(connection, { incident: filter.incident });
      await writeFile(file, htmlReport(source, incident, incident?.gaps ?? gaps(connection, filter)));
    } else await writeFile(file, format === 'csv' ? csv(source) : jsonLines(source));
    return source;
  });
}

function sourceOf(
  connection: Connection,
  context: JobContext,
  { filter, actor }: ExportRequest,
  warnings: string[],
): ExportSource {
  const { kind } = filter.incident === undefined ? {} : findIncident(connection, { incident: filter.incident });
  const kinds = new Map<string, IncidentKind>();
  const drillOf = (incident: string | null): string | null => {
    if (incident === null) return null;
    const found = kinds.get(incident) ?? kindOf(connection, incident);
    kinds.set(incident, found);
    return isDrill(found) ? INCIDENT_KIND[found] : null;
  };
  const { sql, values, position } = select(connection, filter);
  const bound = [...values, ...rangeOf(filter)];
  const total = connection.number(`SELECT count(*) ${sql}`, ...bound) ?? 0;

  function* pages(): Generator<ExportedRecord[]> {
    let page: ExportedRecord[] = [];
    let bytes = 0;
    let done = 0;
    const rows = connection.statement(`SELECT ${DETAIL_COLUMNS} ${sql} ORDER BY ${position}`).iterate(...bound);
    for (const stored of rows as Iterable<StoredRecord>) {
      bytes += (stored.detail?.length ?? 0) + (stored.raw?.length ?? 0);
      const record = { ...toRecordDetail(stored), drill: drillOf(stored.incident) };
      if (page.push(record) < PAGE_RECORDS && bytes < PAGE_BYTES) continue;
      context.step('Writing records', (done += page.length), total);
      yield page;
      page = [];
      bytes = 0;
    }
    yield page;
  }

  return {
    filter,
    actor,
    subject: kind === undefined ? 'history' : kind === 'drill' || kind === 'near-miss' ? kind : 'incident',
    total,
    pages: pages(),
    async attachmentOf({ kind, seq, detail }) {
      if (kind !== 'incident.attachment') return null;
      const attachment = toAttachment(seq, detail ?? {});
      const content = await loadAttachment(context.paths.attachments, attachment);
      if (!content) warnings.push(lostAttachment(attachment));
      return content && { ...attachment, content };
    },
  };
}
