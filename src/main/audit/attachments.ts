/** Attachments are files beside the database, named by their hash. A record in the chain vouches for each. */
import { hash } from 'node:crypto';
import { utimes } from 'node:fs/promises';
import { join } from 'node:path';
import type { Attachment } from '../../shared/history-views.ts';
import { Refusal } from '../../shared/refusal.ts';
import { readIfPresent, writePrivateFile } from '../keys/files.ts';

export const MAX_ATTACHMENT_BYTES = 8 * 1024 * 1024;

export async function saveAttachment(folder: string, content: Buffer): Promise<string> {
  if (content.length > MAX_ATTACHMENT_BYTES) throw new Refusal('An attachment may hold at most 8 MiB.');
  const sha256 = hash('sha256', content);
  const path = join(folder, sha256);
  // Incidents that overlap share their pieces. A recent time keeps an archiving that is under way from removing it.
  if ((await readIfPresent(path))?.equals(content)) await utimes(path, new Date(), new Date());
  else await writePrivateFile(path, content);
  return sha256;
}

/** Null if the file is missing or is not the one that was recorded. */
export async function loadAttachment(folder: string, { sha256 }: Attachment): Promise<Buffer | null> {
  const content = /^[0-9a-f]{64}$/.test(sha256) ? await readIfPresent(join(folder, sha256)) : null;
  return content && hash('sha256', content) === sha256 ? content : null;
}

export function lostAttachment({ name, seq }: Attachment): string {
  return `The attachment "${name}" of record ${seq} is missing or has been altered.`;
}
