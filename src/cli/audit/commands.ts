import { existsSync } from 'node:fs';
import { resolve, sep } from 'node:path';
import { isoTime } from '../../shared/history-filter.ts';
import { findLogs } from '../../main/audit/import/find-logs.ts';
import { historyPaths } from '../../main/audit/paths.ts';
import { readIfPresent } from '../../main/keys/files.ts';
import { validCheckpoint } from '../../mesh/witness/checkpoint.ts';
import { historyActions, type HistoryRecord } from '../../shared/history.ts';
import { jsonOrUndefined } from '../../shared/json.ts';
import { countOf } from '../../shared/plain-text.ts';
import { Refusal } from '../../shared/refusal.ts';
import { incidentHeading, incidentLine } from '../near-miss/lines.ts';
import { UsageError, type Outcome } from '../output.ts';
import { readSecret } from '../prompt.ts';
import { signIn } from '../shift/sign-in.ts';
import { archiveNumber, reading } from './archives.ts';
import { filterOf, incidentId } from './filter.ts';
import type { Invocation } from './run.ts';
import { readTestimonies } from './witnesses.ts';

export { archive, archives } from './archives.ts';

function recordLine({ seq, at, severity, kind, peer, actor, summary }: HistoryRecord): string {
  const who = [peer, actor].filter((name) => name !== null && !summary.includes(name)).join(', ');
  return `${isoTime(at)}  #${String(seq).padEnd(6)} ${severity.padEnd(8)} ${kind.padEnd(17)} ${summary}${who && ` (${who})`}`;
}

export const search = reading(async (invocation) => {
  const query = historyActions.searchHistory.parse({
    ...(await filterOf(invocation)),
    limit: Number(invocation.options.limit),
  });
  const records = await invocation.history.actions.searchHistory(query);
  if (records.length === query.limit)
    process.stderr.write(`The newest ${query.limit} are shown; see --limit and --to.\n`);
  return { value: records, lines: records.length > 0 ? records.map(recordLine) : ['No record matches.'] };
});

export const show = reading(async ({ history, args }) => {
  const record = await history.actions.historyRecord(historyActions.historyRecord.parse({ seq: Number(args[0]) }));
  const { rawBase64, at, claimedAt, detail, ...rest } = record;
  const fields = {
    time: isoTime(at),
    ...rest,
    claimedTime: isoTime(claimedAt),
    detail: detail && JSON.stringify(detail),
    raw: rawBase64 && Buffer.from(rawBase64, 'base64').toString(),
  };
  return {
    value: record,
    lines: Object.entries(fields).flatMap(([name, value]) => (value ? [`${name.padEnd(12)}${value}`] : [])),
  };
});

export const incidents = reading(async ({ history, options }) => {
  const found = await history.actions.listIncidents(
    historyActions.listIncidents.parse({ limit: Number(options.limit) }),
  );
  return { value: found, lines: found.length > 0 ? found.map(incidentLine) : ['There has been no incident.'] };
});

export async function incident({ history, args }: Invocation): Promise<Outcome> {
  const detail = await history.actions.incidentDetail({ incident: await incidentId(history, args[0]) });
  const after = (what: string, ms: number | null): string =>
    ms === null ? '' : `  ${what} after ${Math.round(ms)} ms`;
  const lanes = detail.lanes.map(
    ({ peer, state, stoppedMs, lockedMs }) =>
      `  ${peer.padEnd(24)} ${(state ?? 'unknown').padEnd(13)}${after('stopped', stoppedMs)}${after('locked', lockedMs) || '  not seen locked'}`,
  );
  const events = [...detail.milestones, ...detail.alerts, ...detail.notes, ...detail.merged].sort(
    (a, b) => a.at - b.at || a.seq - b.seq,
  );
  return {
    value: detail,
    lines: [...incidentHeading(detail), '', ...lanes, ...(lanes.length > 0 ? [''] : []), ...events.map(recordLine)],
  };
}

export async function note({ history, args: [given, ...words] }: Invocation): Promise<Outcome> {
  const input = historyActions.addIncidentNote.parse({
    incident: await incidentId(history, given),
    text: words.join(' '),
  });
  await history.actions.addIncidentNote(input);
  return { value: input, lines: [`Noted on incident ${input.incident}.`] };
}

export async function verify({ history, args: [bundle], options, control }: Invocation): Promise<Outcome> {
  if (bundle === undefined ? options.publicKey !== undefined : options.witness !== undefined) {
    throw new UsageError('--public-key goes with a bundle, and --witness goes without one.');
  }
  if (bundle !== undefined) {
    const result = await history.tasks.verifyBundle(bundle, options.publicKey, control);
    const { contents } = result;
    const about = contents
      ? [`Exported by ${contents.exportedBy} at ${isoTime(contents.exportedAt)}: ${contents.filter}.`]
      : [];
    return { value: result, lines: [result.headline, ...about], failed: result.verdict !== 'intact' };
  }
  const filed = await Promise.all((options.witness ?? []).map(readTestimonies));
  const result = await history.tasks.verify(control, filed.flat());
  const { verdict, headline, problems, checkpoint: own, witnessed, notes } = result;
  const lines = [
    headline,
    ...problems.filter(({ message }) => !headline.includes(message)).map(({ message }) => `  ${message}`),
  ];
  if (own) lines.push(`Latest checkpoint: record ${own.seq}, signed ${isoTime(own.at)}.`);
  if (witnessed) lines.push(`Witnessed through record ${witnessed.seq} by ${witnessed.witness}.`);
  return { value: result, lines: [...lines, ...notes], failed: verdict !== 'intact' };
}

export async function importLogs({ history, args, control }: Invocation): Promise<Outcome> {
  const report = await history.tasks.importLogs(await findLogs(args), control);
  const lines = [
    report.headline,
    ...report.peers.map(({ peer, firstSeq, lastSeq }) => `  ${peer}: rows ${firstSeq} to ${lastSeq}`),
    ...report.problems.map(({ file, line, message }) => `${file}${line === null ? '' : `:${line}`}: ${message}`),
  ];
  return { value: report, lines, failed: report.verdict !== 'intact' };
}

export async function exportRecords(invocation: Invocation): Promise<Outcome> {
  const { history, dir, options, yes, control } = invocation;
  if (options.archive !== undefined && options.incident === 'last')
    throw new UsageError('With --archive, give the incident by its id.');
  const request = historyActions.exportHistory.parse({
    format: options.format,
    filter: await filterOf(invocation),
    archive: archiveNumber(options),
  });
  const path = resolve(options.out ?? '');
  if (path.startsWith(historyPaths(dir).folder + sep))
    throw new UsageError("Write the export outside the history's own folder.");
  if (existsSync(path) && !yes) throw new UsageError(`${path} exists. Add --yes to replace it.`);
  const { records, bytes, warning } = await history.tasks.export(request, path, control);
  const lines = [`Wrote ${countOf(records, 'record')} to ${path}.`];
  if (request.format === 'bundle') {
    lines.push(
      `Check it anywhere with: allstop audit verify FILE --public-key=${(await history.tasks.keys()).publicKey}`,
    );
  }
  return {
    value: { path, records, bytes, warning },
    lines: warning === null ? lines : [...lines, warning],
    failed: warning !== null,
  };
}

export async function key({ history }: Invocation): Promise<Outcome> {
  const keys = await history.tasks.keys();
  return { value: keys, lines: [keys.publicKey] };
}

export async function checkpoint({ dir }: Invocation): Promise<Outcome> {
  const latest = validCheckpoint(jsonOrUndefined(String(await readIfPresent(historyPaths(dir).checkpoint))));
  if (!latest) throw new Refusal('There is no valid checkpoint. `allstop audit verify` says why.');
  return { value: latest, lines: [JSON.stringify(latest)] };
}

export async function rotateKey({ workstation, history }: Invocation): Promise<Outcome> {
  await signIn(workstation);
  const result = await history.actions.rotateHistoryKey(undefined);
  return { value: result, lines: [`New records are signed with key ${result.keyId}.`] };
}

export async function setFleetKey({ workstation, history }: Invocation): Promise<Outcome> {
  if (process.stdin.isTTY)
    throw new UsageError('Pipe the key in, so that it is not shown: allstop audit set-fleet-key < FILE');
  await signIn(workstation);
  const typed = await readSecret('Audit key');
  await history.actions.setFleetAuditKey(historyActions.setFleetAuditKey.parse({ key: typed }));
  return { value: { stored: true }, lines: ["The fleet's audit key is stored."] };
}

export async function setAside({ workstation, history, options, yes }: Invocation): Promise<Outcome> {
  if (!yes)
    throw new UsageError(
      'This starts an empty history with a new public key. The old one is kept. Add --yes to go ahead.',
    );
  await signIn(workstation);
  const result = await history.actions.setHistoryAside(
    historyActions.setHistoryAside.parse({ reason: options.reason }),
  );
  return {
    value: result,
    lines: [`A new history has begun.${result.folder === null ? '' : ` The old one is in ${result.folder}.`}`],
  };
}
