/** Secrets at rest: wrapped by a passphrase, or sealed for the holder of a key. Both end in AES-256-GCM. */
import * as crypto from 'node:crypto';
import { z } from 'zod';

const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;
/** scrypt's N as a power of two: 128 MiB for each guess. */
const COST = 17;

/** The cost is bounded, so that an edited file cannot use up the console's memory. */
export const boxSchema = z.object({ cost: z.number().int().min(COST).max(19), salt: z.base64(), data: z.base64() });
export type Box = z.infer<typeof boxSchema>;

export const sealedSchema = z.object({ from: z.base64(), data: z.base64() });
export type Sealed = z.infer<typeof sealedSchema>;

export async function wrap(text: string, passphrase: string): Promise<Box> {
  const salt = crypto.randomBytes(16).toString('base64');
  return { cost: COST, salt, data: encrypt(text, await stretch(passphrase, salt, COST)) };
}

/** Null if the passphrase is wrong or the box was altered. */
export async function unwrap({ cost, salt, data }: Box, passphrase: string): Promise<string | null> {
  return decrypt(data, await stretch(passphrase, salt, cost));
}

/** An X25519 pair, each half as base64 DER. */
export function newSealingPair(): { publicKey: string; privateKey: string } {
  const { publicKey, privateKey } = crypto.generateKeyPairSync('x25519', {
    publicKeyEncoding: { type: 'spki', format: 'der' },
    privateKeyEncoding: { type: 'pkcs8', format: 'der' },
  });
  return { publicKey: publicKey.toString('base64'), privateKey: privateKey.toString('base64') };
}

export function sealFor(text: string, publicKey: string): Sealed {
  const once = newSealingPair();
  return { from: once.publicKey, data: encrypt(text, agree(once.privateKey, publicKey)) };
}

/** Null if it was sealed for another key, or altered. */
export function openSealed({ from, data }: Sealed, privateKey: string): string | null {
  try {
    return decrypt(data, agree(privateKey, from));
  } catch {
    return null;
  }
}

let stretching: Promise<unknown> = Promise.resolve();

/** Runs on the thread pool, one at a time: the link waits on that pool too, and must always find a thread free. */
function stretch(passphrase: string, salt: string, cost: number): Promise<Buffer> {
  const options = { N: 2 ** cost, r: 8, p: 1, maxmem: 2 ** (cost + 11) };
  const stretched = stretching.then(
    () =>
      new Promise<Buffer>((resolve, reject) => {
        // Two keyboards can spell one accented letter in different code points.
        crypto.scrypt(passphrase.normalize('NFKC'), salt, 32, options, (error, key) =>
          error ? reject(error) : resolve(key),
        );
      }),
  );
  stretching = stretched.catch(() => undefined);
  return stretched;
}

function agree(ours: string, theirs: string): Buffer {
  const secret = crypto.diffieHellman({
    privateKey: crypto.createPrivateKey({ key: Buffer.from(ours, 'base64'), type: 'pkcs8', format: 'der' }),
    publicKey: crypto.createPublicKey({ key: Buffer.from(theirs, 'base64'), type: 'spki', format: 'der' }),
  });
  return Buffer.from(crypto.hkdfSync('sha256', secret, '', 'allstop/sealed-secret-1', 32));
}

function encrypt(text: string, key: Buffer): string {
  const iv = crypto.randomBytes(IV_BYTES);
  const cipher = crypto.createCipheriv(CIPHER, key, iv);
  return Buffer.concat([iv, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString('base64');
}

function decrypt(data: string, key: Buffer): string | null {
  const bytes = Buffer.from(data, 'base64');
  try {
    const decipher = crypto.createDecipheriv(CIPHER, key, bytes.subarray(0, IV_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]).toString();
  } catch {
    return null;
  }
}
