/** The secrets as the key store holds them while there are no named operators. */
import { createPrivateKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { signerOf, type Signer } from '../../mesh/signing.ts';
import type { KeyStore } from '../keys/key-store.ts';
import type { SharedSecrets } from './named-operators.ts';

export const STORED = { signing: 'operator-key', code: 'override-code', resumeKey: 'resume-key' } as const;

export function toPem(key: KeyObject): string {
  return key.export({ type: 'pkcs8', format: 'pem' }).toString();
}

export function newSigningPem(): string {
  return toPem(generateKeyPairSync('ed25519').privateKey);
}

export function signerOfPem(pem: string): Signer {
  return signerOf(createPrivateKey(pem));
}

export async function storedSigner(keys: KeyStore, name: string = STORED.signing): Promise<Signer> {
  return signerOfPem(await keys.getOrCreate(name, newSigningPem));
}

export async function storedShared(keys: KeyStore): Promise<SharedSecrets> {
  return { code: await keys.get(STORED.code), resumeKey: await keys.get(STORED.resumeKey) };
}
