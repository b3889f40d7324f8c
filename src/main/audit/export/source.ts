import type { Attachment, RecordDetail } from '../../../shared/history-views.ts';
import type { HistoryFilter } from '../../../shared/history.ts';

/** What every format is made from. */
export interface ExportSource {
  filter: HistoryFilter;
  actor: string;
  total: number;
  /** Oldest first, in pages. Can be read once. */
  pages: Iterable<RecordDetail[]>;
  /** The file behind a record; null if it has none, or if that is lost, which the export's report then says. */
  attachmentOf: (record: RecordDetail) => Promise<(Attachment & { content: Buffer }) | null>;
}
