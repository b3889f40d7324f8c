import { Circle } from 'lucide-react';
import type { Gap } from '../../shared/history-views.ts';
import type { Severity } from '../../shared/history.ts';
import { formatDuration, formatNumber } from '../ui/format.ts';
import { danger, warning } from '../ui/looks.ts';
import type { Look } from '../ui/Status.tsx';

export const SEVERITY: Record<Severity, Look> = {
  info: { icon: Circle, word: 'Info', tone: 'quiet' },
  warning: warning('Warning'),
  critical: danger('Critical'),
};

export const GAP_CAUSE: Record<Gap['cause'], string> = {
  'not-running': 'the console was not running',
  'link-down': 'the link was down',
  suspended: 'the console was suspended',
};

const LONG_UNITS = { days: 86_400_000, h: 3_600_000, min: 60_000 };

export function formatSpan(ms: number): string {
  const [unit, size] = Object.entries(LONG_UNITS).find(([, least]) => ms >= 2 * least) ?? [];
  return size === undefined ? formatDuration(ms) : `${formatNumber(Math.round(ms / size))} ${unit ?? ''}`;
}

export function describeGaps(gaps: Gap[]): string {
  const lengthMs = gaps.reduce((sum, { from, to }) => sum + to - from, 0);
  const causes = new Set(gaps.map(({ cause }) => GAP_CAUSE[cause]));
  return `Not listening for ${formatSpan(lengthMs)}: ${[...causes].join(', then ')}`;
}
