/// <reference lib="es2024.string" />
import { END_OF_TIME, type HistoryRecord } from '../../shared/history.ts';
import { messageOf } from '../../shared/refusal.ts';
import type { NewRecord } from './recorder.ts';

const MAX_NAME = 300;
const MAX_SUMMARY = 2000;
export const MAX_EVIDENCE_BYTES = 1024 * 1024;

/** A record on its way to the chain: bounded, and safe from later changes to the objects it was made from. */
export interface Entry extends Omit<HistoryRecord, 'seq'> {
  /** JSON text. */
  detail: string | null;
  /** Hexadecimal. */
  raw: string | null;
  wireId: string | null;
  claimedAt: number | null;
  /** Names a record that may be offered more than once, such as an imported row, so that it is written once. */
  origin: string | null;
}

export function isTime(value: number | undefined): value is number {
  return value !== undefined && value >= 0 && value < END_OF_TIME;
}

// SQLite would store half a surrogate pair as other text than was signed.
const cut = (text: string, length: number): string => text.slice(0, length).toWellFormed();
const nameOrNull = (text: string | undefined): string | null => (text === undefined ? null : cut(text, MAX_NAME));

export function toEntry(record: NewRecord, origin: string | null = null): Entry {
  const { raw } = record;
  const detail =
    raw && raw.length > MAX_EVIDENCE_BYTES ? { ...record.detail, rawCutFromBytes: raw.length } : record.detail;
  return {
    at: Math.floor(isTime(record.at) ? record.at : Date.now()),
    kind: cut(record.kind, MAX_NAME),
    severity: record.severity,
    peer: nameOrNull(record.peer),
    actor: nameOrNull(record.actor),
    incident: nameOrNull(record.incident),
    summary: cut(record.summary, MAX_SUMMARY),
    detail: detail === undefined ? null : detailText(detail),
    raw: raw ? Buffer.from(raw.buffer, raw.byteOffset, raw.length).toString('hex', 0, MAX_EVIDENCE_BYTES) : null,
    wireId: nameOrNull(record.wireId),
    claimedAt: isTime(record.claimedAt) ? Math.round(record.claimedAt) : null,
    origin,
  };
}

function detailText(detail: Record<string, unknown>): string {
  try {
    const text = JSON.stringify(detail);
    return text.length > MAX_EVIDENCE_BYTES ? JSON.stringify({ cutDetail: text.slice(0, 4096) }) : text;
  } catch (error) {
    // The rest of the record is still worth having, and it shows the fault.
    return JSON.stringify({ unrecordableDetail: messageOf(error) });
  }
}
