import { createPrivateKey, generateKeyPairSync, hash, randomBytes, type KeyObject } from 'node:crypto';
import type { KeyStore } from '../keys/key-store.ts';

const SIGNING_KEY = 'history-signing-key';
export const ANCHOR = 'history-checkpoint';
const EARLIER_KEYS = 'history-earlier-keys';

export interface ChainKey {
  id: string;
  secret: string;
}

const idOf = (secret: string): string => hash('sha256', secret).slice(0, 12);
const newSigningKey = (): string =>
  generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();

/** What the history keeps in the key store. */
export interface Secrets {
  /** Null if the key is lost. */
  chainKey(id: string): Promise<ChainKey | null>;
  newChainKey(): Promise<ChainKey>;
  findSigningKey(): Promise<KeyObject | null>;
  signingKey(): Promise<KeyObject>;
  /** A copy of the latest checkpoint, which stays behind when an older history folder is put back. */
  anchor(): Promise<string | null>;
  setAnchor(checkpoint: string): Promise<void>;
  /** For a new history, which the old one's checkpoints must not be held against. */
  newIdentity(earlierKeys?: string[]): Promise<void>;
  /** The public keys that signed before each restore. They say what to ask witnesses for, and prove nothing. */
  earlierKeys(): Promise<string[]>;
}

export function secretsIn(keys: Pick<KeyStore, 'get' | 'set' | 'getOrCreate'>): Secrets {
  return {
    async chainKey(id) {
      const secret = /^[0-9a-f]{12}$/.test(id) ? await keys.get(`history-key-${id}`) : null;
      return secret !== null && idOf(secret) === id ? { id, secret } : null;
    },
    async newChainKey() {
      const secret = randomBytes(32).toString('base64url');
      await keys.set(`history-key-${idOf(secret)}`, secret);
      return { id: idOf(secret), secret };
    },
    async findSigningKey() {
      const pem = await keys.get(SIGNING_KEY);
      return pem === null ? null : createPrivateKey(pem);
    },
    signingKey: async () => createPrivateKey(await keys.getOrCreate(SIGNING_KEY, newSigningKey)),
    async anchor() {
      const anchor = await keys.get(ANCHOR);
      return anchor === 'none' ? null : anchor;
    },
    setAnchor: (checkpoint) => keys.set(ANCHOR, checkpoint),
    earlierKeys: async () => (await keys.get(EARLIER_KEYS))?.match(/[\w-]{43}/g) ?? [],
    async newIdentity(earlierKeys = []) {
      await keys.set(EARLIER_KEYS, JSON.stringify(earlierKeys));
      await keys.set(SIGNING_KEY, newSigningKey());
      await keys.set(ANCHOR, 'none');
    },
  };
}
