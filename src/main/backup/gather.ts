/** What goes into a backup: one fleet's whole folder and key store, less what is of no use on another machine. */
import { readdir, realpath, stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { readNamedFile } from '../../mesh/named-file.ts';
import { profileSchema, type Profile } from '../../shared/profile.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import type { JobContext } from '../audit/job-context.ts';
import { ANCHOR, type Secrets } from '../audit/secrets.ts';
import { withSnapshot } from '../audit/store/database.ts';
import { sealOf } from '../audit/store/seals.ts';
import { readJsonFile } from '../json-file.ts';
import { ifPresent, readIfPresent } from '../keys/files.ts';
import { profilePath } from '../settings/fleet-choice.ts';
import type { Contents, Files } from './container.ts';
import { isTheFleets, STATE_FILE } from './settings.ts';

export interface BackupContext extends JobContext {
  dir: string;
  secrets: Secrets & { all(): Promise<Record<string, string>> };
}

const DATABASE = 'history/history.db';
const CHECKPOINT = 'history/checkpoint.json';
const LEFT_OUT = new Set([
  // These are taken by other means.
  ...['keys', CHECKPOINT, DATABASE, `${DATABASE}-wal`, `${DATABASE}-shm`],
  // These concern only the processes running here.
  ...['history-running', 'history-transfers', 'history-upkeep', 'recent-fleet', 'sign-in-failures.json', STATE_FILE],
]);
const MAX_FILES = 1_000_000;

export async function gather(
  { dir, paths, secrets, step }: BackupContext,
  fleet: string,
  scratch: string,
): Promise<{ contents: Contents; files: Files }> {
  // The checkpoints are read before the database and all else after it, so the copy lacks nothing that they name.
  const anchor = await secrets.anchor();
  const checkpoint = await readIfPresent(paths.checkpoint);
  const copy = join(scratch, 'history.db');
  const at = Date.now();
  const { archives } = await withSnapshot(paths.database, async (connection) => {
    await connection.database.backup(copy, {
      progress({ totalPages, remainingPages }) {
        step('Copying the history', totalPages - remainingPages, totalPages);
        return 2000;
      },
    });
    return sealOf(connection);
  });
  const files: Files = new Map([[DATABASE, copy]]);
  if (checkpoint) files.set(CHECKPOINT, checkpoint);
  await addFolder(files, dir, '', []);
  const notes = archives
    .filter(({ name, folder }) => folder !== null && !files.has(`history/archives/${name}`))
    .map(({ name, folder }) => `The archive ${name} is kept in ${folder ?? ''}, and is not in the backup.`);
  const named = addNamedFiles(files, dir, notes);
  const all = { ...(await secrets.all()), [ANCHOR]: anchor ?? 'none' };
  return { files, contents: { at, host: hostname(), fleet, secrets: all, named, notes } };
}

/** Links are followed, because what they point at would be lost with the machine too. */
async function addFolder(files: Files, folder: string, prefix: string, above: string[]): Promise<void> {
  const real = await realpath(folder);
  if (above.includes(real)) return;
  for (const name of await readdir(folder)) {
    if ((prefix === '' && !isTheFleets(name)) || LEFT_OUT.has(prefix + name) || name.endsWith('.lock')) continue;
    const path = join(folder, name);
    const found = await ifPresent(stat(path));
    if (found?.isDirectory()) await addFolder(files, path, `${prefix}${name}/`, [...above, real]);
    else if (found?.isFile()) files.set(prefix + name, path);
    if (files.size > MAX_FILES) throw new Refusal('The data folder holds over a million files.');
  }
}

/** The profile names these by path, often outside the data folder, and no console reaches its fleet without them. */
function addNamedFiles(files: Files, dir: string, notes: string[]): Contents['named'] {
  let profile: Profile | null;
  try {
    profile = readJsonFile(profilePath(dir), profileSchema);
  } catch (error) {
    notes.push(`The files that the profile names are not in the backup: ${messageOf(error)}`);
    return {};
  }
  if (!profile) notes.push('No profile is saved, so the address and certificates of the fleet are not in the backup.');
  const named: Contents['named'] = {};
  for (const [part, path] of Object.entries({ ...profile?.tls, aclFile: profile?.aclFile })) {
    if (!path) continue;
    const name = `restored-files/${part === 'aclFile' ? 'acl.json5' : `${part}.pem`}`;
    try {
      files.set(name, Buffer.from(readNamedFile(path)));
      named[part] = name;
    } catch (error) {
      notes.push(`${path}, which the profile names, is not in the backup: ${messageOf(error)}`);
    }
  }
  return named;
}
