/** Reads the records out of an evidence bundle whose signature has been checked. */
import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { z } from 'zod';
import { END_OF_TIME, SEVERITIES } from '../../shared/history.ts';
import { jsonOrUndefined } from '../../shared/json.ts';
import { countOf } from '../../shared/plain-text.ts';
import { Refusal } from '../../shared/refusal.ts';
import type { SignedPart } from '../audit/export/bundle.ts';
import type { JobContext } from '../audit/job-context.ts';
import { linesOf } from '../audit/lines.ts';

const MAX_RECORDS = 50_000;
const MAX_RECORD_BYTES = 48 * 1024 * 1024;
/** An attachment of 8 MiB, in base64. */
const MAX_LINE_BYTES = 12 * 1024 * 1024;
const ATTACHMENT = Buffer.from('{"attachment":');

const name = z.string().max(300);
const recordSchema = z.object({
  seq: z.int().positive(),
  at: z.int().min(0).lt(END_OF_TIME),
  kind: name,
  severity: z.enum(SEVERITIES),
  peer: name.nullable(),
  actor: name.nullable(),
  incident: name.nullable(),
  summary: z.string(),
  detail: z.record(z.string(), z.unknown()).nullable(),
  rawBase64: z.base64().nullable(),
  wireId: name.nullable(),
  claimedAt: z.number().nullable(),
  mac: name,
  drill: name.nullish(),
});
export type TheirRecord = z.infer<typeof recordSchema>;
const lineSchema = z.object({ record: recordSchema });

export async function readRecords({ step }: JobContext, path: string, signed: SignedPart): Promise<TheirRecord[]> {
  const stream = createReadStream(path, { end: signed.bytes - 1 });
  const digest = createHash('sha256');
  const records: TheirRecord[] = [];
  let [number, bytes] = [0, 0];
  for await (const lines of linesOf(stream, MAX_LINE_BYTES)) {
    step('Reading the bundle', stream.bytesRead, signed.bytes);
    for (const line of lines) {
      if (!line) throw new Refusal(`Line ${number + 1} of the bundle is longer than any that Allstop writes.`);
      digest.update(line).update('\n');
      if (++number === 1 || line.subarray(0, ATTACHMENT.length).equals(ATTACHMENT)) continue;
      if (records.length >= MAX_RECORDS || (bytes += line.length) > MAX_RECORD_BYTES) {
        throw new Refusal(
          `A merge takes at most ${countOf(MAX_RECORDS, 'record')} and 48 MiB of them. Export the one incident.`,
        );
      }
      const { data } = lineSchema.safeParse(jsonOrUndefined(line.toString()));
      if (!data) throw new Refusal(`Line ${number} of the bundle is not a record that this Allstop knows.`);
      records.push(data.record);
    }
  }
  // The file may be on a shared drive, so what is merged must be the very bytes that were checked.
  if (digest.digest('hex') !== signed.sha256) throw new Refusal('The bundle changed while it was being read.');
  return records;
}
