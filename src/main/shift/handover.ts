/** What one shift leaves to the next. Notes and earlier handovers are read back from the history. */
import type { ActionArguments } from '../../shared/contract.ts';
import { countOf } from '../../shared/plain-text.ts';
import { Refusal } from '../../shared/refusal.ts';
import { targetText } from '../../shared/roster.ts';
import type { Handover, HandoverItem } from '../../shared/shift.ts';
import { isSameName } from '../operator/named-operators.ts';
import type { Station } from '../station.ts';

const MAX_NOTES = 200;

export async function readHandover(station: Station): Promise<Handover> {
  const { searchHistory } = station.workstation.history.actions;
  const [last] = await searchHistory({ text: '', kinds: ['shift.handover'], limit: 1 });
  const notes = await searchHistory({
    text: '',
    kinds: ['shift.note', 'incident.note'],
    afterSeq: last?.seq,
    limit: MAX_NOTES,
  });
  const item = (kind: HandoverItem['kind'], id: string | number, at: number, text: string): HandoverItem => ({
    id: `${kind}/${id}`,
    kind,
    at,
    text,
  });
  const items = [
    // Held is not stopped: it may not even have been sent.
    ...station.latch.stops.map(({ id, at, operator, issuer }) =>
      item('stop', id, at, `A stop by ${operator ?? issuer} is held`),
    ),
    ...station.rosterDesk.holds.list().map((hold) => {
      const elsewhere = hold.released ? `; released here, still held by ${hold.released.stillHeldBy.join(', ')}` : '';
      return item('hold', hold.id, hold.at, `Holding ${targetText(hold)}: ${hold.reason} (${hold.owner}${elsewhere})`);
    }),
    ...station.rosterDesk.holds.files.problems.map((problem, index) => item('hold', index, Date.now(), problem)),
    ...station.shift
      .alarms()
      .filter(({ active, acknowledged }) => active || !acknowledged)
      .map(({ id, firstAt, title, subject, acknowledged, shelved }) => {
        const state = shelved ? 'shelved' : acknowledged ? `acknowledged by ${acknowledged.by}` : 'not acknowledged';
        return item('alarm', id, firstAt, `${title}${subject ? `: ${subject}` : ''} (${state})`);
      }),
    ...notes
      .sort((left, right) => left.seq - right.seq)
      .map(({ seq, at, actor, summary }) => item('note', seq, at, `${summary} (${actor ?? 'unknown'})`)),
  ];
  return { from: station.operator, items, previous: last ? { at: last.at, summary: last.summary } : null };
}

export function addShiftNote({ history, operator: actor }: Station, summary: string): Promise<void> {
  return history.recordDurably({ kind: 'shift.note', severity: 'info', summary, actor });
}

/** It needs nobody to be signed in, since the shift that is ending may have been signed out as idle. */
export async function handOver(station: Station, input: ActionArguments<'handOver'>): Promise<void> {
  const { signIn } = station.workstation;
  signIn.refresh();
  if (isSameName(input.to, station.operator)) throw new Refusal('A handover is to somebody else.');
  if (signIn.named.inUse && input.passphrase === undefined)
    throw new Refusal(`${input.to} must give their passphrase to take over.`);
  const incoming = signIn.named.inUse ? await signIn.unlock(input.to, input.passphrase ?? '') : null;
  const to = incoming?.name ?? input.to;

  const { from, items } = await readHandover(station);
  const shown = new Set(input.shown);
  const unseen = items.find(({ id }) => !shown.has(id));
  if (unseen) throw new Refusal(`Not handed over. This has come since you looked: ${unseen.text}`);
  const counts = (['stop', 'hold', 'alarm', 'note'] as const).map((kind) =>
    countOf(items.filter((other) => other.kind === kind).length, kind),
  );
  const { note } = input;
  await station.history.recordDurably({
    kind: 'shift.handover',
    severity: 'info',
    summary: `Handed over from ${from} to ${to} with ${counts.join(', ')}${note ? `: ${note}` : ''}`,
    actor: from,
    detail: { from, to, note, items },
  });
  if (incoming) signIn.admit(incoming);
}
