import { createSecretKey, hash, type KeyObject } from 'node:crypto';
import { open, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { z } from 'zod';
import { errorCode } from '../../../shared/error-code.ts';
import type { ImportProblem, ImportReport } from '../../../shared/history-jobs.ts';
import { jsonOrUndefined } from '../../../shared/json.ts';
import { countOf } from '../../../shared/plain-text.ts';
import { messageOf, Refusal } from '../../../shared/refusal.ts';
import { MAX_EVIDENCE_BYTES, toEntry, type Entry } from '../entry.ts';
import type { JobContext } from '../job-context.ts';
import { linesOf } from '../lines.ts';
import { Chain } from '../store/chain.ts';
import { openForWriting } from '../store/database.ts';
import { appendPatiently, BATCH, MAX_KINDS } from './append.ts';
import { Numbering } from './numbering.ts';
import { readRow } from './robot-row.ts';

const MAX_LISTED = 1000;
const MAX_UNREADABLE_LINES = 1000;
const MAX_BYTES = 2 * 1024 ** 3;
const TOO_LARGE = 'One import takes at most 2 GiB of logs.';
const GZIP_MAGIC = 0x1f8b;
const countersSchema = z.record(z.string(), z.number().int());

export interface LogFile {
  path: string;
  /** What to call it in the report. */
  name: string;
}

export interface ImportRequest {
  files: LogFile[];
  fleetKey: string | null;
  actor: string;
}

/** Rows are committed as they are read, so an import that is cut short can simply be run again. */
export async function importLogs(
  context: JobContext,
  { files, fleetKey, actor }: ImportRequest,
): Promise<ImportReport> {
  const sizes = await Promise.all(files.map(async ({ path }) => (await stat(path)).size));
  const total = sizes.reduce((sum, size) => sum + size, 0);
  if (total > MAX_BYTES) throw new Refusal(TOO_LARGE);
  const connection = openForWriting(context.paths.database);
  try {
    connection.database.pragma('cache_size = -32000');
    const run = new Import(
      new Chain(connection, context.secrets),
      fleetKey === null ? null : createSecretKey(fleetKey, 'utf8'),
    );
    let done = 0;
    for (const [index, file] of files.entries()) {
      await run.read(file, (bytes) => {
        context.step(`Importing ${file.name}`, done + bytes, total);
      });
      done += sizes[index] ?? 0;
    }
    return await run.finish(actor, files);
  } finally {
    connection.database.close();
  }
}

class Import {
  readonly #chain: Chain;
  readonly #key: KeyObject | null;
  readonly #numbering = new Numbering();
  readonly #kinds = new Set<string>();
  readonly #problems: ImportProblem[] = [];
  readonly #notices: Entry[] = [];
  readonly #counts = { unreadable: 0, 'bad-signature': 0, unsigned: 0, gap: 0, 'reused-seq': 0 };
  readonly #totals = { rows: 0, added: 0, verified: 0, unchecked: 0 };
  #batch: Entry[] = [];
  #bytes = 0;
  /** A sum over the rows, so that the same ones in another order are the same import. */
  #fingerprint = 0n;

  constructor(chain: Chain, key: KeyObject | null) {
    this.#chain = chain;
    this.#key = key;
  }

  async read({ path, name: file }: LogFile, onProgress: (bytes: number) => void): Promise<void> {
    const handle = await open(path);
    const { buffer: magic } = await handle.read(Buffer.alloc(2), 0, 2, 0);
    const stream = handle.createReadStream({ start: 0 });
    // An error on either stream reaches the loop below.
    const chunks = magic.readUInt16BE() === GZIP_MAGIC ? pipeline(stream, createGunzip(), () => undefined) : stream;
    const unreadableBefore = this.#counts.unreadable;
    let line = 0;
    let batchBytes = 0;
    try {
      for await (const lines of linesOf(this.#limited(chunks), MAX_EVIDENCE_BYTES)) {
        onProgress(stream.bytesRead);
        for (const bytes of lines) {
          this.#take(bytes, file, ++line);
          batchBytes += bytes?.length ?? 0;
          const binary = line === 1 && bytes?.includes(0) === true && bytes[0] !== 0;
          if (!binary && this.#counts.unreadable - unreadableBefore < MAX_UNREADABLE_LINES) continue;
          const why = binary ? 'This is not UTF-8 text' : 'Too many lines are unreadable';
          this.#flag({ kind: 'unreadable', file, line, message: `${why}, so the rest of the file was not read.` });
          return;
        }
        if (this.#batch.length < BATCH && batchBytes < 8 * MAX_EVIDENCE_BYTES) continue;
        batchBytes = 0;
        await this.#commit();
      }
    } catch (error) {
      if (!errorCode(error).startsWith('Z_')) throw error;
      const message = `The gzip data is damaged or cut short from about here (${messageOf(error)}).`;
      this.#flag({ kind: 'unreadable', file, line: line + 1, message });
    } finally {
      stream.destroy();
    }
  }

  async finish(actor: string, files: LogFile[]): Promise<ImportReport> {
    await this.#commit();
    const { gaps, peers, absent } = this.#numbering.finish();
    for (const gap of gaps) this.#flag(gap);
    const { rows, added, verified, unchecked } = this.#totals;
    const counts = this.#counts;
    const faults = Object.entries({
      'bad signature': counts['bad-signature'],
      'unsigned row': counts.unsigned,
      gap: counts.gap,
      'reused number': counts['reused-seq'],
      'unreadable line': counts.unreadable,
    }).flatMap(([noun, count]) => (count > 0 ? [countOf(count, noun)] : []));
    const verdict = faults.length > 0 ? 'broken' : rows > 0 && verified === rows ? 'intact' : 'unverifiable';
    const headline = [
      `${countOf(rows, 'row')} read, ${added.toLocaleString('en-US')} new, ${verified.toLocaleString('en-US')} verified.`,
      rows === 0 && faults.length === 0 ? 'The files are empty.' : '',
      faults.length > 0 ? `Found ${faults.join(', ')}.` : '',
      absent.length > 0
        ? `The counters name ${countOf(absent.length, 'peer')} with no rows here, rotated out or removed: ${absent.slice(0, 5).join(', ').slice(0, 300)}.`
        : '',
      unchecked > 0 ? "Signatures were not checked: the fleet's audit key (STRANDS_MESH_AUDIT_PSK) is not set." : '',
    ]
      .filter(Boolean)
      .join(' ');
    if (rows > 0) {
      const detail = { files: files.map(({ name }) => name), ...this.#totals, counts };
      const severity = verdict === 'intact' ? 'info' : 'warning';

      const origin = `import:${hash('sha256', JSON.stringify([String(this.#fingerprint), verified, counts]), 'base64url')}`;
      const summary = `Imported robots' logs. ${headline}`;
      await appendPatiently(this.#chain, [
        ...this.#notices,
        toEntry({ kind: 'import.finished', severity, summary, actor, detail }, origin),
      ]);
    }
    return { verdict, headline, ...this.#totals, known: rows - added, counts, problems: this.#problems, peers };
  }

  /** What a gzipped file holds is known only as it is read. */
  async *#limited(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      if ((this.#bytes += chunk.length) > MAX_BYTES) throw new Refusal(TOO_LARGE);
      yield chunk;
    }
  }

  #take(bytes: Buffer | null, file: string, line: number): void {
    // Trimming also removes a carriage return and a byte-order mark.
    const text = bytes?.toString().trim();
    if (text === '') return;
    if (text !== undefined && basename(file).startsWith('mesh_audit.seq')) {
      const { data: counters } = countersSchema.safeParse(jsonOrUndefined(text));
      for (const [peer, seq] of Object.entries(counters ?? {})) this.#numbering.expect(peer, seq, file);
      if (counters) return;
    }
    const row = text === undefined ? 'It is longer than 1 MiB.' : readRow(text, this.#key, file, line);
    if (typeof row === 'string') {
      this.#flag({ kind: 'unreadable', file, line, message: row }, text);
      return;
    }
    this.#totals.rows++;
    if (this.#kinds.size < MAX_KINDS) this.#kinds.add(row.entry.kind);
    this.#batch.push(this.#kinds.has(row.entry.kind) ? row.entry : { ...row.entry, kind: 'robot.event' });
    this.#fingerprint += Buffer.from(row.id, 'base64url').readBigUInt64BE();
    if (row.signature === 'verified' || row.signature === 'unchecked') this.#totals[row.signature]++;
    else
      this.#flag({ kind: row.signature, file, line, message: `Row ${row.seq} of ${row.peer}: ${row.complaint}` }, text);
    const reuse = this.#numbering.see(row, file, line);
    if (reuse) this.#flag(reuse, text);
  }

  #flag(problem: ImportProblem, text = ''): void {
    this.#counts[problem.kind]++;
    if (this.#problems.length >= MAX_LISTED) return;
    const { kind, file, line } = problem;
    const message = problem.message.slice(0, 600);
    this.#problems.push({ kind, file, line, message });
    const summary = `${file}${line === null ? '' : `, line ${line}`}: ${message}`;
    const raw = text === '' ? undefined : Buffer.from(text.slice(0, 4096));
    const origin = `problem:${hash('sha256', `${kind}${message}${text}`, 'base64url')}`;
    this.#notices.push(
      toEntry({ kind: 'import.problem', severity: 'warning', summary, detail: { kind, file, line }, raw }, origin),
    );
  }

  async #commit(): Promise<void> {
    this.#totals.added += await appendPatiently(this.#chain, this.#batch);
    this.#batch = [];
  }
}
