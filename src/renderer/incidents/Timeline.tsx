import { GitMerge } from 'lucide-react';
import type { ReactNode } from 'react';
import type { IncidentDetail } from '../../shared/history-views.ts';
import type { HistoryRecord } from '../../shared/history.ts';
import { describeMerge } from '../../shared/incident-words.ts';
import { SEVERITY } from '../history/looks.ts';
import { formatExactTime } from '../ui/format.ts';
import { Card } from '../ui/layout.tsx';
import { Notice } from '../ui/Notice.tsx';
import { Some } from '../ui/Some.tsx';
import { Status } from '../ui/Status.tsx';
import { Text } from '../ui/Text.tsx';
import { formatOffset } from './looks.ts';

interface EventsProps {
  records: HistoryRecord[];
  openedAt: number;
  onOpen: (seq: number) => void;
}

export function Events({ records, openedAt, onOpen }: EventsProps): ReactNode {
  if (records.length === 0) return <p className="muted">None.</p>;
  return (
    <Some items={records} step={20}>
      {(shown) => (
        <ul className="events">
          {shown.map(({ seq, at, kind, severity, summary, actor, peer }) => (
            <li key={seq} className={kind.startsWith('merged.') ? 'merged' : undefined}>
              <button type="button" title={formatExactTime(at)} onClick={() => onOpen(seq)}>
                <span className="muted">{formatOffset(at - openedAt)}</span>
                <Status look={SEVERITY[severity]} />
                <span>
                  <Text>{summary}</Text>{' '}
                  <small>
                    <Text>{actor ?? peer ?? ''}</Text>
                  </small>
                </span>
              </button>
            </li>
          ))}
        </ul>
      )}
    </Some>
  );
}

interface Props extends Pick<EventsProps, 'onOpen'> {
  incident: IncidentDetail;
  onMerge: () => void;
}

export function Timeline({ incident: { milestones, merged, merges, openedAt }, onOpen, onMerge }: Props): ReactNode {
  const records = [...milestones, ...merged].sort((a, b) => a.at - b.at || a.seq - b.seq);
  return (
    <Card title="What happened">
      {merges.map((merge) => (
        <Notice key={merge.seq} tone={merge.doubts.length > 0 ? 'medium' : 'normal'}>
          {describeMerge(merge)}
        </Notice>
      ))}
      <Events records={records} openedAt={openedAt} onOpen={onOpen} />
      <div>
        <button type="button" className="button" onClick={onMerge}>
          <GitMerge />
          Merge another console's bundle
        </button>
      </div>
    </Card>
  );
}
