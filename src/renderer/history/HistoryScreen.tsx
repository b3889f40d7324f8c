import { Circle, History } from 'lucide-react';
import { useCallback, useState, type ReactNode } from 'react';
import type { HistoryRecord, Severity } from '../../shared/history.ts';
import { bridge } from '../bridge.ts';
import { useQuery } from '../state/actions.ts';
import { useView } from '../state/hooks.ts';
import { formatExactTime } from '../ui/format.ts';
import { SearchBox } from '../ui/forms.tsx';
import { Empty, Scroller, Table, Toolbar } from '../ui/layout.tsx';
import { danger, warning } from '../ui/looks.ts';
import { Failure } from '../ui/Notice.tsx';
import { Status, type Look } from '../ui/Status.tsx';
import { Text } from '../ui/Text.tsx';

const PAGE_SIZE = 200;
const TAIL_MS = 1000;
const SEVERITY: Record<Severity, Look> = {
  info: { icon: Circle, word: 'Info', tone: 'quiet' },
  warning: warning('Warning'),
  critical: danger('Critical'),
};

function RecordLine({ record }: { record: HistoryRecord }): ReactNode {
  return (
    <tr>
      <td className="whole muted">{formatExactTime(record.at)}</td>
      <td>
        <Status look={SEVERITY[record.severity]} />
      </td>
      {[record.kind, record.peer, record.actor].map((text, column) => (
        <td key={column} className="whole">
          <Text>{text ?? ''}</Text>
        </td>
      ))}
      <td>
        <Text>{record.summary}</Text>
      </td>
    </tr>
  );
}

export function HistoryScreen(): ReactNode {
  const [{ text, beforeSeq }, setSearch] = useState<{ text: string; beforeSeq?: number }>({ text: '' });
  const failing = useView(({ summary }) => (summary?.history.state === 'failing' ? summary.history.detail : null));
  const tailing = beforeSeq === undefined;
  const { value: records, error } = useQuery(
    useCallback(() => bridge.searchHistory({ text, beforeSeq, limit: PAGE_SIZE }), [text, beforeSeq]),
    tailing ? TAIL_MS : undefined,
  );
  const showFrom = (seq?: number) => (): void => {
    setSearch({ text, beforeSeq: seq });
  };

  return (
    <div className="screen">
      <Toolbar title="History">
        <SearchBox
          label="Search the history"
          value={text}
          onChange={(next) => {
            setSearch({ text: next });
          }}
        />
        <span className="muted line">{tailing ? 'Newest first, as it is recorded' : 'Older records'}</span>
        <button type="button" className="button push" disabled={tailing} onClick={showFrom()}>
          Newest
        </button>
        <button
          type="button"
          className="button"
          disabled={records?.length !== PAGE_SIZE}
          onClick={showFrom(records?.at(-1)?.seq)}
        >
          Older
        </button>
      </Toolbar>
      <Scroller key={beforeSeq} title="History" className="sheet">
        <Failure error={failing ?? error} />
        {records?.length === 0 && <Empty icon={History} title={text ? 'No record matches' : 'No records'} />}
        {records && records.length > 0 && (
          <Table title="Records" columns={['Time', 'Severity', 'Kind', 'Peer', 'By', 'What happened']}>
            {records.map((record) => (
              <RecordLine key={record.seq} record={record} />
            ))}
          </Table>
        )}
      </Scroller>
    </div>
  );
}
