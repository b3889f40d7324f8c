/** The backups in a folder. Each is a folder of three files, which gets its name only once it has been verified. */
import { createHmac } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { z } from 'zod';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import { renameDurably } from '../audit/durable.ts';
import { readJsonFile } from '../json-file.ts';

export const FILES = { data: 'data.tar.gz.age', identity: 'identity.age', label: 'label.json' };
export const DRAFT = '.part';
const NAME = /^backup-\d{8}T\d{9}Z$/;

export const labelSchema = z.object({ format: z.number(), sha256: z.string(), mark: z.string() });

export const nameAt = (at: number): string => `backup-${new Date(at).toISOString().replace(/[-:.]/g, '')}`;

/** Only the data folder that made a backup knows its recipient, and so can tell it from another's. */
export const markOf = (recipient: string, name: string): string =>
  createHmac('sha256', recipient).update(name).digest('hex');

/** Newest first. */
export async function backupsIn(folder: string): Promise<string[]> {
  const names = (await readdir(folder)).filter((name) => NAME.test(name));
  return names.sort((a, b) => (a < b ? 1 : -1)).map((name) => join(folder, name));
}

/** Takes one backup, or the folder that holds them, and then gives the newest. */
export async function chooseBackup(path: string): Promise<string> {
  if (Object.values(FILES).some((file) => existsSync(join(path, file)))) return path;
  const [newest] = await backupsIn(path).catch((error: unknown) => {
    throw new Refusal(`${path} cannot be read: ${messageOf(error)}`);
  });
  if (newest === undefined)
    throw new Refusal(`${path} holds no backup. Name an allstop-backups-… folder, or one backup-… inside it.`);
  return newest;
}

async function isOurs(path: string, recipient: string): Promise<boolean> {
  try {
    if (readJsonFile(join(path, FILES.label), labelSchema)?.mark !== markOf(recipient, basename(path))) return false;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
  return (await readdir(path)).every((file) => Object.values(FILES).includes(file));
}

/** Clears what a killed run left. */
export async function removeDrafts(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    if (name.endsWith(DRAFT) && NAME.test(name.slice(0, -DRAFT.length)))
      await rm(join(folder, name), { recursive: true, force: true });
  }
}

/** `verified` is kept whatever its date. Returns the names of those removed. */
export async function prune(folder: string, recipient: string, keep: number, verified: string): Promise<string[]> {
  const others: string[] = [];
  for (const path of await backupsIn(folder))
    if (path !== verified && (await isOurs(path, recipient))) others.push(path);
  const surplus = others.slice(keep - 1);
  // Renamed first, so that a half-removed backup is never taken for one.
  for (const path of surplus) await renameDurably(path, path + DRAFT);
  await removeDrafts(folder);
  return surplus.map((path) => basename(path));
}
