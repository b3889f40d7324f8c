import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test, vi } from 'vitest';
import { Refusal } from '../../shared/refusal.ts';
import { scratchDir } from '../audit/testing/fixtures.ts';
import { openKeyStore } from './open-key-store.ts';

// A stand-in, because a test must not write to the keyring of whoever runs it.
const keyring = vi.hoisted(() => ({ secrets: new Map(), failure: null }));
vi.mock('@napi-rs/keyring', () => ({
  findCredentialsAsync: async () => [],
  AsyncEntry: class {
    constructor(service, name, options) {
      expect(options.linux.store).toBe('secret-service');
      if (keyring.failure) throw Object.assign(new Error('unavailable'), { code: keyring.failure });
      this.getPassword = async () => keyring.secrets.get(service + name) ?? null;
      this.setPassword = async (value) => void keyring.secrets.set(service + name, value);
    }
  },
}));
beforeEach(() => void Object.assign(keyring, { secrets: new Map(), failure: null }));

test.each([{}, { ALLSTOP_KEY_STORE: 'file' }])(
  'racing openers get one value, scoped to their folder (%o)',
  async (env) => {
    const dir = scratchDir();
    const values = await Promise.all(
      [1, 2, 3, 4, 5].map((n) => openKeyStore(dir, env).getOrCreate('key', () => `v${n}`)),
    );
    expect(new Set(values).size).toBe(1);
    expect(await openKeyStore(scratchDir(), env).get('key')).toBeNull();
  },
);

test('with no OS store, keys go to private files and stay there when one appears', async () => {
  const dir = scratchDir();
  keyring.failure = 'PlatformFailure';
  await openKeyStore(dir, {}).set('../a', 'secret');
  keyring.failure = null;
  expect(await openKeyStore(dir, {}).get('../a')).toBe('secret');
  expect((await openKeyStore(dir, {}).describe()).kind).toBe('file');
  expect(readdirSync(dir)).toEqual(['keys']);
  for (const name of readdirSync(join(dir, 'keys'))) expect(statSync(join(dir, 'keys', name)).mode & 0o777).toBe(0o600);
});

test('a store that is locked, unreachable, swapped or overridden never leads to new keys', async () => {
  const dir = scratchDir();
  const attempt = (env = {}) => openKeyStore(dir, env).getOrCreate('key', () => String(Math.random()));
  keyring.failure = 'NoStorageAccess';
  await expect(attempt()).rejects.toThrow(/locked/);
  keyring.failure = null;
  const first = await attempt();
  for (keyring.failure of ['NoStorageAccess', 'PlatformFailure']) await expect(attempt()).rejects.toThrow(Refusal);
  keyring.failure = null;
  await expect(attempt({ ALLSTOP_KEY_STORE: 'file' })).rejects.toThrow(/OS key store/);
  expect(await attempt()).toBe(first);
  keyring.secrets.clear();
  await expect(attempt()).rejects.toThrow(/does not hold/);
});
