/** The commands that list, switch and remove saved fleets. */
import { activeHome } from '../../main/data-dir.ts';
import { recordFleetChange } from '../../main/settings/fleet-choice.ts';
import { SavedFleets } from '../../main/settings/saved-fleets.ts';
import type { CommonOptions } from '../context.ts';
import { withWorkstation } from '../fleet/join.ts';
import { table, UsageError, type Outcome } from '../output.ts';
import { signIn } from '../shift/sign-in.ts';

export function savedFleets({ dataDir, demo }: CommonOptions): SavedFleets {
  if (demo) throw new UsageError('--demo needs no profile.');
  return new SavedFleets(dataDir, process.env);
}

/** Where the active fleet has named operators, only one of them may point the workstation elsewhere. */
export function requireOperator(options: CommonOptions, what: string): Promise<string> {
  return withWorkstation(options, async (workstation) => {
    await signIn(workstation);
    return workstation.signIn.require(what);
  });
}

export function list(options: CommonOptions): Outcome {
  const fleets = savedFleets(options)
    .list()
    .map((fleet) => ({ ...fleet, active: fleet.id === options.home.id }));
  const rows = fleets.map(({ active, id, name, endpoints, stopHeld, problem }) => [
    active ? '*' : '',
    id,
    name,
    endpoints.join(', '),
    [stopHeld ? 'A stop is held.' : '', problem ?? ''].join(' ').trim(),
  ]);
  const none =
    rows.length === 0
      ? 'No fleet is saved. Save one with "allstop connect".'
      : 'No fleet is active. Choose one with "allstop fleets use".';
  const lines = [
    ...table(['ACTIVE', 'ID', 'NAME', 'ADDRESS', 'NOTE'], rows),
    ...(fleets.some(({ active }) => active) ? [] : [none]),
  ];
  return { value: fleets, lines };
}

export async function use(options: CommonOptions, wanted: string): Promise<Outcome> {
  const fleets = savedFleets(options);
  const home = fleets.destination(options.home, wanted);
  const fleet = fleets.find(home.id);
  const operator = await requireOperator(options, 'switch to another fleet');
  await fleets.remember(home.id);
  await withWorkstation({ ...options, home }, (workstation) => {
    recordFleetChange({ ...workstation, operator }, `Switched to the fleet "${fleet.name}"`);
    return Promise.resolve();
  });
  const lines = [`${fleet.name} is now the active fleet. A console that is open stays on the fleet it shows.`];
  const here = activeHome(options.dataDir, process.env).id;
  if (here !== home.id)
    lines.push(`In this shell, variables still choose the fleet "${here}". Unset them, or add --fleet.`);
  return { value: fleet, lines, failed: here !== home.id };
}

export function remove(options: CommonOptions, wanted: string): Promise<Outcome> {
  const fleets = savedFleets(options);
  return withWorkstation(options, async (workstation) => {
    await signIn(workstation);
    workstation.signIn.require('remove a fleet');
    const fleet = await fleets.remove(options.home, wanted);
    recordFleetChange(workstation, `Removed the fleet profile "${fleet.name}"`);
    return { value: fleet, lines: [`Removed ${fleet.name}. Its history and keys stay in ${fleet.dir}.`] };
  });
}
