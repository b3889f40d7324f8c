/** The commands that look at the fleet, and resume. */
import { namesOf } from '../../main/safety/stop-status.ts';
import { exposureOf } from '../../main/settings/exposure.ts';
import { actionSchemas } from '../../shared/contract.ts';
import type { PeerRow } from '../../shared/fleet.ts';
import { countOf } from '../../shared/plain-text.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { CommonOptions } from '../context.ts';
import { table, UsageError, type Outcome } from '../output.ts';
import { confirm, requireConsentPossible } from '../prompt.ts';
import { byId, fleetLine, fleetOf, milliseconds } from './format.ts';
import { withFleet } from './join.ts';

export function peers(options: CommonOptions): Promise<Outcome> {
  return withFleet(options, (station) => {
    const rows = station.view.rows().sort(byId);
    const { link, stop, peers: counts, consoles } = station.view.summary();
    const heard = ({ lastHeardAt }: PeerRow): string =>
      lastHeardAt === null ? 'now' : `${Math.round((Date.now() - lastHeardAt) / 1000)} s ago`;
    const lines = [
      fleetLine(fleetOf(station)),
      ...table(
        ['PEER', 'TYPE', 'HOST', 'LINK', 'HEARD', 'ACTIVITY', 'MOTION', 'LOCKOUT', 'TASK'],
        rows.map((row) => [
          row.id,
          row.type,
          row.host,
          row.liveness,
          heard(row),
          row.activity,
          row.motion,
          row.lockout,
          row.task.slice(0, 60),
        ]),
      ),
      ...rows.flatMap(({ id, warnings }) => warnings.map((warning) => `${id}: ${warning}`)),
      `${countOf(counts.total, 'peer')}, ${counts.live} live. ${link.detail}`.trim(),
      ...(stop?.held ?? []).map(
        ({ issuer, operator, at }) => `A stop by ${operator ?? issuer} is held since ${new Date(at).toISOString()}.`,
      ),
    ];
    const value = { link, peers: rows, heldStops: stop?.held ?? [], consoles };
    return Promise.resolve({ value, lines, failed: counts.live === 0 });
  });
}

export function doctor(options: CommonOptions): Promise<Outcome> {
  return withFleet(options, async (station) => {
    const readiness = await station.view.readiness([]);
    const exposure = exposureOf(station.settings);
    const lines = [
      fleetLine(fleetOf(station)),
      ...(exposure ? [exposure.detail] : []),
      ...table(
        ['CHECK', 'RESULT', 'DETAIL'],
        readiness.checks.map(({ name, ok, detail }) => [name, ok ? 'ok' : 'PROBLEM', detail]),
      ),
      '',
      ...table(
        ['PEER', 'READY', 'ROUND TRIP', 'CLOCK', 'PROBLEMS'],
        readiness.peers.map(({ id, ready, roundTripMs, clockSkewS, problems }) => [
          id,
          ready ? 'yes' : 'NO',
          milliseconds(roundTripMs),
          clockSkewS === null ? '-' : `${clockSkewS.toFixed(1).replace('-0.0', '0.0')} s`,
          problems.join(' '),
        ]),
      ),
      readiness.headline,
    ];
    return { value: readiness, lines, failed: !readiness.ready };
  });
}

export function resume(options: CommonOptions, given: { reason?: string }): Promise<Outcome> {
  const { data } = actionSchemas.resume.safeParse({ reason: given.reason });
  if (!data) throw new UsageError('Give a reason of at most 2,000 characters with --reason.');
  requireConsentPossible(options.yes);
  return withFleet(options, async (station) => {
    const { resumer, latch } = station;
    const blocked = resumer.blocked();
    if (blocked !== null) throw new Refusal(`Nothing sent. ${blocked} ${station.view.link().detail}`.trim());
    const askedAt = options.yes ? performance.timeOrigin : Date.now();
    if (!options.yes) {
      const locked = [...station.peers.values()].filter(({ lockout }) => lockout === 'locked');
      const holders = [...new Set(latch.stops.map(({ operator, issuer }) => operator ?? issuer))].join(', ');
      await confirm(
        `${station.settings.name}: Lift the lockout on ${namesOf(locked, 12) || 'no known peer'}${holders ? `, stopped by ${holders}` : ''}?`,
        'resume',
      );
    }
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

export function retire(options: CommonOptions, id: string): Promise<Outcome> {
  return withFleet(options, async (station) => {
    await station.retirePeer(id);
    return { value: { retired: id }, lines: [`Retired ${id}. It counts again if it comes back.`] };
  });
}
