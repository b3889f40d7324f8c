/**
 * Adds another console's records to an incident. Each becomes a `merged.KIND` record, so that nothing this console
 * works out from its own records, such as whether a peer stopped, can be swayed by a bundle.
 */
import { hash } from 'node:crypto';
import { publicKeyOf } from '../../mesh/witness/checkpoint.ts';
import { RECENT_MS } from '../../shared/history-capture.ts';
import type { Incident, MergeReport } from '../../shared/history-views.ts';
import { AFTER_SIGN_OFF, describeMerge } from '../../shared/incident-words.ts';
import { countOf } from '../../shared/plain-text.ts';
import { Refusal } from '../../shared/refusal.ts';
import { toEntry, type Entry } from '../audit/entry.ts';
import { checkBundle, type SignedPart } from '../audit/export/bundle.ts';
import { appendPatiently, BATCH, MAX_KINDS } from '../audit/import/append.ts';
import type { JobContext } from '../audit/job-context.ts';
import { findIncident } from '../audit/read/incidents.ts';
import { filedUnder, MERGED_ORIGIN, parseDetail } from '../audit/read/records.ts';
import { Chain } from '../audit/store/chain.ts';
import { openForWriting, type Connection } from '../audit/store/database.ts';
import { readRecords, type TheirRecord } from './read-bundle.ts';

const STOP_KINDS = ['stop.pressed', 'stop.heard'];

export interface MergeRequest {
  incident: string;
  path: string;
  publicKey: string | null;
  anyway: boolean;
  actor: string;
}

interface Source {
  console: string;
  publicKey: string;
  doubts: string[];
}

export async function mergeBundle(context: JobContext, request: MergeRequest): Promise<MergeReport> {
  const connection = openForWriting(context.paths.database);
  try {
    return await merge(connection, context, request);
  } finally {
    connection.database.close();
  }
}

async function merge(connection: Connection, context: JobContext, request: MergeRequest): Promise<MergeReport> {
  const incident = findIncident(connection, request);
  const { signed, source } = await admit(context, request);
  const all = await readRecords(context, request.path, signed);
  // What it had merged may be our own records, and carries no signature of the console that wrote it.
  const own = all.filter(({ kind }) => !kind.startsWith('merged.') && kind !== 'incident.attachment');
  if (own.length === 0) throw new Refusal('Nothing was merged. The bundle holds no record of its own console.');
  const related = concerning(incident, own);
  const records = related.length > 0 ? related : own;
  if (related.length === 0) source.doubts.push('None of its records is of this incident, or within 15 minutes of it.');
  if (isAnotherFleet(connection, records)) source.doubts.push('None of its peers is known here.');
  if (source.doubts.length > 0 && !request.anyway) {
    const advice =
      request.publicKey === null ? ' Get the key from `allstop audit key` on the console that made it.' : '';
    throw new Refusal(
      `Nothing was merged. ${source.doubts.join(' ')}${advice} If you merge it anyway, its entries are marked as unverified.`,
    );
  }

  const kinds = new Set<string>();
  const fresh = records
    .map((record) => entryOf(record, incident.id, source, kinds))
    .filter(({ origin }) => connection.number('SELECT 1 FROM records WHERE origin = ?', origin) === null);
  const tally = { added: fresh.length, known: records.length - fresh.length, leftOut: all.length - records.length };
  if (fresh.length === 0) {
    const headline = `Nothing new: this incident already holds the bundle's ${countOf(records.length, 'record')}.`;
    return { headline, ...tally, doubts: [] };
  }
  const detail = { ...source, clockAheadMs: clockAhead(connection, incident, own), sha256: signed.sha256, ...tally };
  const headline = `Merged ${countOf(fresh.length, 'record')}. ${describeMerge(detail)}`;
  const { signOff } = incident.review;
  const notice = toEntry({
    kind: 'incident.merged',
    severity: signOff || source.doubts.length > 0 ? 'warning' : 'info',
    summary: signOff ? AFTER_SIGN_OFF + headline : headline,
    actor: request.actor,
    incident: incident.id,
    detail,
  });
  context.step('Merging', 0, null);
  // The notice goes first, so that a merge that is killed leaves no entry unexplained. Running it again finishes it.
  const [chain, entries] = [new Chain(connection, context.secrets), [notice, ...fresh]];
  for (let done = 0; done < entries.length; done += BATCH)
    await appendPatiently(chain, entries.slice(done, done + BATCH));
  return { headline, ...tally, doubts: source.doubts };
}

async function admit(context: JobContext, request: MergeRequest): Promise<{ signed: SignedPart; source: Source }> {
  const { verification, signed } = await checkBundle(context, request);
  const { contents, headline } = verification;
  if (!contents || !signed) throw new Refusal(`Nothing was merged. ${headline}`);
  const { publicKey, exportedBy, source } = contents;
  if (publicKey === publicKeyOf(await context.secrets.signingKey()))
    throw new Refusal('Nothing was merged. The bundle was made from this very history.');
  const doubts = [
    request.publicKey === null && 'No public key was given, so anyone could have made it.',
    source.verdict !== 'intact' && 'The history that it came from did not verify.',
  ].filter((doubt) => doubt !== false);
  // Brackets would let a name pass for the end of its own label.
  const name = [exportedBy, signed.host].flatMap((part) => part?.replace(/[[\]]/g, '').slice(0, 40) ?? []).join(' on ');
  return { signed, source: { console: name, publicKey, doubts } };
}

/** A bundle may span weeks. This takes the records near the incident in time, and the whole of the incidents among them. */
function concerning({ id, openedAt, releasedAt, marking }: Incident, records: TheirRecord[]): TheirRecord[] {
  const endedAt = marking?.markedAt ?? releasedAt ?? openedAt;
  const isNear = ({ at }: TheirRecord): boolean => at >= openedAt - RECENT_MS && at <= endedAt + RECENT_MS;
  const near = records.filter((record) => isNear(record) || record.detail?.stopId === id);
  const incidents = new Set([id, ...near.flatMap(({ incident }) => incident ?? [])]);
  return records.filter((record) => isNear(record) || (record.incident !== null && incidents.has(record.incident)));
}

function isAnotherFleet(connection: Connection, records: TheirRecord[]): boolean {
  const peers = [...new Set(records.flatMap(({ peer }) => peer ?? []))];
  const ours = "SELECT 1 FROM records INDEXED BY by_peer WHERE peer = ? AND kind NOT GLOB 'merged.*' LIMIT 1";
  return peers.length > 0 && peers.every((peer) => connection.number(ours, peer) === null);
}

/** From the first announcement of a stop that both consoles recorded. A repeat, or a stop taken up later, says nothing. */
function clockAhead(connection: Connection, { id }: Incident, records: TheirRecord[]): number | null {
  const isFirst = (kind: string, detail: Record<string, unknown> | null): boolean =>
    kind === 'stop.pressed' || (kind === 'stop.heard' && detail?.repeat === false);
  const theirs = records.filter(({ kind, detail }) => isFirst(kind, detail)).reverse();
  const theirTimes = new Map<unknown, number>(theirs.map(({ detail, at }) => [detail?.stopId ?? null, at]));
  for (const { kind, at, detail: text } of filedUnder(connection, id, STOP_KINDS)) {
    const detail = parseDetail(text);
    const theirTime = theirTimes.get(detail.stopId);
    if (theirTime !== undefined && isFirst(kind, detail)) return theirTime - at;
  }
  return null;
}

function entryOf(record: TheirRecord, incident: string, source: Source, kinds: Set<string>): Entry {
  const { seq, mac, at, severity, drill } = record;
  const { publicKey, doubts } = source;
  if (kinds.size < MAX_KINDS) kinds.add(record.kind);
  // The label is in the summary, so that no list, search or export can show an entry without it.
  const label = `${doubts.length > 0 ? 'UNVERIFIED, from' : 'From'} ${source.console}${drill ? `, ${drill}` : ''}`;
  const from = {
    console: source.console,
    publicKey,
    verified: doubts.length === 0,
    seq,
    mac,
    incident: record.incident,
  };
  return toEntry(
    {
      at,
      severity,
      incident,
      kind: `merged.${kinds.has(record.kind) ? record.kind : 'other'}`,
      summary: `[${label}] ${record.summary}`,
      peer: record.peer ?? undefined,
      actor: record.actor ?? undefined,
      detail: { from, detail: record.detail },
      raw: record.rawBase64 === null ? undefined : Buffer.from(record.rawBase64, 'base64'),
      wireId: record.wireId ?? undefined,
      claimedAt: record.claimedAt ?? undefined,
    },
    MERGED_ORIGIN + hash('sha256', JSON.stringify([incident, publicKey, seq, mac]), 'base64url'),
  );
}
