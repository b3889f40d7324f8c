import { z } from 'zod';
import type { Chunk, HistoryJob, HistoryKeys } from './history-jobs.ts';
import type { Gap, Histogram, HistoryFacets, Incident, IncidentDetail, RecordDetail } from './history-views.ts';
import { SEVERITIES, type HistoryRecord, type Severity } from './history-record.ts';

export { SEVERITIES, type HistoryRecord, type Severity };

/** Times are Unix milliseconds below this, which is in the year 2248. */
export const END_OF_TIME = 2 ** 43 - 1;

export interface HistoryStatus {
  state: 'opening' | 'writing' | 'failing';
  /** Why it is failing; else empty. */
  detail: string;
  /** Records waiting in memory to be written. */
  pending: number;
  /** The newest record's number, so that a screen knows when to fetch more. */
  lastSeq: number;
}

const name = z.string().min(1).max(300);
const time = z.number().min(0).max(END_OF_TIME).transform(Math.floor);
const seq = z.number().int().positive();

/** A record must meet every field that is given, and any one value of a list. */
export const historyFilterSchema = z.strictObject({
  text: z.string().max(500).default(''),
  /** Inclusive. */
  from: time.optional(),
  /** Exclusive. */
  to: time.optional(),
  peer: name.optional(),
  actor: name.optional(),
  incident: name.optional(),
  /** Each is a kind (`stop.reply`) or a family (`stop`). */
  kinds: z.array(name).max(100).optional(),
  severities: z.array(z.enum(SEVERITIES)).max(SEVERITIES.length).optional(),
});
export type HistoryFilter = z.output<typeof historyFilterSchema>;

export const EXPORT_FORMATS = ['jsonl', 'csv', 'mcap', 'html', 'bundle'] as const;
export type ExportFormat = (typeof EXPORT_FORMATS)[number];

/** Files cross between screen and console in pieces of at most this many bytes. */
export const CHUNK_BYTES = 192 * 1024;

const nothing = z.undefined();
const offset = z.number().int().min(0);
const remark = z.string().trim().min(1, 'Write something first.').max(2000);

export const historyActions = {
  searchHistory: historyFilterSchema.extend({
    /** The last record of the previous page. */
    beforeSeq: seq.optional(),
    /** For a live tail: only what was written after this record. */
    afterSeq: z.number().int().min(0).optional(),
    limit: z.number().int().min(1).max(1000).default(100),
  }),
  historyRecord: z.strictObject({ seq }),
  historyHistogram: historyFilterSchema.extend({ buckets: z.number().int().min(1).max(400).default(120) }),
  historyFacets: nothing,
  historyGaps: historyFilterSchema.pick({ from: true, to: true }),

  listIncidents: z.strictObject({
    /** The `firstSeq` of the previous page's last incident. */
    beforeSeq: seq.optional(),
    limit: z.number().int().min(1).max(200).default(50),
  }),
  incidentDetail: z.strictObject({ incident: name }),
  addIncidentNote: z.strictObject({ incident: name, text: remark }),
  attachmentChunk: z.strictObject({ incident: name, name, offset }),

  /** `name` only labels the file in reports; it is never used as a path. */
  beginUpload: z.strictObject({ name }),
  uploadChunk: z.strictObject({ upload: name, offset, base64: z.base64().max((CHUNK_BYTES / 3) * 4) }),
  importLogs: z.strictObject({ uploads: z.array(name).min(1).max(1000) }),
  verifyHistory: nothing,
  verifyBundle: z.strictObject({ upload: name, publicKey: z.string().trim().max(100).optional() }),
  exportHistory: z.strictObject({
    format: z.enum(EXPORT_FORMATS),
    filter: historyFilterSchema.prefault({}),
    /** The number of an archive to export from, in place of the live history. */
    archive: seq.optional(),
  }),
  exportChunk: z.strictObject({ job: name, offset }),
  historyJobs: nothing,
  /** Cancels a running job. Forgets a finished one, and deletes its export. */
  endHistoryJob: z.strictObject({ job: name }),

  historyKeys: nothing,
  /** The fleet's STRANDS_MESH_AUDIT_PSK. It is not trimmed, because the robots do not trim it. */
  setFleetAuditKey: z.strictObject({ key: z.string().min(1).max(1024) }),
  rotateHistoryKey: nothing,
  /** Moves a damaged or broken history to a folder of its own and starts a new one. Confirm with the operator first. */
  setHistoryAside: z.strictObject({ reason: remark }),
};

export type HistoryArguments<Name extends keyof typeof historyActions> = z.output<(typeof historyActions)[Name]>;

export interface HistoryResults {
  /** Newest first, by the time each happened. */
  searchHistory: HistoryRecord[];
  historyRecord: RecordDetail;
  historyHistogram: Histogram;
  historyFacets: HistoryFacets;
  /** When no console on this data folder was listening, oldest first. */
  historyGaps: Gap[];
  /** Newest first. */
  listIncidents: Incident[];
  incidentDetail: IncidentDetail;
  addIncidentNote: null;
  attachmentChunk: Chunk;
  beginUpload: { upload: string };
  uploadChunk: null;
  /** These four return as soon as the job has started. Poll `historyJobs` for progress and the result. */
  importLogs: HistoryJob;
  verifyHistory: HistoryJob;
  verifyBundle: HistoryJob;
  exportHistory: HistoryJob;
  exportChunk: Chunk;
  /** Oldest first. */
  historyJobs: HistoryJob[];
  endHistoryJob: null;
  historyKeys: HistoryKeys;
  setFleetAuditKey: null;
  rotateHistoryKey: { keyId: string };
  setHistoryAside: { folder: string | null };
}
