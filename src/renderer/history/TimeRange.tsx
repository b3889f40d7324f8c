/** The histogram, with the times at its two ends. */
import { ZoomOut } from 'lucide-react';
import { useCallback, useState, type ReactNode } from 'react';
import type { Gap } from '../../shared/history-views.ts';
import { END_OF_TIME, type HistoryFilter } from '../../shared/history.ts';
import { bridge } from '../bridge.ts';
import { useQuery } from '../state/actions.ts';
import { liveStore } from '../state/hooks.ts';
import { changeFilter } from './browsing.ts';
import { HistogramChart } from './HistogramChart.tsx';

type Range = Pick<HistoryFilter, 'from' | 'to'>;
const ALL_TIME: Range = { from: undefined, to: undefined };
const RECENT_MINUTES = { '15 min': 15, '1 h': 60, '24 h': 1440, '7 days': 10_080 };

function localText(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** Takes effect on Enter or on leaving, because half a date is another date. */
function TimeField({ label, end, time }: { label: string; end: keyof Range; time: number | undefined }): ReactNode {
  const shown = time === undefined ? '' : localText(time);
  function commit({ value }: HTMLInputElement): void {
    const typed = Date.parse(value);
    if (Object.is(typed, Date.parse(shown))) return;
    changeFilter({ [end]: Number.isNaN(typed) ? undefined : Math.min(END_OF_TIME, Math.max(0, typed)) });
  }
  return (
    <label className="pick" data-set={time !== undefined}>
      {label}
      <input
        ref={useCallback(
          (input: HTMLInputElement | null) => {
            if (input) input.value = shown;
          },
          [shown],
        )}
        type="datetime-local"
        step={1}
        onBlur={(event) => commit(event.currentTarget)}
        onKeyDown={(event) => event.key === 'Enter' && commit(event.currentTarget)}
      />
    </label>
  );
}

interface Props {
  filter: HistoryFilter;
  gaps: Gap[];
  repeatMs: number | undefined;
}

export function TimeRange({ filter, gaps, repeatMs }: Props): ReactNode {
  const { from, to } = filter;
  const [wider, setWider] = useState<Range[]>([]);
  const { value: histogram } = useQuery(
    useCallback(() => bridge.historyHistogram({ ...filter, to: filter.to ?? (liveStore.now || undefined) }), [filter]),
    repeatMs,
  );

  function show(range: Range, earlier: Range[]): void {
    setWider(earlier);
    changeFilter(range);
  }
  const zoomOut = (): void => show(wider.at(-1) ?? ALL_TIME, wider.slice(0, -1));

  return (
    <section className="time-range" aria-label="Time range">
      {histogram && (
        <HistogramChart
          histogram={histogram}
          gaps={gaps}
          onZoom={(range) => show(range, [...wider, { from, to }])}
          onZoomOut={zoomOut}
        />
      )}
      <div className="row spread time-ends">
        <TimeField label="From" end="from" time={from} />
        <div className="row">
          {Object.entries(RECENT_MINUTES).map(([name, minutes]) => (
            <button
              key={name}
              type="button"
              className="button small plain recent"
              onClick={() => show({ from: liveStore.now - minutes * 60_000, to: undefined }, [])}
            >
              Last {name}
            </button>
          ))}
          <button type="button" className="button small" disabled={(from ?? to) === undefined} onClick={zoomOut}>
            <ZoomOut />
            Zoom out
          </button>
        </div>
        <TimeField label="To" end="to" time={to} />
      </div>
    </section>
  );
}
