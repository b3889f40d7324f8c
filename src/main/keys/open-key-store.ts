import { createHash } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { errorCode } from '../../shared/error-code.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import { readIfPresent, writePrivateFile } from './files.ts';
import type { KeyStore, Vault } from './key-store.ts';
import { withLock } from './lock.ts';
import { fileVault, osVault } from './vaults.ts';

/** Tells the keyring that holds our secrets from another, empty one that answers in its place. */
const CANARY = 'in-use';

/** The OS key store where there is one, else private files. A data folder keeps to its first choice. */
export function openKeyStore(dir: string, env: Record<string, string | undefined>): KeyStore {
  const folder = join(dir, 'keys');
  let opening: Promise<Vault> | undefined;

  async function use<Result>(work: (vault: Vault) => Result | Promise<Result>): Promise<Result> {
    try {
      return await work(await (opening ??= openVault(folder, env.ALLSTOP_KEY_STORE?.trim() ?? '')));
    } catch (error) {
      opening = undefined;
      if (errorCode(error) === '') throw error;
      throw new Refusal(`The key store cannot be used: ${messageOf(error)}`, { cause: error });
    }
  }

  return {
    describe: () => use(({ kind, description }) => ({ kind, description })),
    get: (name) => use((vault) => vault.get(name)),
    set: (name, value) => use((vault) => vault.set(name, value)),
    delete: (name) => use((vault) => vault.delete(name)),
    all: () =>
      use(async (vault) => {
        const { [CANARY]: canary, ...secrets } = await vault.all();
        if (vault.kind === 'os' && canary === undefined) throw new Refusal('The OS key store did not list its keys.');
        return secrets;
      }),
    getOrCreate: (name, create) =>
      use((vault) =>
        readOrCreate(
          folder,
          () => vault.get(name),
          create,
          (value) => vault.set(name, value),
        ),
      ),
  };
}

async function openVault(folder: string, wanted: string): Promise<Vault> {
  if (wanted !== '' && wanted !== 'file') throw new Refusal('ALLSTOP_KEY_STORE must be "file" or unset.');
  const choicePath = join(folder, 'store');
  const choice = await readOrCreate(
    folder,
    async () => (await readIfPresent(choicePath))?.toString().trim() ?? null,
    () => (wanted === 'file' ? 'file' : choose(folder)),
    (value) => writePrivateFile(choicePath, value),
  );
  if (choice === 'file') return fileVault(folder);
  if (!choice.startsWith('os:')) throw new Refusal(`${choicePath} is damaged: it should say where the keys are kept.`);
  if (wanted === 'file') {
    throw new Refusal(
      "This data folder's keys are in the OS key store. Unset ALLSTOP_KEY_STORE, or use another folder.",
    );
  }
  const vault = await osVault(choice.slice('os:'.length));
  if ((await vault.get(CANARY)) === null) {
    throw new Refusal(
      `The OS key store does not hold this data folder's keys. Sign in to the account that made them, or delete ${choicePath} to start with new keys.`,
    );
  }
  return vault;
}

async function choose(folder: string): Promise<string> {
  const scope = createHash('sha256')
    .update(await realpath(folder))
    .digest('hex')
    .slice(0, 16);
  try {
    await (await osVault(scope)).set(CANARY, 'yes');
    return `os:${scope}`;
  } catch (error) {
    // A store that is there but locked is no reason to settle for weaker storage.
    if (errorCode(error) === 'NoStorageAccess') {
      throw new Refusal('The OS key store is locked. Unlock it, or set ALLSTOP_KEY_STORE=file to keep keys in files.');
    }
    if (errorCode(error) === 'PlatformFailure') return 'file';
    throw error;
  }
}

async function readOrCreate(
  folder: string,
  read: () => Promise<string | null>,
  create: () => string | Promise<string>,
  write: (value: string) => Promise<void>,
): Promise<string> {
  const existing = await read();
  if (existing !== null) return existing;
  return withLock(join(folder, 'lock'), async (requireHeld) => {
    const raced = await read();
    if (raced !== null) return raced;
    const value = await create();
    requireHeld();
    await write(value);
    return value;
  });
}
