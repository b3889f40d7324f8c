import { z } from 'zod';
import type { History } from '../../main/audit/history.ts';
import { historyFilterSchema, type HistoryFilter } from '../../shared/history.ts';
import { Refusal } from '../../shared/refusal.ts';
import { UsageError } from '../output.ts';
import type { Invocation } from './run.ts';

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const isoDateTime = z.iso.datetime({ local: true, offset: true });

/** ISO 8601 or an age. Other spellings are refused, because 01/02 is a different day in different countries. */
export function parseTime(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  const [, amount, unit = ''] = /^(\d+)([smhd])$/.exec(text) ?? [];
  if (amount !== undefined) return Math.max(0, Date.now() - Number(amount) * (UNIT_MS[unit] ?? 0));
  // With a time but no zone, JavaScript reads it as local.
  const full = `${text.replace(' ', 'T')}${/[T ]/.test(text) ? '' : 'T00:00'}`.replace(/(?<=T\d\d:\d\d)(?!:)/, ':00');
  if (isoDateTime.safeParse(full).success) return Date.parse(full);
  throw new UsageError(`"${text}" is not a time. Write 2027-01-04, 2027-01-04T13:00, 2027-01-04T13:00Z or 90m.`);
}

export async function incidentId(history: History, given = 'last'): Promise<string> {
  if (given !== 'last') return given;
  const [latest] = await history.actions.listIncidents({ limit: 1 });
  if (!latest) throw new Refusal('There has been no incident.');
  return latest.id;
}

export async function filterOf({ history, args, options }: Invocation): Promise<HistoryFilter> {
  return historyFilterSchema.parse({
    text: args.join(' '),
    from: parseTime(options.from),
    to: parseTime(options.to),
    peer: options.peer,
    actor: options.operator,
    incident: options.incident === undefined ? undefined : await incidentId(history, options.incident),
    kinds: options.kind,
    severities: options.severity,
  });
}
