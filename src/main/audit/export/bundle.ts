/** An evidence bundle is JSON Lines: a header, records and attachments, then a signature over every byte before it. */
import { createHash, type KeyObject } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { z } from 'zod';
import { signText } from '../../../mesh/signing.ts';
import { isSignedBy, publicKeyOf, publicKeySchema } from '../../../mesh/witness/checkpoint.ts';
import type { BundleVerification, Verification } from '../../../shared/history-jobs.ts';
import { END_OF_TIME } from '../../../shared/history.ts';
import { jsonOrUndefined } from '../../../shared/json.ts';
import { countOf } from '../../../shared/plain-text.ts';
import { Refusal } from '../../../shared/refusal.ts';
import type { JobContext } from '../job-context.ts';
import { describeFilter } from '../../../shared/history-filter.ts';
import type { ExportSource } from './source.ts';
import { jsonLine, withTime } from './tables.ts';

const FORMAT = 'allstop-bundle-1';
/** The header and the signature each fit in this many bytes. */
const EDGE_BYTES = 256 * 1024;

const headerSchema = z.object({
  format: z.literal(FORMAT),
  publicKey: publicKeySchema,
  exportedAt: z.number().min(0).max(END_OF_TIME),
  exportedBy: z.string(),
  host: z.string().optional(),
  filter: z.string(),
  source: z.object({ verdict: z.enum(['intact', 'broken', 'unverifiable']), headline: z.string() }),
});
const trailerSchema = z.object({ records: z.int(), attachments: z.int(), sha256: z.string(), signature: z.string() });
type Trailer = z.infer<typeof trailerSchema>;

const statement = ({ records, attachments, sha256 }: Omit<Trailer, 'signature'>): string =>
  `${FORMAT}\n${records}\n${attachments}\n${sha256}`;

export async function* bundle(
  source: ExportSource,
  verification: Verification,
  key: KeyObject,
): AsyncGenerator<string> {
  const digest = createHash('sha256');
  const signed = (value: unknown): string => {
    const text = jsonLine(value);
    digest.update(text);
    return text;
  };
  yield signed({
    format: FORMAT,
    publicKey: publicKeyOf(key),
    exportedAt: Date.now(),
    exportedBy: source.actor,
    host: hostname(),
    filter: describeFilter(source.filter),
    source: verification,
  });
  let attachments = 0;
  for (const page of source.pages) {
    yield page.map((record) => signed({ record: withTime(record) })).join('');
    for (const record of page) {
      const found = await source.attachmentOf(record);
      if (!found) continue;
      attachments++;
      const { content, ...attachment } = found;
      yield signed({ attachment, base64: content.toString('base64') });
    }
  }
  const totals = { records: source.total, attachments, sha256: digest.digest('hex') };
  yield jsonLine({ ...totals, signature: signText(statement(totals), key) });
}

export interface BundleRequest {
  path: string;
  /** The key that the reader trusts. A bundle names its own, but so would a forgery. */
  publicKey: string | null;
}

/** The part of the file that the signature covers. */
export interface SignedPart {
  bytes: number;
  sha256: string;
  host: string | undefined;
}

/** `signed` is null unless the signature holds. */
interface CheckedBundle {
  verification: BundleVerification;
  signed: SignedPart | null;
}

export async function verifyBundle(context: JobContext, request: BundleRequest): Promise<BundleVerification> {
  return (await checkBundle(context, request)).verification;
}

export async function checkBundle({ step }: JobContext, { path, publicKey }: BundleRequest): Promise<CheckedBundle> {
  if (publicKey !== null && !publicKeySchema.safeParse(publicKey).success) {
    throw new Refusal('That is not a public key. `allstop audit key` prints one of 43 characters.');
  }
  const { size } = await stat(path);
  const readPart = async (start: number): Promise<Buffer> =>
    Buffer.concat(await createReadStream(path, { start, end: start + EDGE_BYTES - 1 }).toArray());
  const [firstLine = ''] = (await readPart(0)).toString().split('\n', 1);
  const { data: header } = headerSchema.safeParse(jsonOrUndefined(firstLine));
  const broken = (why: string): CheckedBundle => ({
    verification: { verdict: 'broken', headline: `Broken: ${why}`, contents: null },
    signed: null,
  });
  if (!header)
    return broken('This is not an evidence bundle that this Allstop knows, or its first line has been altered.');

  const tail = await readPart(Math.max(0, size - EDGE_BYTES));
  const lastLine = tail.subarray(tail.lastIndexOf('\n', -2) + 1);
  const { data: trailer } = trailerSchema.safeParse(jsonOrUndefined(lastLine.toString()));
  if (!trailer || lastLine.length === size)
    return broken('The bundle does not end with its signature. It was cut short or added to.');
  // The last line is outside the hash, so it must be exactly what would have been written.
  const exact =
    lastLine.toString() === jsonLine(trailer) &&
    Buffer.from(trailer.signature, 'base64url').toString('base64url') === trailer.signature;

  const digest = createHash('sha256');
  const body = createReadStream(path, { end: size - lastLine.length - 1, highWaterMark: 1024 * 1024 });
  for await (const chunk of body) {
    step('Checking the bundle', body.bytesRead, size);
    digest.update(chunk as Buffer);
  }
  if (
    !exact ||
    digest.digest('hex') !== trailer.sha256 ||
    !isSignedBy(header.publicKey, statement(trailer), trailer.signature)
  ) {
    return broken(
      'The bundle has changed since it was signed. A change of line endings counts too, so copy it again unedited.',
    );
  }
  if (publicKey !== null && publicKey !== header.publicKey)
    return broken(`The bundle was signed by another key, ${header.publicKey}.`);

  const { exportedAt, exportedBy, filter, source } = header;
  const { records, attachments } = trailer;
  const contents = { publicKey: header.publicKey, exportedAt, exportedBy, filter, source, records, attachments };
  const signed = { bytes: size - lastLine.length, sha256: trailer.sha256, host: header.host };
  return { verification: judge(contents, publicKey), signed };
}

/** For a bundle that is as it was signed. */
function judge(contents: NonNullable<BundleVerification['contents']>, publicKey: string | null): BundleVerification {
  const { source, records, attachments } = contents;
  if (source.verdict !== 'intact') {
    const headline = `The bundle is as it was signed, but the history it came from was not intact. ${source.headline}`;
    return { verdict: source.verdict, headline, contents };
  }
  if (publicKey === null) {
    const headline = `Cannot verify: the bundle is signed by ${contents.publicKey}, but no trusted key was given to compare. Get it from \`allstop audit key\` on the console that made the bundle.`;
    return { verdict: 'unverifiable', headline, contents };
  }
  const headline = `Intact: ${countOf(records, 'record')} and ${countOf(attachments, 'attachment')}, signed by ${publicKey}.`;
  return { verdict: 'intact', headline, contents };
}
