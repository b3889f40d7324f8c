import type { CSSProperties, ReactNode } from 'react';

export interface Span {
  from: number;
  to: number;
}

/** How far along the axis a time lies, from 0 to 100. */
export function percentAlong({ from, to }: Span, time: number): number {
  return Math.min(100, Math.max(0, (100 * (time - from)) / (to - from || 1)));
}

export function placeOn(axis: Span, { from, to }: Span): CSSProperties {
  const left = percentAlong(axis, from);
  return { left: `${left}%`, width: `${percentAlong(axis, to) - left}%` };
}

/** Hatches the periods of which nothing is known, so that they never pass for quiet ones. */
export function Gaps({ axis, gaps }: { axis: Span; gaps: Span[] }): ReactNode {
  const shown: Span[] = [];
  for (const { from, to } of gaps.filter((gap) => gap.to > axis.from && gap.from < axis.to)) {
    const last = shown.at(-1);
    // Those too close to tell apart are drawn as one.
    if (last && from - last.to < (axis.to - axis.from) / 1000) last.to = to;
    else shown.push({ from, to });
  }
  return shown.map((gap) => <span key={gap.from} className="gap" style={placeOn(axis, gap)} />);
}
