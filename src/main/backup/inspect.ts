/** Opens a backup into a folder and verifies the history in it. Each new backup goes through this, as a restore does. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Decrypter } from 'age-encryption';
import { publicKeyOf } from '../../mesh/witness/checkpoint.ts';
import type { Verification } from '../../shared/history-jobs.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import { sha256Of } from '../audit/durable.ts';
import type { JobContext } from '../audit/job-context.ts';
import { historyPaths } from '../audit/paths.ts';
import { secretsIn } from '../audit/secrets.ts';
import { headOf } from '../audit/store/chain.ts';
import { checkIndexes } from '../audit/verify/indexes.ts';
import { conclude } from '../audit/verify/verdict.ts';
import { examine } from '../audit/verify/verify.ts';
import { readJsonFile } from '../json-file.ts';
import { FORMAT, readContainer, type Contents } from './container.ts';
import { FILES, labelSchema } from './shelf.ts';

export interface Inspection {
  contents: Contents;
  verification: Verification;
  publicKey: string | null;
  lastSeq: number;
}

/** The same passphrase typed on another system may be composed of other code points. */
export const normalised = (passphrase: string): string => passphrase.normalize('NFC');

export async function unlock(
  _: unknown,
  { backup, passphrase }: { backup: string; passphrase: string },
): Promise<string> {
  const decrypter = new Decrypter();
  decrypter.addPassphrase(normalised(passphrase));
  const path = join(backup, FILES.identity);
  try {
    return await decrypter.decrypt(await readFile(path), 'text');
  } catch (error) {
    throw new Refusal(`The passphrase is wrong, or ${path} is damaged (${messageOf(error)}). Nothing was changed.`);
  }
}

export async function inspect(
  { step }: Pick<JobContext, 'step'>,
  { backup, identity, into }: { backup: string; identity: string; into: string },
): Promise<Inspection> {
  const label = readJsonFile(join(backup, FILES.label), labelSchema);
  if (label && label.format > FORMAT) throw new Refusal(`${backup} was made by a newer Allstop. Update Allstop.`);
  const data = join(backup, FILES.data);
  if (label && label.sha256 !== (await sha256Of(data)))
    throw new Refusal(`${data} is damaged: it is not the file that was written.`);
  const contents = await readContainer(data, identity, into, (bytes) => step('Reading the backup', bytes, null));
  const held = new Map(Object.entries(contents.secrets));
  const readOnly = (): Promise<never> => Promise.reject(new Error('A verification changes no key'));
  const secrets = secretsIn({
    get: (name) => Promise.resolve(held.get(name) ?? null),
    set: readOnly,
    getOrCreate: readOnly,
  });
  const context = { paths: historyPaths(into), secrets, step };
  const signingKey = await secrets.findSigningKey();
  return examine(context, [], (findings, connection) => ({
    contents,
    verification: conclude(findings, checkIndexes(connection, context)),
    publicKey: signingKey && publicKeyOf(signingKey),
    lastSeq: headOf(connection)?.seq ?? 0,
  }));
}
