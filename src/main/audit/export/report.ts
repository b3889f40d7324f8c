import type { Gap, IncidentDetail } from '../../../shared/history-views.ts';
import { describeKept, describeMerge, INCIDENT_KIND, reviewState } from '../../../shared/incident-words.ts';
import { countOf, plainText } from '../../../shared/plain-text.ts';
import { describeFilter, isoTime } from '../../../shared/history-filter.ts';
import { labelled, type ExportSource } from './source.ts';

export const MAX_REPORT_RECORDS = 50_000;

const STYLE = `
body { font: 13px/1.45 system-ui, sans-serif; color: #1b1f24; background: #fff; max-width: 76rem; margin: 2rem auto; padding: 0 1.5rem }
h1 { font-size: 22px; margin: 0 } h2 { font-size: 15px; margin: 1.8rem 0 .4rem; break-after: avoid } p { color: #4b535c }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .25rem .9rem .25rem 0; border-bottom: 1px solid #d8dde3 }
td { overflow-wrap: anywhere } td:first-child { white-space: nowrap } th { border-color: #1b1f24; white-space: nowrap }
tr { break-inside: avoid } .critical { color: #a4161a; font-weight: 600 } .warning { color: #7a4b00 }
@page { size: landscape; margin: 14mm } @media print { body { margin: 0; padding: 0; max-width: none; font-size: 9pt } }`;

const GAP_CAUSES = {
  'not-running': 'No console was running',
  'link-down': 'The link was down',
  suspended: 'The console was suspended',
};

type Cell = string | number | null;

const escape = (cell: Cell): string =>
  plainText(String(cell ?? '')).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
const row = (cells: Cell[], style = ''): string =>
  `<tr class="${escape(style)}">${cells.map((cell) => `<td>${escape(cell)}</td>`).join('')}</tr>\n`;
const tableStart = (title: string, headings: string[]): string =>
  `<h2>${title}</h2><table><thead><tr>${headings.map((heading) => `<th>${heading}</th>`).join('')}</tr></thead>\n`;
const table = (title: string, headings: string[], rows: string[]): string =>
  rows.length === 0 ? '' : `${tableStart(title, headings)}${rows.join('')}</table>\n`;
const duration = (ms: number | null): string =>
  ms === null ? 'not seen' : `${Math.round(ms).toLocaleString('en-US')} ms`;

/** One file that loads and runs nothing. */
export function* htmlReport(source: ExportSource, incident: IncidentDetail | null, gaps: Gap[]): Generator<string> {
  const title = incident ? titleOf(incident) : 'History report';
  yield `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title><style>${STYLE}</style><main><h1>${title}</h1>
<p>${countOf(source.total, 'record')} (${escape(describeFilter(source.filter))}), exported from Allstop by
${escape(source.actor)} at ${isoTime(Date.now())}. Times are UTC. This report is not signed; an evidence bundle is.</p>\n`;
  if (incident) yield incidentTables(incident);
  yield table(
    'Periods that were not recorded',
    ['From', 'To', 'Cause'],
    gaps.map(({ from, to, cause }) => row([isoTime(from), isoTime(to), GAP_CAUSES[cause]])),
  );
  yield tableStart('Timeline', ['Time', 'Record', 'Severity', 'Kind', 'Peer', 'Operator', 'What happened']);
  for (const page of source.pages) {
    yield page
      .map((record) => {
        const { at, seq, severity, kind, peer, actor } = record;
        return row([isoTime(at), seq, severity, kind, peer, actor, labelled(record)], severity);
      })
      .join('');
  }
  yield '</table></main></html>\n';
}

function titleOf({ kind, openedAt }: IncidentDetail): string {
  return `${kind === 'stop' ? 'Incident of' : `${INCIDENT_KIND[kind]}:`} ${isoTime(openedAt)}`;
}

function summaryRows(incident: IncidentDetail): string[] {
  const kept = describeKept(incident);
  if (kept) {
    return [
      row(['What happened', incident.title]),
      row(['Marked by', `${incident.openedBy ?? 'unknown'}, ${isoTime(incident.marking?.markedAt ?? null)}`]),
      row(['Recording', kept.text], kept.wanting ? 'warning' : ''),
    ];
  }
  return [
    row(['Stopped by', incident.openedBy ?? 'unknown']),
    row(['Outcome', incident.headline ?? 'None was recorded'], incident.outcome === 'confirmed' ? '' : 'critical'),
    row(['Released', isoTime(incident.releasedAt) || 'No release was recorded']),
    row(['Resume asked by', incident.resumedBy ?? 'nobody']),
    row(['Reason', incident.resumeReason]),
  ];
}

function reviewRows({ review }: IncidentDetail): string[] {
  const { cause, actions, signOff } = review;
  const changes = signOff?.changes ?? [];
  return [
    ...(cause ? [row(['Cause', cause.text, cause.by, isoTime(cause.at)])] : []),
    ...actions.map(({ number, state, text, by, at }) => row([`Action ${number}, ${state}`, text, by, isoTime(at)])),
    ...(signOff ? [row(['Signed off', '', signOff.by, isoTime(signOff.at)])] : []),
    ...changes.map(({ summary, actor, at }) => row(['Changed since', summary, actor, isoTime(at)], 'warning')),
  ];
}

function incidentTables(incident: IncidentDetail): string {
  const remarks = (title: string, list: IncidentDetail['notes']): string =>
    table(
      title,
      ['Time', 'By', 'Text'],
      list.map(({ at, actor, summary }) => row([isoTime(at), actor, summary])),
    );
  const { review, merges } = incident;
  const standing = row(['Review', reviewState(review) || 'None'], review.signOff?.changes.length ? 'warning' : '');
  const summary = [...summaryRows(incident), standing];
  const sources = merges.map((merge) =>
    row([isoTime(merge.at), merge.by, describeMerge(merge), merge.publicKey], merge.doubts.length > 0 ? 'warning' : ''),
  );
  const lanes = incident.lanes.map(({ peer, state, stoppedMs, lockedMs, resumeState }) =>
    row(
      [peer, state ?? 'unknown', duration(stoppedMs), duration(lockedMs), resumeState],
      state === 'stopped' ? '' : 'critical',
    ),
  );
  return [
    `<h2>Summary</h2><table>${summary.join('')}</table>\n`,
    table('Review', ['Item', 'Text', 'By', 'Time'], reviewRows(incident)),
    table('Other consoles', ['Merged', 'By', 'Evidence', 'Signed with'], sources),
    table('Peers', ['Peer', 'Last stop state', 'Stopped after', 'Locked after', 'Resume'], lanes),
    remarks('Alerts', incident.alerts),
    remarks('Notes', incident.notes),
  ].join('');
}
