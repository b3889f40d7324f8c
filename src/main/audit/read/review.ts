/** An incident's cause, actions, sign-off and merges, worked out from records that are only ever added to. */
import { z } from 'zod';
import { ACTION_STATES, type Merge, type Review } from '../../../shared/history-views.ts';
import { AFTER_SIGN_OFF } from '../../../shared/incident-words.ts';
import type { Connection } from '../store/database.ts';
import { filedUnder, parseDetail, textOf, type Row } from './records.ts';

const MAX_CHANGES_SHOWN = 20;
export const REVIEW_KINDS = ['incident.cause', 'incident.action', 'incident.signed-off'];
/** Each of these alters the story that somebody signed for. */
const ALSO_SIGNED_FOR = ['incident.note', 'incident.merged', 'stop.pressed', 'stop.heard', 'stop.outcome'];
const isRepeat = ({ kind, severity }: Row): boolean => kind === 'stop.heard' && severity === 'info';

/** With no number, it adds an action. A number is given on reading, so two processes cannot take the same one. */
const actionSchema = z.object({
  number: z.int().optional(),
  text: z.string().optional(),
  state: z.enum(ACTION_STATES).optional(),
});

export function reviewOf(connection: Connection, incident: string | null): Review {
  const review: Review = { cause: null, actions: [], signOff: null, revision: 0 };
  const rows = filedUnder(connection, incident, [...REVIEW_KINDS, ...ALSO_SIGNED_FOR]);
  const changes = rows.filter((row) => row.kind !== 'incident.signed-off' && !isRepeat(row));
  for (const row of changes) {
    review.revision = row.seq;
    const made = { by: row.actor, at: row.at };
    if (row.kind === 'incident.cause') review.cause = { text: textOf(parseDetail(row.detail).text) ?? '', ...made };
    if (row.kind !== 'incident.action') continue;
    const { number = review.actions.length + 1, ...change } =
      actionSchema.safeParse(parseDetail(row.detail)).data ?? {};
    const action = review.actions[number - 1];
    if (action) Object.assign(action, change, made);
    else review.actions.push({ number: review.actions.length + 1, text: '', state: 'open', ...change, ...made });
  }
  const signed = rows.findLast(({ kind }) => kind === 'incident.signed-off');
  if (signed) {
    // Not the sign-off's own number: a change may have slipped in between the reading and the signing.
    const covered = Number(parseDetail(signed.detail).revision);
    const later = changes.filter(({ seq }) => !(seq <= covered)).slice(-MAX_CHANGES_SHOWN);
    review.signOff = { by: signed.actor, at: signed.at, changes: later.map(asChange) };
  }
  return review;
}

function asChange({ seq, at, kind, severity, peer, actor, incident, summary }: Row): Omit<Row, 'detail'> {
  return { seq, at, kind, severity, peer, actor, incident, summary: summary.replace(AFTER_SIGN_OFF, '') };
}

const mergeSchema = z.object({
  console: z.string(),
  publicKey: z.string(),
  doubts: z.array(z.string()),
  clockAheadMs: z.number().nullable(),
});

export function mergesOf(connection: Connection, incident: string): Merge[] {
  return filedUnder(connection, incident, ['incident.merged']).flatMap(({ seq, at, actor, detail }) => {
    const { data } = mergeSchema.safeParse(parseDetail(detail));
    return data ? [{ seq, at, by: actor, ...data }] : [];
  });
}
