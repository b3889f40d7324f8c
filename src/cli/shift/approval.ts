/** Both sides of the two-operator rule. */
import { APPROVAL_MS } from '../../main/shift/approvals.ts';
import type { Station } from '../../main/station.ts';
import { until } from '../../mesh/until.ts';
import { approvalFacts } from '../../shared/approval-facts.ts';
import type { ActionArguments } from '../../shared/contract.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { ApprovalRequest } from '../../shared/shift.ts';
import type { CommonOptions } from '../context.ts';
import { withFleet } from '../fleet/join.ts';
import { printLines, UsageError, type Outcome } from '../output.ts';
import { confirm, requireConsentPossible } from '../prompt.ts';
import { passphraseOf, signIn } from './sign-in.ts';

const LISTEN_MS = 3000;

function show(request: ApprovalRequest): void {
  const facts = approvalFacts(request, (at) => new Date(at).toISOString());
  printLines(
    facts.map(([label, value]) => `${label}: ${value}`),
    process.stderr,
  );
}

/** Returns at once where one operator is enough. Without `second`, it waits for another console. */
export async function obtainApproval(
  { shift: { approvals } }: Station,
  terms: ActionArguments<'requestApproval'>,
  second: string | undefined,
): Promise<void> {
  if (!approvals.required) return;
  const request = approvals.ask(terms);
  const { id } = request;
  show(request);
  if (second !== undefined) return approvals.approveHere({ id, name: second, passphrase: await passphraseOf(second) });
  const how = `on another console, or with "allstop approve ${id.slice(0, 8)}"`;
  printLines(
    [`Waiting up to ${APPROVAL_MS / 60_000} minutes for a second operator to approve, ${how}.`],
    process.stderr,
  );
  await until(() => approvals.request?.approvedBy !== null, Infinity);
}

export function approve(options: CommonOptions, wanted: string | undefined): Promise<Outcome> {
  requireConsentPossible(options.yes);
  if (options.yes && (wanted ?? '').length < 8)
    throw new UsageError('With --yes, name the request by the eight characters that its console shows.');
  return withFleet(options, async ({ shift: { approvals }, workstation }) => {
    const open = (): ApprovalRequest[] =>
      approvals.toApprove.filter(({ id, approvedBy }) => approvedBy === null && id.startsWith(wanted ?? ''));
    await until(() => open().length > 0, LISTEN_MS);
    const [request] = open();
    if (!request) throw new Refusal('No such request was heard from a console whose key is enrolled here.');
    show(request);
    await signIn(workstation);
    const { id, by, purpose } = request;
    if (!options.yes) await confirm(`Approve this ${purpose}?`, 'approve');
    await approvals.approve(id);
    const approvedBy = (): string | null | undefined =>
      approvals.toApprove.find((other) => other.id === id)?.approvedBy;
    await until(() => approvedBy() !== null, LISTEN_MS);
    const taken = typeof approvedBy() === 'string';
    const line = taken
      ? `The ${purpose} that ${by} asked for is approved.`
      : `The console of ${by} has not taken the approval. Check that it has enrolled your key.`;
    return { value: { ...request, approvedBy: approvedBy() ?? null }, lines: [line], failed: !taken };
  });
}
