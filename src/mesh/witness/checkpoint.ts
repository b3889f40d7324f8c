import type { KeyObject } from 'node:crypto';
import { z } from 'zod';
import { parsePublicKey, signerOf, signText, verifyText } from '../signing.ts';

/** An Ed25519 public key: its 32 bytes in base64url. */
export const publicKeySchema = z.string().regex(/^[\w-]{42}[AEIMQUYcgkosw048]$/);

/** A console's signed statement that record `seq` of its history had this `mac`, which depends on all before it. */
export const checkpointSchema = z.object({
  publicKey: publicKeySchema,
  seq: z.number().int().positive(),
  mac: z.string().regex(/^[0-9a-f]{64}$/),
  at: z.number().int().min(0),
  signature: z.string().regex(/^[\w-]{86}$/),
});
export type Checkpoint = z.infer<typeof checkpointSchema>;

/** A checkpoint as a witness returned it. It is not trusted until its signature has been checked. */
export interface Testimony {
  /** The operator named this witness, so it must have something to say of this history. */
  required?: boolean;
  witness: string;
  checkpoint: unknown;
}

/** Without the padding that the fleet's own keys carry. */
export function publicKeyOf(privateKey: KeyObject): string {
  return signerOf(privateKey).publicKey.slice(0, -1);
}

export function isSignedBy(publicKey: string, text: string, signature: string): boolean {
  const key = parsePublicKey(publicKey);
  return key !== null && verifyText(text, signature, key);
}

function statement({ seq, mac, at }: Pick<Checkpoint, 'seq' | 'mac' | 'at'>): string {
  return `allstop-checkpoint-1\n${seq}\n${mac}\n${at}`;
}

export function signCheckpoint({ seq, mac }: Pick<Checkpoint, 'seq' | 'mac'>, key: KeyObject, at: number): Checkpoint {
  return { publicKey: publicKeyOf(key), seq, mac, at, signature: signText(statement({ seq, mac, at }), key) };
}

/** Returns null unless the value is a checkpoint signed by the key that it names. */
export function validCheckpoint(value: unknown): Checkpoint | null {
  const { data } = checkpointSchema.safeParse(value);
  return data && isSignedBy(data.publicKey, statement(data), data.signature) ? data : null;
}
