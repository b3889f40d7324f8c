/** Records that a closing process could not write wait in these files for the next one. */
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync } from 'node:fs';
import { readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { END_OF_TIME, SEVERITIES } from '../../../shared/history.ts';
import { jsonOrUndefined } from '../../../shared/json.ts';
import { countOf } from '../../../shared/plain-text.ts';
import { readIfPresent, writePrivateFile } from '../../keys/files.ts';
import { toEntry, type Entry } from '../entry.ts';

const text = z.string().refine((value) => value.isWellFormed());
const time = z.number().int().min(0).max(END_OF_TIME);
const spoolSchema = z.array(
  z.object({
    at: time,
    kind: text,
    severity: z.enum(SEVERITIES),
    peer: text.nullable(),
    actor: text.nullable(),
    incident: text.nullable(),
    summary: text,
    detail: text.refine((json) => json.startsWith('{') && jsonOrUndefined(json) !== undefined).nullable(),
    raw: z
      .string()
      .regex(/^[0-9a-f]*$/)
      .refine((hex) => hex.length % 2 === 0)
      .nullable(),
    wireId: text.nullable(),
    claimedAt: time.nullable(),
  }),
);

const newFileIn = (folder: string): string => join(folder, `${Date.now()}-${randomUUID()}.json`);

export function spool(folder: string, entries: Entry[]): Promise<void> {
  return writePrivateFile(newFileIn(folder), JSON.stringify(entries));
}

/** For a record that comes after closing, when the process may end before anything else is awaited. */
export function spoolAtOnce(folder: string, entry: Entry): void {
  if (!existsSync(folder)) mkdirSync(folder, { mode: 0o700 });
  writeFileAtomic.sync(newFileIn(folder), JSON.stringify([entry]), { mode: 0o600 });
}

export async function drainSpool(folder: string, append: (entries: Entry[]) => Promise<unknown>): Promise<void> {
  if (!existsSync(folder)) return;
  for (const name of (await readdir(folder)).filter((file) => file.endsWith('.json')).sort()) {
    const path = join(folder, name);
    const content = await readIfPresent(path);
    if (content === null) continue;
    const { data: entries } = spoolSchema.safeParse(jsonOrUndefined(content.toString()));
    const summary = entries
      ? `${countOf(entries.length, 'record')} waited in a file while the history was failing or closed, unprotected until now`
      : `Waiting records could not be read. They are kept in ${path}.damaged`;
    await append([
      ...(entries ?? []).map((entry, index) => ({ ...entry, origin: `spool:${name}:${index}` })),
      toEntry({ kind: 'history.recovered', severity: 'warning', summary }, `spool:${name}`),
    ]);
    await (entries ? rm(path, { force: true }) : rename(path, `${path}.damaged`));
  }
}
