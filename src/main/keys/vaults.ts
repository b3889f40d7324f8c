import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readIfPresent, writePrivateFile } from './files.ts';
import type { Vault } from './key-store.ts';

const OS_STORE_NAMES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: 'The macOS Keychain',
  win32: 'Windows Credential Manager',
};

export function fileVault(folder: string): Vault {
  const pathOf = (name: string): string => join(folder, `${encodeURIComponent(name)}.secret`);
  return {
    kind: 'file',
    description: `Files in ${folder} that only this account can read`,
    get: async (name) => (await readIfPresent(pathOf(name)))?.toString() ?? null,
    set: (name, value) => writePrivateFile(pathOf(name), value),
    delete: (name) => rm(pathOf(name), { force: true }),
    async all(): Promise<Record<string, string>> {
      const files = (await readdir(folder)).filter((file) => file.endsWith('.secret'));
      const read = async (file: string): Promise<[string, string]> => [
        decodeURIComponent(file.slice(0, -'.secret'.length)),
        await readFile(join(folder, file), 'utf8'),
      ];
      return Object.fromEntries(await Promise.all(files.map(read)));
    },
  };
}

export async function osVault(scope: string): Promise<Vault> {
  const { AsyncEntry, findCredentialsAsync } = await import('@napi-rs/keyring');
  // Left to choose, the library falls back to the kernel's keyring, which forgets everything at a reboot.
  const entry = (name: string): InstanceType<typeof AsyncEntry> =>
    new AsyncEntry(`allstop-${scope}`, name, { linux: { store: 'secret-service' } });
  return {
    kind: 'os',
    description: OS_STORE_NAMES[process.platform] ?? "The desktop's keyring (Secret Service)",
    get: async (name) => entry(name).getPassword(),
    set: async (name, value) => entry(name).setPassword(value),
    async delete(name): Promise<void> {
      await entry(name).deleteCredential();
    },
    all: async () =>
      Object.fromEntries(
        (await findCredentialsAsync(`allstop-${scope}`)).map(({ account, password }) => [account, password]),
      ),
  };
}
