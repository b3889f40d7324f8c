import { addShiftNote, handOver, readHandover } from '../../main/shift/handover.ts';
import { shiftActions, type Handover } from '../../shared/shift.ts';
import type { CommonOptions } from '../context.ts';
import { withFleet } from '../fleet/join.ts';
import { printLines, table, type Outcome } from '../output.ts';
import { parse } from '../parse.ts';
import { confirm, requireConsentPossible } from '../prompt.ts';
import { passphraseOf, signIn } from './sign-in.ts';

function linesOf({ items, previous }: Handover): string[] {
  const rows = items.map(({ kind, at, text }) => [kind, new Date(at).toISOString(), text]);
  return [
    ...(previous ? [`${new Date(previous.at).toISOString()}  ${previous.summary}`] : []),
    ...(rows.length > 0 ? table(['OPEN', 'SINCE', 'WHAT'], rows) : ['No stop, hold, alarm or note is open.']),
  ];
}

export function show(options: CommonOptions): Promise<Outcome> {
  return withFleet(options, async (station) => {
    const value = await readHandover(station);
    return { value, lines: linesOf(value) };
  });
}

export function note(options: CommonOptions, given: unknown): Promise<Outcome> {
  const value = parse(shiftActions.addShiftNote, { text: given });
  return withFleet(options, async (station) => {
    await signIn(station.workstation);
    await addShiftNote(station, value.text);
    return { value, lines: ['Noted for the next handover.'] };
  });
}

export function give(options: CommonOptions, name: unknown, flags: { note?: string }): Promise<Outcome> {
  const input = parse(shiftActions.handOver, { to: name, note: flags.note ?? '', shown: [] });
  requireConsentPossible(options.yes);
  return withFleet(options, async (station) => {
    await signIn(station.workstation);
    const open = await readHandover(station);
    printLines(linesOf(open), process.stderr);
    if (!options.yes) await confirm(`Hand this over from ${open.from} to ${input.to}?`, 'handover');
    const passphrase = station.workstation.signIn.named.inUse ? await passphraseOf(input.to) : undefined;
    await handOver(station, { ...input, passphrase, shown: open.items.map(({ id }) => id) });
    return { value: { ...open, to: input.to }, lines: [`Handed over from ${open.from} to ${input.to}.`] };
  });
}
