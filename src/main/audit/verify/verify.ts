import { publicKeyOf, type Checkpoint } from '../../../mesh/witness/checkpoint.ts';
import type { Problem, Verification } from '../../../shared/history-jobs.ts';
import { countOf } from '../../../shared/plain-text.ts';
import { loadAttachment, lostAttachment } from '../attachments.ts';
import type { JobContext } from '../job-context.ts';
import { attachments } from '../read/incidents.ts';
import { parseDetail } from '../read/records.ts';
import { holds } from '../store/chain.ts';
import { contradiction, readOwnCheckpoints } from '../store/checkpoints.ts';
import { withSnapshot, type Connection } from '../store/database.ts';
import { archivedThrough, restoresOf, sealOf } from '../store/seals.ts';
import { problemFrom } from './damage.ts';
import { checkLinks, MAX_PROBLEMS } from './links.ts';
import { describeRestore, sortTestimonies, type Offered } from './witnessed.ts';

export type Findings = Pick<
  Verification,
  'records' | 'archived' | 'lost' | 'problems' | 'notes' | 'checkpoint' | 'witnessed'
> & {
  /** Set when a checkpoint shows that the chain, though sound in itself, is not the one written: how far it still is. */
  provenThrough?: number;
};

const NOTHING = { records: 0, archived: 0, lost: [], notes: [], checkpoint: null, witnessed: null };

export function findingsFrom(error: unknown): Findings {
  return { ...NOTHING, problems: [problemFrom(error)] };
}

/** Checks everything but the indexes, then lets `then` read the very records that were checked. */
export async function examine<Result>(
  context: JobContext,
  testimonies: Offered[],
  then: (findings: Findings, connection: Connection) => Result | Promise<Result>,
): Promise<Result> {
  const { paths, secrets } = context;
  const own = await readOwnCheckpoints(paths, secrets);
  const signingKey = await secrets.findSigningKey();
  const publicKey = signingKey && publicKeyOf(signingKey);

  return withSnapshot(paths.database, async (connection) => {
    const restores = restoresOf(connection);
    const { binding: witnessed, lost, ignored, unheard } = sortTestimonies(testimonies, publicKey, restores);
    const wanted = new Set([...witnessed, ...own.checkpoints].map(({ seq }) => seq));
    const { archivedMacs, ...walk } = await checkLinks(connection, context, wanted);
    const { records, problems } = walk;
    const notes = [...sealOf(connection).notes, ...restores.map((restore) => describeRestore(restore, lost))];
    const findings: Findings = { ...NOTHING, ...walk, lost, notes };
    const agrees = (held: Checkpoint): boolean => archivedMacs.get(held.seq) === held.mac || holds(connection, held);
    const against = (held: Checkpoint): ReturnType<typeof contradiction> =>
      contradiction(connection, held, archivedMacs);
    const report = (verdict: Problem['verdict'], message: string, seq: number | null = null): void => {
      if (!problems.some((problem) => problem.message === message)) problems.push({ verdict, seq, message });
    };

    for (const { seq, at, witness } of witnessed.filter(agrees)) {
      findings.witnessed = { seq, at, witness };
    }
    const linksHold = problems.length === 0;
    for (const checkpoint of [witnessed.find(against), ...own.checkpoints]) {
      const found = checkpoint && against(checkpoint);
      if (!found) continue;
      const source =
        'witness' in checkpoint ? `the checkpoint held by ${String(checkpoint.witness)}` : 'the signed checkpoint';
      const rewritten = linksHold && found.seq === checkpoint.seq && checkpoint.seq <= records;
      const agreed = witnessed.findLast((held) => held.seq < checkpoint.seq && agrees(held))?.seq ?? 0;
      if (rewritten) findings.provenThrough ??= agreed;
      report('broken', `${found.message} This is shown by ${source}.`, found.seq);
    }

    const latest = own.checkpoints.toSorted((a, b) => a.seq - b.seq).at(-1);
    findings.checkpoint = latest ? { seq: latest.seq, at: latest.at } : null;
    if (own.fault !== null) report('broken', own.fault);
    else if (!latest)
      report(
        'unverifiable',
        records === 0 ? 'There is no history here.' : 'There is no checkpoint, so a cut tail would not show.',
      );
    else if (own.checkpoints.some((checkpoint) => checkpoint.publicKey !== publicKey))
      report('unverifiable', 'The key that signed the checkpoint is not in the key store.');

    for (const witness of unheard) {
      report(
        'unverifiable',
        `No checkpoint in ${witness} was signed by this history's key. If they came from this console, its keys and history have been replaced.`,
      );
    }
    if (ignored > 0)
      findings.notes.push(`Ignored ${countOf(ignored, 'checkpoint')} that this history's key did not sign.`);
    if (latest && latest.seq < records)
      findings.notes.push(`No checkpoint covers the records after ${latest.seq} yet.`);
    if (witnessed.length + lost.length === 0) {
      findings.notes.push('No witness was heard, so a rewrite by someone who holds the keys would not show.');
    }
    readNotices(connection, findings);
    const sealed = archivedThrough(connection);
    for (const attachment of attachments(connection, {}).filter(({ seq }) => seq > sealed)) {
      context.step('Checking attachments', attachment.seq, records);
      if (await loadAttachment(paths.attachments, attachment)) continue;
      // It may have gone to an archive since this check began.
      if (attachment.seq > (await withSnapshot(paths.database, archivedThrough)))
        report('broken', lostAttachment(attachment));
    }
    return then(findings, connection);
  });
}

/** What the writer found earlier, and put in the chain before a new checkpoint could hide it. */
function readNotices(connection: Connection, { problems, notes }: Findings): void {
  for (const { seq, kind, summary, detail } of connection.all<{
    seq: number;
    kind: string;
    summary: string;
    detail: string | null;
  }>(
    `SELECT seq, kind, summary, detail FROM records WHERE kind IN ('history.broken', 'history.restarted', 'history.key-lost')
    ORDER BY seq LIMIT ${MAX_PROBLEMS}`,
  )) {
    if (kind === 'history.restarted') notes.push(summary);
    else if (kind === 'history.key-lost') problems.push({ verdict: 'unverifiable', seq: null, message: summary });
    else {
      const faulty = parseDetail(detail).seq;
      problems.push({
        verdict: 'broken',
        seq: typeof faulty === 'number' ? faulty : null,
        message: `Noted in record ${seq}: ${summary}`,
      });
    }
  }
}
