import { useEffect, useRef, type ReactNode } from 'react';
import uPlot from 'uplot';
import type { Trend } from '../../shared/fleet.ts';
import { formatNumber, formatTime } from './format.ts';
import { Line } from './Text.tsx';

/** Mid-tones that read on light and dark, and that are none of the alarm colours. */
const COLOURS = ['#718096', '#2f9c95', '#8f7fd1', '#7f9c4a', '#a9799f', '#4f9bb8'];
const DASHES = [[], [6, 3], [2, 3]];
const GRID = { stroke: 'rgb(128 136 148 / 0.2)', width: 1 };
/** Below this a chart is a strip with no time axis. */
const TALL_PX = 100;

function strokeOf(index: number): { stroke: string | undefined; dash: number[] | undefined } {
  return { stroke: COLOURS[index % COLOURS.length], dash: DASHES[index % DASHES.length] };
}

function createPlot(element: HTMLElement, seriesCount: number, height: number): uPlot {
  const axis = {
    stroke: () => getComputedStyle(element).color,
    font: '11px "Inter Variable"',
    grid: GRID,
    ticks: { show: false },
  };
  return new uPlot(
    {
      width: element.clientWidth,
      height,
      ms: 1,
      padding: [6, 8, height < TALL_PX ? 6 : 0, 0],
      legend: { show: false },
      cursor: { show: false },
      axes: [
        { ...axis, show: height >= TALL_PX, size: 22, space: 90, values: (_, times) => times.map(formatTime) },
        { ...axis, size: 44, space: 22 },
      ],
      series: [
        {},
        ...Array.from({ length: seriesCount }, (_, index) => ({
          ...strokeOf(index),
          width: 1.5,
          points: { show: false },
        })),
      ],
    },
    undefined,
    element,
  );
}

/** Lines over time. The legend gives each latest value, which is also what a screen reader gets. */
export function TrendChart({ trend, height }: { trend: Trend; height: number }): ReactNode {
  const container = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const seriesCount = trend.series.length;

  useEffect(() => {
    const element = container.current;
    if (!element) return;
    const created = createPlot(element, seriesCount, height);
    const observer = new ResizeObserver(() => {
      created.setSize({ width: element.clientWidth, height });
    });
    observer.observe(element);
    plot.current = created;
    return () => {
      observer.disconnect();
      created.destroy();
    };
  }, [seriesCount, height]);

  useEffect(() => {
    plot.current?.setData([trend.times, ...trend.series.map((series) => series.values)]);
  }, [trend, height]);

  return (
    <figure className="trend">
      <figcaption>
        {trend.series.map(({ name, values }, index) => {
          const { stroke, dash } = strokeOf(index);
          const latest = values.at(-1) ?? null;
          return (
            <span key={index}>
              <svg width="16" height="4" aria-hidden>
                <line x2="16" y1="2" y2="2" stroke={stroke} strokeWidth="2" strokeDasharray={dash?.join(' ')} />
              </svg>
              <Line>{name}</Line>
              <b>{latest === null ? 'no reading' : formatNumber(latest)}</b>
            </span>
          );
        })}
      </figcaption>
      <div ref={container} style={{ height }} aria-hidden />
    </figure>
  );
}
