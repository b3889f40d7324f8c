import { markIncident } from '../../main/near-miss/mark.ts';
import * as review from '../../main/near-miss/review.ts';
import { startMerge } from '../../main/near-miss/start-merge.ts';
import type { ReviewAction } from '../../shared/history-views.ts';
import { describeKept } from '../../shared/incident-words.ts';
import { MAX_AGO_MS, nearMissActions } from '../../shared/near-miss.ts';
import { countOf } from '../../shared/plain-text.ts';
import { incidentId, parseTime } from '../audit/filter.ts';
import type { Invocation } from '../audit/run.ts';
import { printLines, UsageError, type Outcome } from '../output.ts';
import { confirm, requireConsentPossible } from '../prompt.ts';
import { signIn } from '../shift/sign-in.ts';
import { incidentHeading, incidentLine } from './lines.ts';

export { incident as show, incidents as list } from '../audit/commands.ts';

interface Flags {
  as?: string;
  at?: string;
  reword?: string;
  publicKey?: string;
  anyway?: boolean;
}

export async function mark({ workstation, args }: Invocation, flags: Flags): Promise<Outcome> {
  if (flags.as !== undefined) await signIn(workstation);
  const at = parseTime(flags.at);
  const agoMs = at === undefined ? 0 : Date.now() - at;
  if (agoMs < 0 || agoMs > MAX_AGO_MS) throw new UsageError('--at must be within the last 24 hours.');
  const input = nearMissActions.markIncident.parse({ title: args.join(' '), agoMs });
  const incident = await markIncident(workstation, input);
  const kept = describeKept(incident);
  return { value: incident, lines: [incidentLine(incident), kept?.text ?? ''], failed: !incident.marking?.kept };
}

/** Signs in, makes the change, and prints the review as it then stands. */
async function revise(
  { workstation, history, args }: Invocation,
  change: (incident: string) => Promise<void>,
): Promise<Outcome> {
  const incident = await incidentId(history, args[0]);
  await signIn(workstation);
  await change(incident);
  const detail = await history.actions.incidentDetail({ incident });
  return { value: { incident, ...detail.review }, lines: incidentHeading(detail) };
}

const textOf = ({ args }: Invocation): string => args.slice(1).join(' ');

export function cause(invocation: Invocation): Promise<Outcome> {
  const text = textOf(invocation);
  return revise(invocation, (incident) =>
    review.setCause(invocation.workstation, nearMissActions.setIncidentCause.parse({ incident, text })),
  );
}

export function action(invocation: Invocation, { reword }: Flags): Promise<Outcome> {
  const text = textOf(invocation);
  if (reword !== undefined) return changeAction(invocation, reword, { text });
  return revise(invocation, (incident) =>
    review.addAction(invocation.workstation, nearMissActions.addIncidentAction.parse({ incident, text })),
  );
}

function changeAction(
  invocation: Invocation,
  number: string | undefined,
  change: Partial<ReviewAction>,
): Promise<Outcome> {
  return revise(invocation, (incident) => {
    const input = nearMissActions.changeIncidentAction.parse({ incident, number: Number(number), ...change });
    return review.changeAction(invocation.workstation, input);
  });
}

const setState =
  (state: ReviewAction['state']) =>
  (invocation: Invocation): Promise<Outcome> =>
    changeAction(invocation, invocation.args[1], { state });
export const done = setState('done');
export const drop = setState('dropped');
export const reopen = setState('open');

export function signOff(invocation: Invocation): Promise<Outcome> {
  const { workstation, history, yes } = invocation;
  requireConsentPossible(yes);
  return revise(invocation, async (incident) => {
    const detail = await history.actions.incidentDetail({ incident });
    if (!yes && detail.review.cause) {
      printLines(incidentHeading(detail), process.stderr);
      await confirm(`Sign this off as ${workstation.operator}?`, 'sign-off');
    }
    await review.signOff(workstation, { incident, revision: detail.review.revision });
  });
}

export async function merge({ workstation, history, args, control }: Invocation, flags: Flags): Promise<Outcome> {
  const [given, path = ''] = args;
  const request = { path, publicKey: flags.publicKey?.trim() ?? null, anyway: flags.anyway ?? false };
  const incident = await incidentId(history, given);
  await signIn(workstation);
  const report = await startMerge(workstation, { ...request, incident }, control);
  const leftOut = `Left out ${countOf(report.leftOut, 'record')}: attachments, other times, or what it had itself merged.`;
  const lines = [report.headline, ...(report.leftOut > 0 && report.added > 0 ? [leftOut] : [])];
  return { value: report, lines, failed: report.doubts.length > 0 };
}
