/** Ed25519 keys, written as the fleet writes them, and Allstop's own signed statements. */
import { createPublicKey, sign, verify, type KeyObject } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { canonicalJson } from './python-json.ts';

export interface Signer {
  privateKey: KeyObject;
  publicKey: string;
}

export function signerOf(privateKey: KeyObject): Signer {
  return { privateKey, publicKey: publicKeyText(createPublicKey(privateKey)) };
}

/** The raw 32 bytes in padded base64url, as STRANDS_MESH_RESUME_PUBLIC_KEY lists them. */
export function publicKeyText(key: KeyObject): string {
  return `${key.export({ format: 'jwk' }).x ?? ''}=`;
}

const parsedKeys = new LRUCache<string, KeyObject>({
  max: 256,
  memoMethod: (x) => createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'Ed25519', x } }),
});

export function parsePublicKey(text: unknown): KeyObject | null {
  return typeof text === 'string' && /^[\w-]{43}=?$/.test(text) ? parsedKeys.memo(text.slice(0, 43)) : null;
}

export function signText(text: string, privateKey: KeyObject): string {
  return sign(null, Buffer.from(text), privateKey).toString('base64url');
}

export function verifyText(text: string, signature: unknown, key: KeyObject): boolean {
  if (typeof signature !== 'string' || !/^[\w-]{86}(==)?$/.test(signature)) return false;
  return verify(null, Buffer.from(text), key, Buffer.from(signature, 'base64url'));
}

/** The purpose is signed too, so that a signature made for one thing never passes for another. */
export function signStatement(purpose: string, fields: unknown, signer: Signer): string {
  return signText(`allstop/${purpose}\n${canonicalJson(fields)}`, signer.privateKey);
}

export function verifyStatement(purpose: string, fields: unknown, signature: unknown, publicKey: unknown): boolean {
  const key = parsePublicKey(publicKey);
  return key !== null && verifyText(`allstop/${purpose}\n${canonicalJson(fields)}`, signature, key);
}
