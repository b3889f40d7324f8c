/** Writes an incident's review. Nothing is ever edited: each change is one more record. */
import type { ActionArguments } from '../../shared/contract.ts';
import type { Review } from '../../shared/history-views.ts';
import { AFTER_SIGN_OFF } from '../../shared/incident-words.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { Workstation } from '../workstation.ts';

const MAX_ACTIONS = 100;

interface Change {
  kind: string;
  summary: string;
  detail: Record<string, unknown>;
}

/** `decide` returns null if the review already says that. */
async function change(
  { history, signIn }: Workstation,
  incident: string,
  what: string,
  decide: (review: Review) => Change | null,
): Promise<void> {
  const actor = signIn.require(what);
  const { review } = await history.actions.incidentDetail({ incident });
  const made = decide(review);
  if (!made) return;
  const late = review.signOff !== null && made.kind !== 'incident.signed-off';
  const summary = late ? AFTER_SIGN_OFF + made.summary : made.summary;
  await history.recordDurably({ ...made, summary, severity: late ? 'warning' : 'info', actor, incident });
}

export function setCause(desk: Workstation, { incident, text }: ActionArguments<'setIncidentCause'>): Promise<void> {
  return change(desk, incident, 'give a cause', ({ cause }) => {
    if (cause?.text === text) return null;
    return { kind: 'incident.cause', summary: `${cause ? 'Cause changed to' : 'Cause'}: ${text}`, detail: { text } };
  });
}

export function addAction(desk: Workstation, { incident, text }: ActionArguments<'addIncidentAction'>): Promise<void> {
  return change(desk, incident, 'add an action', ({ actions }) => {
    if (actions.length >= MAX_ACTIONS) throw new Refusal(`An incident has at most ${MAX_ACTIONS} actions.`);
    return { kind: 'incident.action', summary: `Action added: ${text}`, detail: { text } };
  });
}

export function changeAction(
  desk: Workstation,
  { incident, ...detail }: ActionArguments<'changeIncidentAction'>,
): Promise<void> {
  return change(desk, incident, 'change an action', ({ actions }) => {
    const action = actions[detail.number - 1];
    if (!action) throw new Refusal(`This incident has no action ${detail.number}.`);
    const { text = action.text, state = action.state } = detail;
    const changes = [text !== action.text && 'reworded', state !== action.state && state.replace('open', 'reopened')];
    const said = changes.filter(Boolean).join(' and ');
    return said === ''
      ? null
      : { kind: 'incident.action', summary: `Action ${detail.number} ${said}: ${text}`, detail };
  });
}

export function signOff(desk: Workstation, { incident, revision }: ActionArguments<'signOffIncident'>): Promise<void> {
  return change(desk, incident, 'sign off an incident', (review) => {
    if (!review.cause) throw new Refusal('Give a cause before signing off.');
    if (review.revision !== revision) throw new Refusal('The incident has just changed. Read it again, then sign off.');
    if (review.signOff?.changes.length === 0 && review.signOff.by === desk.operator) return null;
    const detail = { revision, operatorKey: desk.signIn.current?.signer.publicKey };
    return { kind: 'incident.signed-off', summary: 'Signed off the incident', detail };
  });
}
