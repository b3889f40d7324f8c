/** Long work on the history, and what it reports. */
import type { MergeReport } from './history-views.ts';

/** `unverifiable` means that a key or a checkpoint is missing. It must never be shown as fine. */
export type Verdict = 'intact' | 'broken' | 'unverifiable';

export interface Problem {
  verdict: Exclude<Verdict, 'intact'>;
  /** The record at fault, where one can be named. */
  seq: number | null;
  message: string;
  /** Set when the fault is only that this archive was not found. */
  missingArchive?: Pick<Archive, 'name' | 'folder'>;
}

/** A file of old records, as the chain vouches for it. */
export interface Archive {
  name: string;
  /** Where it was written; null for the data folder. */
  folder: string | null;
  first: number;
  last: number;
  lastMac: string;
  /** The times that it spans, leaving imported records aside. */
  from: number;
  to: number;
  bytes: number;
  sha256: string;
}

export interface ArchiveView extends Archive {
  /** From 1, oldest first. */
  number: number;
  /** Null if it is not found. Finding it says nothing of whether it is intact. */
  path: string | null;
}

export interface ArchiveReport {
  /** Null if no record was old enough. */
  archive: Archive | null;
  /** The size of the data folder's history, with the archives kept there. */
  bytesBefore: number;
  bytesAfter: number;
}

export const sizeText = (bytes: number): string =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

export function describeArchiving({ archive, bytesBefore, bytesAfter }: ArchiveReport): string {
  const size = `The history took ${sizeText(bytesBefore)} of the data folder and now takes ${sizeText(bytesAfter)}.`;
  return archive
    ? `Moved records ${archive.first} to ${archive.last} to ${archive.name}. ${size}`
    : 'No record is old enough to archive.';
}

/** Records after a restored backup's last, which a witness saw the earlier machine write. */
export interface LostTail {
  after: number;
  seq: number;
  at: number;
  witness: string;
}

export interface Verification {
  verdict: Verdict;
  headline: string;
  at: number;
  records: number;
  /** How many of them are in archives. */
  archived: number;
  lost: LostTail[];
  /** Records 1 to this one are proven; 0 if none is. */
  verifiedThrough: number;
  firstBadSeq: number | null;
  /** The first 100. */
  problems: Problem[];
  /** Limits of this result that the reader should know. */
  notes: string[];
  /** The latest checkpoint kept outside the database. */
  checkpoint: { seq: number; at: number } | null;
  /** The latest checkpoint that a witness holds and that the history agrees with. */
  witnessed: { seq: number; at: number; witness: string } | null;
}

export interface BundleVerification {
  verdict: Verdict;
  headline: string;
  /** The rest is null unless the signature holds. */
  contents: {
    publicKey: string;
    exportedAt: number;
    exportedBy: string;
    /** In words. */
    filter: string;
    records: number;
    attachments: number;
    /** Of the whole history, when the bundle was made. */
    source: { verdict: Verdict; headline: string };
  } | null;
}

export interface ImportProblem {
  kind: 'unreadable' | 'bad-signature' | 'unsigned' | 'gap' | 'reused-seq';
  file: string;
  line: number | null;
  message: string;
}

export interface ImportReport {
  verdict: Verdict;
  headline: string;
  rows: number;
  added: number;
  /** Rows that the history already held. */
  known: number;
  verified: number;
  /** Rows whose signature was not checked, for want of the fleet's key. */
  unchecked: number;
  counts: Record<ImportProblem['kind'], number>;
  /** The first 1,000. */
  problems: ImportProblem[];
  peers: { peer: string; firstSeq: number; lastSeq: number }[];
}

export interface ExportReport {
  /** A name to suggest when saving. */
  fileName: string;
  mediaType: string;
  bytes: number;
  records: number;
  /** Set when the history behind a bundle, or an attachment, failed verification. */
  warning: string | null;
}

export interface Progress {
  phase: string;
  done: number;
  /** Null when it is not known beforehand. */
  total: number | null;
}

export interface JobResults {
  verify: Verification;
  'verify-bundle': BundleVerification;
  import: ImportReport;
  merge: MergeReport;
  export: ExportReport;
}

export interface JobOf<Kind extends keyof JobResults> {
  id: string;
  kind: Kind;
  state: 'running' | 'done' | 'failed' | 'cancelled';
  startedAt: number;
  progress: Progress;
  /** Why it failed; else empty. */
  error: string;
  result: JobResults[Kind] | null;
}
export type HistoryJob = { [Kind in keyof JobResults]: JobOf<Kind> }[keyof JobResults];

export interface Chunk {
  base64: string;
  /** The offset to ask for next; null after the last piece. */
  next: number | null;
  bytes: number;
}

export interface HistoryKeys {
  /** Checks this history's checkpoints and bundles. */
  publicKey: string;
  /** Whether the key to robots' logs is at hand, and from where. The key itself never leaves the console. */
  fleetKey: 'environment' | 'stored' | 'missing';
}
