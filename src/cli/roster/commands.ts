/** The commands that list and edit the roster. */
import { createReadStream } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { importRoster } from '../../main/roster/handlers.ts';
import { rosterToCsv } from '../../main/roster/roster-csv.ts';
import { countOf, plainLines } from '../../shared/plain-text.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import {
  groupsIn,
  importText,
  isInGroup,
  MAX_ROSTER_FILE_BYTES,
  rosterActions,
  type RosterLine,
} from '../../shared/roster.ts';
import { EXIT, type CommonOptions } from '../context.ts';
import { withFleet } from '../fleet/join.ts';
import { table, UsageError, type Outcome } from '../output.ts';
import { parse } from '../parse.ts';
import { signIn } from '../shift/sign-in.ts';

function rosterTable(lines: RosterLine[]): string[] {
  return table(
    ['PEER', 'LABEL', 'LOCATION', 'GROUPS', 'SERVICE', 'HEARD', 'COUNTED'],
    lines.map(({ id, label, location, groups, service, presence, counted }) => [
      ...[id, label, location, groups.join(', ')],
      ...[service, presence, counted ? 'yes' : 'no'],
    ]),
  );
}

export function list(options: CommonOptions, { group }: { group?: string }): Promise<Outcome> {
  return withFleet(options, ({ rosterDesk }) => {
    if (group !== undefined) rosterDesk.register.requireGroup(group);
    const peers = rosterDesk.lines().filter((line) => group === undefined || isInGroup(line, group));
    const lines = [...rosterTable(peers), `${countOf(peers.length, 'peer')}.`];
    return Promise.resolve({ value: { peers }, lines, failed: rosterDesk.register.problem !== null });
  });
}

export function set(options: CommonOptions, id: string, { groups, ...given }: { groups?: string }): Promise<Outcome> {
  const change = parse(rosterActions.changeRoster, {
    ...given,
    id,
    groups: groups === undefined ? groups : groupsIn(groups),
  });
  return withFleet(options, async ({ rosterDesk, workstation }) => {
    if ((change.service ?? 'in-service') !== 'in-service') await signIn(workstation);
    await rosterDesk.change([change]);
    const lines = rosterDesk.lines().filter((line) => line.id === id);
    return { value: lines[0], lines: rosterTable(lines) };
  });
}

export function retire(options: CommonOptions, id: string): Promise<Outcome> {
  return withFleet(options, async ({ rosterDesk, workstation }) => {
    await signIn(workstation);
    await rosterDesk.retire(id);
    return { value: { retired: id }, lines: [`Retired ${id}. It is stopped and counted whenever it is live.`] };
  });
}

export function rename(options: CommonOptions, from: string, to: string): Promise<Outcome> {
  const value = parse(rosterActions.renamePeer, { from, to });
  return withFleet(options, async ({ rosterDesk, workstation }) => {
    await signIn(workstation);
    await rosterDesk.rename(from, to);
    return { value, lines: [`Renamed ${from} to ${to}. Its entry, holds and history follow.`] };
  });
}

export async function importFile(options: CommonOptions, path: string): Promise<Outcome> {
  const bytes = await buffer(createReadStream(path, { end: MAX_ROSTER_FILE_BYTES })).catch((error: unknown) => {
    throw new UsageError(`${path} cannot be read: ${messageOf(error)}`);
  });
  if (bytes.length > MAX_ROSTER_FILE_BYTES) throw new Refusal(`${path} is over 750 kB. Import it in parts.`);
  return withFleet(options, async ({ rosterDesk, workstation }) => {
    await signIn(workstation);
    const value = await importRoster(rosterDesk, bytes);
    return { value, lines: [importText(value)] };
  });
}

export function exportFile(options: CommonOptions, { out }: { out?: string }): Promise<Outcome | number> {
  return withFleet(options, async ({ rosterDesk }) => {
    if (rosterDesk.register.problem) throw new Refusal(rosterDesk.register.problem);
    const peers = rosterDesk.lines();
    const csv = rosterToCsv(peers);
    if (out === undefined) {
      if (options.json) return { value: { csv }, lines: [] };
      process.stdout.write(process.stdout.isTTY ? plainLines(csv.replaceAll('\r\n', '\n')) : csv);
      return EXIT.confirmed;
    }
    await writeFile(out, csv).catch((error: unknown) => {
      throw new Refusal(`${out} cannot be written: ${messageOf(error)}`);
    });
    return { value: { out, peers: peers.length }, lines: [`Wrote ${countOf(peers.length, 'peer')} to ${out}.`] };
  });
}
