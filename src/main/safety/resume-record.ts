/** A console's signed word that certain stops were released, kept for consoles that were away at the time. */
import { z } from 'zod';
import { signStatement, verifyStatement, type Signer } from '../../mesh/signing.ts';

const PURPOSE = 'resume-record';

export const resumeRecordSchema = z.object({
  stops: z.array(z.string().regex(/^[0-9a-f]{32}$/)).max(64),
  at: z.number().int(),
  by: z.string().max(200),
  reason: z.string().max(2000),
  /** Null when no key was at hand. Such a record serves only the workstation that wrote it. */
  key: z.string().max(64).nullable(),
  sig: z.string().max(128).nullable(),
});
export type ResumeRecord = z.infer<typeof resumeRecordSchema>;

export function makeResumeRecord(
  facts: Pick<ResumeRecord, 'stops' | 'by' | 'reason'>,
  signer: Signer | null,
): ResumeRecord {
  const fields = { ...facts, at: Date.now(), key: signer?.publicKey ?? null };
  return { ...fields, sig: signer && signStatement(PURPOSE, fields, signer) };
}

export function isAuthentic({ sig, ...fields }: ResumeRecord): boolean {
  return verifyStatement(PURPOSE, fields, sig, fields.key);
}
