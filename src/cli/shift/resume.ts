import { namesOf } from '../../main/safety/stop-status.ts';
import { actionSchemas } from '../../shared/contract.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { CommonOptions } from '../context.ts';
import { byId, fleetLine, fleetOf, milliseconds } from '../fleet/format.ts';
import { withFleet } from '../fleet/join.ts';
import { table, UsageError, type Outcome } from '../output.ts';
import { confirm, requireConsentPossible } from '../prompt.ts';
import { obtainApproval } from './approval.ts';
import { signIn } from './sign-in.ts';

export function resume(options: CommonOptions, given: { reason?: string; second?: string }): Promise<Outcome> {
  const { data } = actionSchemas.resume.safeParse({ reason: given.reason });
  if (!data) throw new UsageError('Give a reason of at most 2,000 characters with --reason.');
  requireConsentPossible(options.yes);
  return withFleet(options, async (station) => {
    const { resumer, latch } = station;
    await signIn(station.workstation);
    const blocked = resumer.blocked();
    if (blocked !== null) throw new Refusal(`Nothing sent. ${blocked} ${station.view.link().detail}`.trim());
    const askedAt = options.yes ? performance.timeOrigin : Date.now();
    const shown = latch.stops.map(({ id }) => id);
    if (!options.yes) {
      const locked = [...station.peers.values()].filter(({ lockout }) => lockout === 'locked');
      const holders = [...new Set(latch.stops.map(({ operator, issuer }) => operator ?? issuer))].join(', ');
      await confirm(
        `${station.settings.name}: Lift the lockout on ${namesOf(locked, 12) || 'no known peer'}${holders ? `, stopped by ${holders}` : ''}?`,
        'resume',
      );
    }
    await obtainApproval(station, { purpose: 'resume', reason: data.reason, shown }, given.second);
    const status = await resumer.resume(data.reason, askedAt);
    const rows = station.view.rows().sort(byId);
    const lines = [
      fleetLine(fleetOf(station)),
      ...table(
        ['PEER', 'RESUME', 'AFTER', 'SEEN'],
        rows.map(({ id, resume: seen }) => [id, seen?.state ?? '', milliseconds(seen?.releasedMs), seen?.detail ?? '']),
      ),
      status.headline,
      status.advice,
    ];
    return { value: { ...status, peers: rows }, lines, failed: status.outcome !== 'confirmed' };
  });
}
