import type { Attachment, RecordDetail } from '../../../shared/history-views.ts';
import type { HistoryFilter } from '../../../shared/history.ts';

export interface ExportedRecord extends RecordDetail {
  /** Says in words that its incident was a drill; null if it was not. */
  drill: string | null;
}

/** For the formats that people read line by line. */
export const labelled = ({ drill, summary }: ExportedRecord): string => (drill ? `[${drill}] ${summary}` : summary);

/** What every format is made from. */
export interface ExportSource {
  filter: HistoryFilter;
  actor: string;
  /** For the file's name. */
  subject: 'history' | 'incident' | 'drill' | 'near-miss';
  total: number;
  /** Oldest first, in pages. Can be read once. */
  pages: Iterable<ExportedRecord[]>;
  /** The file behind a record; null if it has none, or if that is lost, which the export's report then says. */
  attachmentOf: (record: RecordDetail) => Promise<(Attachment & { content: Buffer }) | null>;
}
