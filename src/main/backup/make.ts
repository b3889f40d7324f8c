/** Makes one backup. It needs no passphrase: a second key, which lives only for this run, reads the backup back. */
import { mkdir, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Encrypter, generateX25519Identity, identityToRecipient } from 'age-encryption';
import type { BackupReport } from '../../shared/backup.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import { renameDurably, sha256Of, syncFolder } from '../audit/durable.ts';
import { asRefusal } from '../audit/thread.ts';
import { withUpkeepLock } from '../audit/upkeep-lock.ts';
import { writeJsonFile } from '../json-file.ts';
import { readIfPresent } from '../keys/files.ts';
import { FORMAT, writeContainer } from './container.ts';
import { gather, type BackupContext } from './gather.ts';
import { inspect, normalised } from './inspect.ts';
import { nextRunAt, readSettings, readState, STATE_FILE, type BackupSettings } from './settings.ts';
import { DRAFT, FILES, markOf, nameAt, prune, removeDrafts } from './shelf.ts';

export async function newIdentity(
  _: unknown,
  passphrase: string,
): Promise<Pick<BackupSettings, 'recipient' | 'lockedIdentity'>> {
  const identity = await generateX25519Identity();
  const encrypter = new Encrypter();
  encrypter.setPassphrase(normalised(passphrase));
  return {
    recipient: await identityToRecipient(identity),
    lockedIdentity: Buffer.from(await encrypter.encrypt(identity)).toString('base64'),
  };
}

/** Null if there was nothing to do: another process on this data folder may have just done it. */
export function makeBackup(
  context: BackupContext,
  { fleet, ifDue }: { fleet: string; ifDue: boolean },
): Promise<BackupReport | null> {
  const { dir } = context;
  return withUpkeepLock(context, async (scratch) => {
    const settings = readSettings(dir);
    if (!settings || settings.restored) return null;
    if (ifDue && nextRunAt(settings, readState(dir), Date.now()) > Date.now()) return null;
    const last = await write(context, fleet, settings, scratch);
    await writeJsonFile(join(dir, STATE_FILE), { last, failure: null });
    return last;
  });
}

async function write(
  context: BackupContext,
  fleet: string,
  settings: BackupSettings,
  scratch: string,
): Promise<BackupReport> {
  const { folder, recipient, lockedIdentity, keep } = settings;
  if (!(await stat(folder).catch(() => null))?.isDirectory())
    throw new Refusal(`The backup folder ${folder} is not there. Is its drive connected?`);
  await removeDrafts(folder);
  const source = join(scratch, 'source');
  await mkdir(source);
  const gathered = await gather(context, fleet, source);
  const { at, notes } = gathered.contents;
  const name = nameAt(at);
  const path = join(folder, name);
  const draft = path + DRAFT;
  await mkdir(draft, { mode: 0o700 });
  try {
    const identity = await generateX25519Identity();
    const data = join(draft, FILES.data);
    await writeContainer(data, [recipient, await identityToRecipient(identity)], gathered, (bytes) =>
      context.step('Writing the backup', bytes, null),
    );
    await rm(source, { recursive: true });
    const label = { format: FORMAT, sha256: await sha256Of(data), mark: markOf(recipient, name) };
    await writeChecked(join(draft, FILES.identity), Buffer.from(lockedIdentity, 'base64'));
    await writeChecked(join(draft, FILES.label), Buffer.from(JSON.stringify(label)));
    await syncFolder(draft);
    const { verification } = await inspect(context, { backup: draft, identity, into: join(scratch, 'read-back') });
    const { size: bytes } = await stat(data);
    await renameDurably(draft, path);

    const report: BackupReport = { path, at, bytes, records: verification.records, notes, pruned: [], problem: null };
    // An archive kept elsewhere was never meant to be in it.
    const fault = verification.problems.find(({ missingArchive }) => !missingArchive?.folder);
    if (fault) {
      return { ...report, problem: `The history in it does not verify, so older backups are kept. ${fault.message}` };
    }
    return await prune(folder, recipient, keep, path).then(
      (pruned) => ({ ...report, pruned }),
      (error: unknown) => ({ ...report, problem: `Older backups were not removed: ${messageOf(asRefusal(error))}` }),
    );
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

async function writeChecked(path: string, content: Buffer): Promise<void> {
  await writeFile(path, content, { mode: 0o600, flush: true });
  if (!(await readIfPresent(path))?.equals(content)) throw new Refusal(`${path} did not read back as it was written.`);
}
