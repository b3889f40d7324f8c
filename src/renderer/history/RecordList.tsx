import { EarOff } from 'lucide-react';
import { Fragment, memo, useState, type KeyboardEvent, type ReactNode } from 'react';
import type { Gap } from '../../shared/history-views.ts';
import type { HistoryRecord } from '../../shared/history.ts';
import { formatExactTime } from '../ui/format.ts';
import { Table } from '../ui/layout.tsx';
import { indexAfterKey } from '../ui/list-keys.ts';
import { Status } from '../ui/Status.tsx';
import { Line } from '../ui/Text.tsx';
import { historyPane } from './browsing.ts';
import { describeGaps, SEVERITY } from './looks.ts';

const COLUMNS = ['Time', 'Severity', 'Kind', 'Peer', 'By', 'What happened'];

interface LineProps {
  record: HistoryRecord;
  /** The one row that the Tab key visits; the arrow keys reach the others. */
  active: boolean;
  open: boolean;
  onFocus: (seq: number) => void;
}

const RecordLine = memo(function RecordLine({ record, active, open, onFocus }: LineProps): ReactNode {
  const { seq, at, severity, kind, peer, actor, summary } = record;
  return (
    <tr data-selected={open} onFocus={() => onFocus(seq)} onClick={() => historyPane.set(seq)}>
      <td>
        <button type="button" className="muted" tabIndex={active ? 0 : -1} aria-expanded={open}>
          {formatExactTime(at)}
        </button>
      </td>
      <td>
        <Status look={SEVERITY[severity]} />
      </td>
      {[kind, peer, actor, summary].map((text, column) => (
        <td key={column}>
          <Line>{text ?? ''}</Line>
        </td>
      ))}
    </tr>
  );
});

function GapLine({ gaps }: { gaps: Gap[] }): ReactNode {
  if (gaps.length === 0) return null;
  return (
    <tr className="gap-line">
      <td colSpan={COLUMNS.length}>
        <Status look={{ icon: EarOff, word: describeGaps(gaps), tone: 'normal' }} />
      </td>
    </tr>
  );
}

interface Props {
  records: HistoryRecord[];
  gaps: Gap[];
  openSeq: number | null;
}

export function RecordList({ records, gaps, openSeq }: Props): ReactNode {
  const [focused, setFocused] = useState(0);
  const activeIndex = Math.max(
    0,
    records.findIndex(({ seq }) => seq === focused),
  );

  function moveFocus(event: KeyboardEvent): void {
    if (event.key === 'Escape') historyPane.set(null);
    const index = indexAfterKey(event, activeIndex, records.length);
    if (index === null) return;
    event.currentTarget.querySelectorAll('button')[index]?.focus();
    if (openSeq !== null) historyPane.set(records[index]?.seq ?? null);
  }

  return (
    <div className="records" onKeyDown={moveFocus}>
      <Table title="Records" columns={COLUMNS}>
        {records.map((record, index) => {
          const newerAt = records[index - 1]?.at ?? record.at;
          return (
            <Fragment key={record.seq}>
              <GapLine gaps={gaps.filter(({ to }) => to > record.at && to <= newerAt)} />
              <RecordLine
                record={record}
                active={index === activeIndex}
                open={record.seq === openSeq}
                onFocus={setFocused}
              />
            </Fragment>
          );
        })}
      </Table>
    </div>
  );
}
