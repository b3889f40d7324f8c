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
  };
}

export async function osVault(scope: string): Promise<Vault> {
  const { AsyncEntry } = await import('@napi-rs/keyring');
  // Left to choose, the library falls back to the kernel's keyring, which forgets everything at a reboot.
  const entry = (name: string): InstanceType<typeof AsyncEntry> =>
    new AsyncEntry(`allstop-${scope}`, name, { linux: { store: 'secret-service' } });
  return {
    kind: 'os',
    description: OS_STORE_NAMES[process.platform] ?? "The desktop's keyring (Secret Service)",
    get: async (name) => entry(name).getPassword(),
    set: async (name, value) => entry(name).setPassword(value),
  };
}
