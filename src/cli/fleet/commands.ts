/** The commands that look at the fleet. */
import { exposureOf } from '../../main/settings/exposure.ts';
import type { PeerRow } from '../../shared/fleet.ts';
import { countOf } from '../../shared/plain-text.ts';
import type { CommonOptions } from '../context.ts';
import { table, type Outcome } from '../output.ts';
import { byId, fleetLine, fleetOf, milliseconds } from './format.ts';
import { withFleet } from './join.ts';

export function peers(options: CommonOptions, { group }: { group?: string } = {}): Promise<Outcome> {
  return withFleet(options, (station) => {
    const members = group === undefined ? null : new Set(station.rosterDesk.register.requireGroup(group));
    const rows = station.view
      .rows()
      .filter(({ id }) => members?.has(id) ?? true)
      .sort(byId);
    const live = rows.filter(({ liveness }) => liveness === 'live').length;
    const { link, stop, consoles } = station.view.summary();
    const heard = ({ lastHeardAt }: PeerRow): string =>
      lastHeardAt === null ? 'now' : `${Math.round((Date.now() - lastHeardAt) / 1000)} s ago`;
    const named = ({ entry }: PeerRow): string => [entry?.label, entry?.location].filter(Boolean).join(', ');
    const anyNamed = rows.some(named);
    const lines = [
      fleetLine(fleetOf(station)),
      ...table(
        [
          'PEER',
          ...(anyNamed ? ['LABEL'] : []),
          'TYPE',
          'HOST',
          'LINK',
          'HEARD',
          'ACTIVITY',
          'MOTION',
          'LOCKOUT',
          'TASK',
        ],
        rows.map((row) => [
          row.id,
          ...(anyNamed ? [named(row)] : []),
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
      ...rows.flatMap(({ id, hold }) =>
        (hold?.holds ?? []).map(({ owner, reason }) => `${id}: a hold by ${owner}: ${reason}`),
      ),
      `${countOf(rows.length, 'peer')}, ${live} live. ${link.detail}`.trim(),
      ...(stop?.held ?? []).map(
        ({ issuer, operator, at }) => `A stop by ${operator ?? issuer} is held since ${new Date(at).toISOString()}.`,
      ),
    ];
    const value = { link, peers: rows, heldStops: stop?.held ?? [], consoles };
    return Promise.resolve({ value, lines, failed: live === 0 });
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
        ['PEER', 'READY', 'ROUND TRIP', 'CLOCK', 'STOP PROVED', 'RESUME PROVED', 'PROBLEMS'],
        readiness.peers.map(({ id, ready, roundTripMs, clockSkewS, stopProvedAt, resumeProvedAt, problems }) => [
          id,
          ready ? 'yes' : 'NO',
          milliseconds(roundTripMs),
          clockSkewS === null ? '-' : `${clockSkewS.toFixed(1).replace('-0.0', '0.0')} s`,
          ...[stopProvedAt, resumeProvedAt].map((at) => (at ? new Date(at).toISOString() : 'never')),
          problems.join(' '),
        ]),
      ),
      readiness.headline,
    ];
    return { value: readiness, lines, failed: !readiness.ready };
  });
}
