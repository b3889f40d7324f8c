import { ChevronLeft, ChevronRight, Download, FileUp, History, Radio, ShieldCheck } from 'lucide-react';
import { useCallback, useState, type DragEvent, type ReactNode } from 'react';
import type { HistoryFilter } from '../../shared/history.ts';
import { bridge } from '../bridge.ts';
import { useQuery } from '../state/actions.ts';
import { useView } from '../state/hooks.ts';
import { useSignal } from '../state/signal.ts';
import { SearchBox } from '../ui/forms.tsx';
import { Empty, Scroller, Toolbar } from '../ui/layout.tsx';
import { Failure } from '../ui/Notice.tsx';
import { changeFilter, historyFilter, historyPane, isFiltered } from './browsing.ts';
import { ExportPane } from './ExportPane.tsx';
import { Filters } from './Filters.tsx';
import { chooseLogs, ImportPane } from './ImportPane.tsx';
import { RecordList } from './RecordList.tsx';
import { RecordPane } from './RecordPane.tsx';
import { TimeRange } from './TimeRange.tsx';
import { PAGE_SIZE, useRecords } from './use-records.ts';
import { VerifyPane } from './VerifyPane.tsx';

const RECOUNT_MS = 2000;
const TOOLS = [
  { tool: 'verify', name: 'Verify', Icon: ShieldCheck },
  { tool: 'import', name: 'Import', Icon: FileUp },
  { tool: 'export', name: 'Export', Icon: Download },
] as const;

function closePane(): void {
  document.querySelector<HTMLElement>('.history [aria-expanded="true"]')?.focus();
  historyPane.set(null);
}

function onDrag(event: DragEvent): void {
  if (!event.dataTransfer.types.includes('Files')) return;
  event.preventDefault();
  if (event.type === 'drop') chooseLogs(event.dataTransfer.files);
}

function Timeline({ filter, openSeq }: { filter: HistoryFilter; openSeq: number | null }): ReactNode {
  const [paging, setPaging] = useState<{ filter: HistoryFilter; ends: number[] }>({ filter, ends: [] });
  const [tailing, setTailing] = useState(true);
  const [pointing, setPointing] = useState(false);
  const ends = paging.filter === filter ? paging.ends : [];
  const live = tailing && ends.length === 0;
  const repeatMs = live ? RECOUNT_MS : undefined;
  const { records, error, beforeSeq } = useRecords(filter, ends.at(-1), live && !pointing);
  const gaps = useQuery(
    useCallback(() => bridge.historyGaps({ from: filter.from, to: filter.to }), [filter.from, filter.to]),
    repeatMs,
  );
  const failing = useView(({ summary }) => (summary?.history.state === 'failing' ? summary.history.detail : null));
  const lastOfPage = records?.[PAGE_SIZE - 1]?.seq;

  return (
    <>
      <div className="row filters">
        <Filters filter={filter} />
        <div className="row push">
          <span className="sub held">{live && pointing && 'Held under the pointer'}</span>
          <button
            type="button"
            className="button small"
            aria-pressed={live}
            onClick={() => {
              setTailing(!live);
              setPaging({ filter, ends: [] });
            }}
          >
            <Radio />
            Live tail
          </button>
          <button
            type="button"
            className="button small"
            disabled={ends.length === 0}
            onClick={() => setPaging({ filter, ends: ends.slice(0, -1) })}
          >
            <ChevronLeft />
            Newer
          </button>
          <button
            type="button"
            className="button small"
            disabled={lastOfPage === undefined || lastOfPage === ends.at(-1)}
            onClick={() => setPaging({ filter, ends: [...ends, lastOfPage ?? 0] })}
          >
            Older
            <ChevronRight />
          </button>
        </div>
      </div>
      <TimeRange filter={filter} gaps={gaps.value ?? []} repeatMs={repeatMs} />
      <Failure error={failing ?? error ?? gaps.error} />
      <Scroller key={beforeSeq} title="History" className="sheet">
        {records?.length === 0 && (
          <Empty icon={History} title={isFiltered(filter) ? 'No record matches' : 'No records'} />
        )}
        <div onPointerMove={() => setPointing(true)} onPointerLeave={() => setPointing(false)}>
          {records && records.length > 0 && <RecordList records={records} gaps={gaps.value ?? []} openSeq={openSeq} />}
        </div>
      </Scroller>
    </>
  );
}

export function HistoryScreen(): ReactNode {
  const filter = useSignal(historyFilter);
  const pane = useSignal(historyPane);
  const openSeq = typeof pane === 'number' ? pane : null;
  return (
    <div className="with-pane" onDragOver={onDrag} onDrop={onDrag}>
      <div className="screen history">
        <Toolbar title="History">
          <SearchBox label="Search the history" value={filter.text} onChange={(text) => changeFilter({ text })} />
          <span className="push" />
          {TOOLS.map(({ tool, name, Icon }) => (
            <button
              key={tool}
              type="button"
              className="button"
              aria-expanded={pane === tool}
              onClick={() => historyPane.set(pane === tool ? null : tool)}
            >
              <Icon />
              {name}
            </button>
          ))}
        </Toolbar>
        <Timeline filter={filter} openSeq={openSeq} />
      </div>
      {openSeq !== null && <RecordPane seq={openSeq} onClose={closePane} />}
      {pane === 'verify' && <VerifyPane onClose={closePane} />}
      {pane === 'import' && <ImportPane onClose={closePane} />}
      {pane === 'export' && <ExportPane filter={filter} onClose={closePane} />}
    </div>
  );
}
