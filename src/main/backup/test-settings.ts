/** For tests that are not about set-up: the same settings, without seconds of hashing at each set-up and restore. */
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Encrypter, generateX25519Identity, identityToRecipient } from 'age-encryption';
import { scratchDir } from '../audit/testing/fixtures.ts';
import { writeJsonFile } from '../json-file.ts';
import { SETTINGS_FILE } from './settings.ts';

export const PASSPHRASE = 'seven pallets in the caf\u00e9';

/** Returns the folder that the backups will go in. The first is due at once. */
export async function setUpCheaply(dir: string): Promise<string> {
  const [identity, encrypter] = [await generateX25519Identity(), new Encrypter()];
  encrypter.setPassphrase(PASSPHRASE);
  encrypter.setScryptWorkFactor(4);
  const lockedIdentity = Buffer.from(await encrypter.encrypt(identity)).toString('base64');
  const folder = join(scratchDir(), 'allstop-backups-test');
  mkdirSync(folder);
  const recipient = await identityToRecipient(identity);
  await writeJsonFile(join(dir, SETTINGS_FILE), { folder, everyHours: 24, keep: 2, recipient, lockedIdentity });
  return folder;
}
