/** The commands that hold and release. A command leaves, so it takes a console or an agent to keep a hold. */
import { setTimeout as sleep } from 'node:timers/promises';
import { namesOf } from '../../main/safety/stop-status.ts';
import type { Station } from '../../main/station.ts';
import { REPEAT_HOLDS_MS } from '../../mesh/holds/wire.ts';
import { until } from '../../mesh/until.ts';
import { Refusal } from '../../shared/refusal.ts';
import { holdTargetSchema, rosterActions, sameGroup, targetText } from '../../shared/roster.ts';
import type { HoldListing, HoldTarget, PeerHold } from '../../shared/roster.ts';
import type { CommonOptions } from '../context.ts';
import { withFleet } from '../fleet/join.ts';
import { table, UsageError, type Outcome } from '../output.ts';
import { parse } from '../parse.ts';
import { confirm, requireConsentPossible } from '../prompt.ts';
import { signIn } from '../shift/sign-in.ts';

const WAIT_BEYOND_BRAKING_MS = 5000;
/** Everyone who keeps a hold has said so within this. */
const HEAR_ALL_MS = REPEAT_HOLDS_MS + 600;

interface Given {
  group?: string;
  reason?: string;
}

function targetOf(peer: string | undefined, { group }: Given): HoldTarget {
  if ((peer === undefined) === (group === undefined)) throw new UsageError('Name one peer, or a group with --group.');
  return parse(holdTargetSchema, { kind: group === undefined ? 'peer' : 'group', name: peer ?? group });
}

export function hold(options: CommonOptions, peer: string | undefined, given: Given): Promise<Outcome> {
  const { target, reason } = parse(rosterActions.placeHold, {
    target: targetOf(peer, given),
    reason: given.reason ?? '',
  });
  return withFleet(options, async (station) => {
    const { holds } = station.rosterDesk;
    const { signIn: gate, env } = station.workstation;
    const placed = await holds.place(target, reason, gate.named.find(env.ALLSTOP_OPERATOR ?? '')?.name);
    // Like a stop, a group's hold does not wait for a member that is out of service and silent.
    const isAway = (id: string): boolean => target.kind === 'group' && !station.peers.has(id);
    const seen = (): (Partial<PeerHold> & { id: string })[] =>
      placed.peers.flatMap((id) => (isAway(id) ? [] : { id, ...station.peers.get(id)?.hold }));
    const consoleRuns = (): boolean => station.consoles.list(station.credentials).length > 0;
    const unconfirmed = (): { id: string }[] => seen().filter(({ state }) => state !== 'held');
    await until(
      () => unconfirmed().length === 0 && (!consoleRuns() || holds.consolesKeeping(placed.id).length > 0),
      station.linkUpAt === null ? 0 : station.settings.brakingMs + WAIT_BEYOND_BRAKING_MS,
    );
    const consoles = holds.consolesKeeping(placed.id);
    const away = placed.peers.filter(isAway).map((id) => ({ id }));
    const unlocked = [...seen().filter(({ enforcedBy }) => enforcedBy !== 'agent'), ...away];
    const troubles = [
      ...(unconfirmed().length > 0 ? [`Not seen at rest: ${namesOf(unconfirmed())}. Use the hardware stop.`] : []),
      ...(unlocked.length > 0 && consoles.length === 0 ? [noConsole(unlocked)] : []),
    ];
    const lines = [
      ...table(
        ['PEER', 'HOLD', 'ENFORCED BY', 'SEEN'],
        seen().map(({ id, state = 'unconfirmed', enforcedBy, detail = 'Not heard' }) => [
          ...[id, state],
          ...[enforcedBy === 'agent' ? 'its agent' : consoles.length > 0 ? 'the console' : 'NOTHING', detail],
        ]),
      ),
      ...(away.length > 0 ? [`Not in service and silent, so held on their return: ${namesOf(away)}.`] : []),
      ...(troubles.length > 0 ? troubles : [`Held ${targetText(target)}.`]),
    ];
    const failed = troubles.length + holds.files.problems.length > 0;
    return { value: { hold: placed, peers: seen(), away, consoles, troubles }, lines, failed };
  });
}

export function release(options: CommonOptions, peer: string | undefined, given: Given): Promise<Outcome> {
  const target = targetOf(peer, given);
  const { reason } = parse(rosterActions.releaseHold, { id: '', reason: given.reason });
  requireConsentPossible(options.yes);
  return withFleet(options, async (station) => {
    const { holds } = station.rosterDesk;
    const covering = (): HoldListing[] =>
      holds
        .list()
        .filter(({ kind, name, peers }) =>
          target.kind === 'peer' ? peers.includes(target.name) : kind === 'group' && sameGroup(name, target.name),
        );
    await hearAll(station);
    const chosen = covering().filter(({ kind }) => kind === target.kind);
    if (chosen.length === 0) {
      throw new Refusal([`There is no hold on ${targetText(target)} alone.`, ...covering().map(standing)].join(' '));
    }
    await signIn(station.workstation);
    const described = chosen.map(({ owner, reason: why }) => `${owner} (${why})`).join(' and ');
    if (!options.yes) await confirm(`Release ${targetText(target)}, held by ${described}?`, 'release');
    for (const { id } of chosen) await holds.release(id, reason);
    await hearAll(station);
    const remaining = covering();
    const unsent =
      station.linkUpAt === null
        ? ['The link is down. Others learn of it once a console on this data folder has one.']
        : [];
    const lines = [
      `Released the hold on ${targetText(target)}. Nothing was started.`,
      ...remaining.map(standing),
      ...unsent,
    ];
    const failed = remaining.length + unsent.length + holds.files.problems.length > 0;
    return { value: { released: chosen, remaining }, lines, failed };
  });
}

export function list(options: CommonOptions): Promise<Outcome> {
  return withFleet(options, async (station) => {
    await hearAll(station);
    const { holds } = station.rosterDesk;
    const value = holds.list().map((open) => ({ ...open, consoles: holds.consolesKeeping(open.id) }));
    const lines = table(
      ['HELD', 'PEERS', 'OWNER', 'SINCE', 'KEPT BY CONSOLES', 'REASON'],
      value.map((open) => [
        targetText(open),
        namesOf(open.peers.map((id) => ({ id }))),
        open.ownerProven ? open.owner : `${open.owner} (unproven)`,
        new Date(open.at).toISOString(),
        open.consoles.join(', ') || 'none',
        open.reason,
      ]),
    );
    const lingering = value.filter(({ released }) => released).map(standing);
    const held = [...station.peers.values()].filter(({ hold: on }) => on !== null && on.state !== 'releasing');
    const atWork = held.filter(({ hold: on }) => on?.state === 'active');
    const silent = held.filter(({ isLive }) => !isLive);
    const unkept = held.filter(
      ({ hold: on }) =>
        on?.enforcedBy === 'console' && on.holds.every(({ id }) => holds.consolesKeeping(id).length === 0),
    );
    const troubles = [
      ...(atWork.length > 0 ? [`Held, but at work: ${namesOf(atWork)}. Use the hardware stop.`] : []),
      ...(silent.length > 0 ? [`Held, but not being heard: ${namesOf(silent)}.`] : []),
      ...(unkept.length > 0 ? [noConsole(unkept)] : []),
    ];
    const damaged = holds.files.problems.length > 0;
    const none = damaged ? 'No hold could be read.' : 'No holds.';
    return {
      value: { holds: value, troubles },
      lines: value.length > 0 ? [...lines, ...lingering, ...troubles] : [none],
      failed: damaged || troubles.length > 0,
    };
  });
}

function noConsole(peers: { id: string }[]): string {
  return `No console is running to enforce the hold, so ${namesOf(peers)} can be started again. Open one, or run "allstop watch".`;
}

function hearAll({ linkUpAt }: Station): Promise<void> {
  return sleep(linkUpAt === null ? 0 : HEAR_ALL_MS);
}

function standing(open: HoldListing): string {
  return open.released
    ? `${open.released.stillHeldBy.join(', ')} still holds ${targetText(open)}. Enrol this operator's key there.`
    : `The hold on ${targetText(open)} by ${open.owner} stands: ${open.reason}.`;
}
