/** Incidents as the command line prints them. */
import { isoTime } from '../../shared/history-filter.ts';
import type { Incident, IncidentDetail, Remark } from '../../shared/history-views.ts';
import { describeKept, describeMerge, INCIDENT_KIND, reviewState } from '../../shared/incident-words.ts';

export function incidentLine({ id, kind, title, openedAt, openedBy, headline, releasedAt, review }: Incident): string {
  const end = releasedAt === null ? 'not released' : `released ${isoTime(releasedAt)}`;
  const label = kind === 'stop' ? '' : `[${INCIDENT_KIND[kind]}] `;
  const story = kind === 'near-miss' ? `: ${title}` : `, ${end}: ${headline ?? 'no outcome recorded'}`;
  const state = reviewState(review);
  return `${isoTime(openedAt)}  ${id}  ${label}by ${openedBy ?? 'unknown'}${story}${state && `  [${state}]`}`;
}

const signed = ({ by, at }: Pick<Remark, 'by' | 'at'>): string => `${by ?? 'unknown'}, ${isoTime(at)}`;

/** An incident's first line, then its review and where its evidence came from. */
export function incidentHeading(incident: IncidentDetail): string[] {
  const { cause, actions, signOff } = incident.review;
  return [
    incidentLine(incident),
    describeKept(incident)?.text,
    cause && `Cause: ${cause.text} (${signed(cause)})`,
    ...actions.map((action) => `Action ${action.number}, ${action.state}: ${action.text} (${signed(action)})`),
    signOff && `Signed off by ${signed(signOff)}`,
    ...(signOff?.changes ?? []).map(
      ({ summary, actor, at }) => `  Since then: ${summary} (${signed({ by: actor, at })})`,
    ),
    ...incident.merges.map(describeMerge),
  ].filter((line) => typeof line === 'string');
}
