/** Brings a backup back into an empty data folder. All of it is checked and prepared aside before any is moved in. */
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { Environment } from '../../shared/variables.ts';
import type { RestoreReport } from '../../shared/backup.ts';
import { isoTime } from '../../shared/history-filter.ts';
import { profileSchema } from '../../shared/profile.ts';
import { Refusal } from '../../shared/refusal.ts';
import { syncFolder } from '../audit/durable.ts';
import { openHistory } from '../audit/history.ts';
import type { Control } from '../audit/job-thread.ts';
import { readJsonFile, writeJsonFile } from '../json-file.ts';
import { openKeyStore } from '../keys/open-key-store.ts';
import { operatorName } from '../operator/credentials.ts';
import { profilePath, saveProfile } from '../settings/fleet-choice.ts';
import type { Inspection } from './inspect.ts';
import { backupJobs } from './jobs.ts';
import { disarmOldOrders } from './old-orders.ts';
import { NOT_THE_FLEETS, readSettings, SETTINGS_FILE } from './settings.ts';
import { chooseBackup } from './shelf.ts';

const STAGING = '.restoring-';
/** Written once the staged folder is complete, so that a restore killed while moving in can be finished. */
const READY = 'restore-ready.json';
const readySchema = z.custom<RestoreReport>((value) => typeof value === 'object' && value !== null);

export interface RestoreRequest {
  backup: string;
  passphrase: string;
  dataDir: string;
  env: Environment;
}

export async function restoreBackup(request: RestoreRequest, control: Control = {}): Promise<RestoreReport> {
  const { dataDir, passphrase, env } = request;
  const backup = await chooseBackup(request.backup);
  const stale = (await namesIn(dataDir)).filter((name) => name.startsWith(STAGING)).map((name) => join(dataDir, name));
  for (const staged of stale) {
    const report = readJsonFile(join(staged, READY), readySchema);
    if (report?.backup === backup) return moveIn(staged, dataDir, report);
  }
  await requireEmpty(dataDir);
  const run = backupJobs(dataDir, openKeyStore(dataDir, env));
  const identity = await run('unlock', { backup, passphrase }, control);

  const made = await mkdir(dataDir, { recursive: true, mode: 0o700 });
  // Its name is new each time, because the OS key store files secrets under the folder that they were made for.
  const staged = await mkdtemp(join(dataDir, STAGING));
  let report: RestoreReport;
  try {
    const inspection = await run('inspect', { backup, identity, into: staged }, control);
    report = await prepare(staged, inspection, { ...request, backup });
    await requireEmpty(dataDir);
    await writeJsonFile(join(staged, READY), report);
  } catch (error) {
    await rm(staged, { recursive: true, force: true });
    if (made !== undefined && (await namesIn(dataDir)).length === 0) await rm(dataDir, { recursive: true });
    throw error;
  }
  for (const folder of stale) await rm(folder, { recursive: true, force: true });
  return moveIn(staged, dataDir, report);
}

const namesIn = async (dir: string): Promise<string[]> => (existsSync(dir) ? readdir(dir) : []);

async function requireEmpty(dir: string): Promise<void> {
  const found = (await namesIn(dir)).filter((name) => !NOT_THE_FLEETS.includes(name) && !name.startsWith(STAGING));
  if (found.length > 0) {
    throw new Refusal(
      `A backup is restored only into an empty data folder, and ${dir} holds ${found.slice(0, 3).join(', ')}. Nothing was changed.`,
    );
  }
}

async function prepare(
  staged: string,
  { contents, verification, publicKey, lastSeq }: Inspection,
  { backup, dataDir, env }: RestoreRequest,
): Promise<RestoreReport> {
  const { at, host, secrets, tls } = contents;
  const keys = openKeyStore(staged, env);
  for (const [name, secret] of Object.entries(secrets)) await keys.set(name, secret);

  const profile = Object.keys(tls).length > 0 ? readJsonFile(profilePath(staged), profileSchema) : null;
  if (profile) {
    const moved = Object.fromEntries(Object.entries(tls).map(([role, name]) => [role, join(dataDir, name)]));
    await saveProfile(staged, profileSchema.parse({ ...profile, tls: moved }));
  }
  await writeJsonFile(join(staged, SETTINGS_FILE), { ...readSettings(staged), restored: true });
  const notes = [...contents.notes, ...(await disarmOldOrders(staged))];

  const history = openHistory({ dir: staged, keys, env, actor: operatorName(env), passive: true });
  try {
    const summary = `Restored the backup that ${host} made at ${isoTime(at)}, which ends at record ${lastSeq}`;
    await history.tasks.noteRestore({ publicKey, through: lastSeq, backupAt: at }, summary, { backup, host, notes });
    const { state, detail } = history.status();
    if (state === 'failing') throw new Refusal(`The restore could not be recorded, so it was not done. ${detail}`);
  } finally {
    await history.close();
  }
  return { backup, at, host, verdict: verification.verdict, headline: verification.headline, publicKey, notes };
}

async function moveIn(staged: string, dataDir: string, report: RestoreReport): Promise<RestoreReport> {
  const names = (await readdir(staged)).filter((name) => name !== READY && !NOT_THE_FLEETS.includes(name));
  const taken = names.find((name) => existsSync(join(dataDir, name)));
  if (taken !== undefined)
    throw new Refusal(`${dataDir} has gained a ${taken} since this restore began. Restore into another folder.`);
  // The profile comes last, because it is what sends a console to the fleet.
  const isProfile = (name: string): number => Number(join(dataDir, name) === profilePath(dataDir));
  for (const name of names.sort((a, b) => isProfile(a) - isProfile(b)))
    await rename(join(staged, name), join(dataDir, name));
  await syncFolder(dataDir);
  await rm(staged, { recursive: true });
  return report;
}
