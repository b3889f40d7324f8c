import { useState, type KeyboardEvent, type PointerEvent, type ReactNode } from 'react';
import type { Gap, Histogram } from '../../shared/history-views.ts';
import { SEVERITIES } from '../../shared/history.ts';
import { countOf } from '../../shared/plain-text.ts';
import { formatNumber, formatTime } from '../ui/format.ts';
import { indexAfterKey } from '../ui/list-keys.ts';
import { Gaps, placeOn, type Span } from './Gaps.tsx';
import { formatSpan } from './looks.ts';

const KEY_STEPS = { ArrowRight: 1, ArrowLeft: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity };
type Bucket = Histogram['buckets'][number];

const totalOf = ({ info, warning, critical }: Bucket): number => info + warning + critical;

function describe(buckets: Bucket[]): string {
  const sum = (count: (bucket: Bucket) => number): number => buckets.reduce((all, bucket) => all + count(bucket), 0);
  const grave = (['critical', 'warning'] as const).flatMap((severity) => {
    const count = sum((bucket) => bucket[severity]);
    return count > 0 ? `${formatNumber(count)} ${severity}` : [];
  });
  const least = buckets.some(({ atLeast }) => atLeast) ? 'at least ' : '';
  return [`${least}${countOf(sum(totalOf), 'record')}`, ...grave].join(', ');
}

interface Props {
  histogram: Histogram;
  gaps: Gap[];
  onZoom: (range: Span) => void;
  onZoomOut: () => void;
}

export function HistogramChart({ histogram: { from, bucketMs, buckets }, gaps, onZoom, onZoomOut }: Props): ReactNode {
  // Held as times, because the buckets change as records arrive.
  const [choice, setChoice] = useState<{ anchor: number; cursor: number } | null>(null);
  const axis = { from, to: from + buckets.length * bucketMs };
  const clamp = (index: number): number => Math.min(buckets.length - 1, Math.max(0, Math.floor(index)));
  const [anchor = 0, cursor = 0] = [choice?.anchor, choice?.cursor].map((time = Infinity) =>
    clamp((time - from) / bucketMs),
  );
  const [first, end] = choice ? [Math.min(anchor, cursor), Math.max(anchor, cursor) + 1] : [0, buckets.length];
  const range = { from: from + first * bucketMs, to: from + end * bucketMs };
  const reading = `${formatTime(range.from)} to ${formatTime(range.to)}: ${describe(buckets.slice(first, end))}`;
  const tallest = Math.max(1, ...buckets.map(totalOf));

  function choose(index: number, extend: boolean): void {
    const time = from + index * bucketMs;
    setChoice({ anchor: extend && choice ? choice.anchor : time, cursor: time });
  }

  function point(event: PointerEvent): void {
    const { left, width } = event.currentTarget.getBoundingClientRect();
    const dragging = event.type === 'pointermove' && event.currentTarget.hasPointerCapture(event.pointerId);
    choose(clamp(((event.clientX - left) / width) * buckets.length), dragging);
  }

  function zoom(): void {
    if (choice) onZoom(range);
    setChoice(null);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const index = indexAfterKey(event, cursor, buckets.length, KEY_STEPS);
    if (index !== null) choose(index, event.shiftKey);
    if (event.key === 'Enter') zoom();
    if (event.key === 'Backspace') onZoomOut();
  }

  return (
    <>
      <div className="row spread sub histogram-caption">
        <span className="line">{reading}</span>
        <span className="line">
          <span className="key gap" /> Not listening · {formatSpan(bucketMs)} a bar · Drag, or use the arrows and Enter,
          to zoom
        </span>
      </div>
      <div
        className="histogram"
        role="slider"
        tabIndex={0}
        aria-label="Records over time"
        aria-description="Arrows move, Shift and arrows widen, Enter zooms in and Backspace zooms out."
        aria-valuemin={0}
        aria-valuemax={buckets.length - 1}
        aria-valuenow={cursor}
        aria-valuetext={reading}
        onKeyDown={onKeyDown}
        onBlur={() => setChoice(null)}
        onPointerLeave={() => setChoice(null)}
        onPointerMove={point}
        onPointerDown={(event) => {
          if (event.button !== 0) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          point(event);
        }}
        onPointerUp={(event) => event.button === 0 && zoom()}
      >
        <Gaps axis={axis} gaps={gaps} />
        {choice && <span className="chosen" style={placeOn(axis, range)} />}
        {buckets.map((bucket, index) => (
          <span key={index} className="bar" data-capped={bucket.atLeast}>
            {SEVERITIES.map(
              (severity) =>
                bucket[severity] > 0 && (
                  <i key={severity} className={severity} style={{ height: `${(92 * bucket[severity]) / tallest}%` }} />
                ),
            )}
          </span>
        ))}
      </div>
    </>
  );
}
