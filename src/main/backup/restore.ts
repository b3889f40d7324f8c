/** Brings a backup back into an empty fleet's folder. All of it is checked and prepared aside before any is moved in. */
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import type { RestoreReport } from '../../shared/backup.ts';
import { isoTime } from '../../shared/history-filter.ts';
import { profileSchema } from '../../shared/profile.ts';
import { Refusal } from '../../shared/refusal.ts';
import { syncFolder } from '../audit/durable.ts';
import { openHistory } from '../audit/history.ts';
import type { Control } from '../audit/job-thread.ts';
import { addedFleetsDir, DEFAULT_FLEET, homeOf, type FleetHome } from '../data-dir.ts';
import { readJsonFile, writeJsonFile } from '../json-file.ts';
import { namesIn } from '../keys/files.ts';
import { openKeyStore } from '../keys/open-key-store.ts';
import { operatorName } from '../operator/credentials.ts';
import { profilePath, saveProfile } from '../settings/fleet-choice.ts';
import { SavedFleets } from '../settings/saved-fleets.ts';
import { pauseRestoredWebhook } from '../webhook/store.ts';
import { fleetsIn, holdsAFleet, type DataFolder } from './fleets.ts';
import type { Inspection } from './inspect.ts';
import { backupJobs } from './jobs.ts';
import { disarmOldOrders } from './old-orders.ts';
import { isTheFleets, readSettings, SETTINGS_FILE, STAGING } from './settings.ts';
import { chooseBackup } from './shelf.ts';

/** What a backup of the default fleet becomes where Allstop has been opened, but has joined no fleet. */
const SPARE_FLEET = 'restored';
/** Written once the staged folder is complete, so that a restore killed while moving in can be finished. */
const READY = 'restore-ready.json';
const readySchema = z.custom<RestoreReport>((value) => typeof value === 'object' && value !== null);

export interface RestoreRequest extends DataFolder {
  backup: string;
  passphrase: string;
}

export async function restoreBackup(request: RestoreRequest, control: Control = {}): Promise<RestoreReport> {
  const { dataDir, passphrase, env } = request;
  const backup = await chooseBackup(request.backup);
  const stale = (await namesIn(dataDir)).filter((name) => name.startsWith(STAGING)).map((name) => join(dataDir, name));
  for (const staged of stale) {
    const report = readJsonFile(join(staged, READY), readySchema);
    if (report?.backup === backup) return moveIn(staged, request, report);
  }
  const run = backupJobs(dataDir, openKeyStore(dataDir, env));
  const identity = await run('unlock', { backup, passphrase }, control);

  const made = await mkdir(dataDir, { recursive: true, mode: 0o700 });
  // Its name is new each time, because the OS key store files secrets under the folder that they were made for.
  const staged = await mkdtemp(join(dataDir, STAGING));
  let report: RestoreReport;
  try {
    const inspection = await run('inspect', { backup, identity, into: staged }, control);
    const home = await chooseHome(request, inspection.contents.fleet, existsSync(profilePath(staged)));
    await requireEmpty(home.dir);
    report = await prepare(staged, inspection, backup, home);
    await requireEmpty(home.dir);
    await writeJsonFile(join(staged, READY), report);
  } catch (error) {
    await rm(staged, { recursive: true, force: true });
    if (made !== undefined && (await namesIn(dataDir)).length === 0) await rm(dataDir, { recursive: true });
    throw error;
  }
  for (const folder of stale) await rm(folder, { recursive: true, force: true });
  return moveIn(staged, request, report);
}

const fleetFilesIn = async (dir: string): Promise<string[]> => (await namesIn(dir)).filter(isTheFleets);

/** The place that it had. A console that has no fleet yet may still hold keys and a history open at the top. */
async function chooseHome({ dataDir, env }: DataFolder, fleet: string, hasProfile: boolean): Promise<FleetHome> {
  const onlyOpened = !holdsAFleet(dataDir) && (await fleetFilesIn(dataDir)).length > 0;
  return homeOf(dataDir, env, fleet === DEFAULT_FLEET && onlyOpened && hasProfile ? SPARE_FLEET : fleet);
}

async function requireEmpty(dir: string): Promise<void> {
  const found = await fleetFilesIn(dir);
  if (found.length === 0) return;
  throw new Refusal(
    `A backup is restored only into an empty folder, and ${dir} holds ${found.slice(0, 3).join(', ')}. ` +
      'Nothing was changed. Quit Allstop and move that folder away, or choose another with --data-dir.',
  );
}

async function prepare(
  staged: string,
  { contents, verification, publicKey, lastSeq }: Inspection,
  backup: string,
  { id: fleet, dir, env }: FleetHome,
): Promise<RestoreReport> {
  const { at, host, secrets, named } = contents;
  const keys = openKeyStore(staged, env);
  for (const [name, secret] of Object.entries(secrets)) await keys.set(name, secret);

  const profile = Object.keys(named).length > 0 ? readJsonFile(profilePath(staged), profileSchema) : null;
  if (profile) {
    const moved = Object.fromEntries(Object.entries(named).map(([part, name]) => [part, join(dir, name)]));
    const { aclFile = profile.aclFile, ...tls } = moved;
    await saveProfile(staged, { ...profile, tls: profile.tls && { ...profile.tls, ...tls }, aclFile });
  }
  await writeJsonFile(join(staged, SETTINGS_FILE), { ...readSettings(staged), restored: true });
  const notes = [...contents.notes, ...(await disarmOldOrders(staged))];
  if (await pauseRestoredWebhook({ dir: staged })) notes.push('Nothing goes to the webhook until it is set again.');

  const history = openHistory({ dir: staged, keys, env, actor: operatorName(env), passive: true });
  try {
    const summary = `Restored the backup that ${host} made at ${isoTime(at)}, which ends at record ${lastSeq}`;
    await history.tasks.noteRestore({ publicKey, through: lastSeq, backupAt: at }, summary, { backup, host, notes });
    const { state, detail } = history.status();
    if (state === 'failing') throw new Refusal(`The restore could not be recorded, so it was not done. ${detail}`);
  } finally {
    await history.close();
  }
  const { verdict, headline } = verification;
  return { backup, fleet, dir, at, host, verdict, headline, publicKey, notes };
}

/** It becomes the active fleet only if it is the first. A stop must never turn to another fleet unasked. */
async function keepActiveFleet(folder: DataFolder, fleet: string): Promise<void> {
  const saved = new SavedFleets(folder.dataDir, folder.env);
  const hasAdded = existsSync(addedFleetsDir(folder.dataDir));
  if (fleet === DEFAULT_FLEET && !hasAdded) return;
  if (fleetsIn(folder).length === 0) await saved.remember(fleet);
  else if (!hasAdded) await saved.remember(DEFAULT_FLEET);
}

async function moveIn(staged: string, folder: DataFolder, report: RestoreReport): Promise<RestoreReport> {
  const { dir } = homeOf(folder.dataDir, folder.env, report.fleet);
  const names = (await fleetFilesIn(staged)).filter((name) => name !== READY);
  const taken = names.find((name) => existsSync(join(dir, name)));
  if (taken !== undefined)
    throw new Refusal(`${dir} has gained a ${taken} since this restore began. Restore into another folder.`);
  await keepActiveFleet(folder, report.fleet);
  await mkdir(dir, { recursive: true, mode: 0o700 });
  // The profile comes last, because it is what sends a console to the fleet.
  const isProfile = (name: string): number => Number(join(dir, name) === profilePath(dir));
  for (const name of names.sort((a, b) => isProfile(a) - isProfile(b)))
    await rename(join(staged, name), join(dir, name));
  await syncFolder(dir);
  await rm(staged, { recursive: true });
  return report;
}
