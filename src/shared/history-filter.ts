import type { HistoryFilter } from './history.ts';

export const isoTime = (time: number | null): string => (time === null ? '' : new Date(time).toISOString());

export function describeFilter({ text, from, to, kinds, severities, ...named }: HistoryFilter): string {
  const parts = Object.entries({
    ...named,
    kind: kinds?.join(' or '),
    severity: severities?.join(' or '),
    from: isoTime(from ?? null),
    before: isoTime(to ?? null),
    containing: text,
  }).flatMap(([name, value]) => (value ? [`${name} ${value}`] : []));
  return parts.join(', ') || 'all records';
}
