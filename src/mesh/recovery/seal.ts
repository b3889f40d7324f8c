/** Anyone on a mesh can subscribe to any key, so a reply is encrypted for its asker: X25519, then AES-256-GCM. */
import * as crypto from 'node:crypto';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { jsonOrUndefined } from '../../shared/json.ts';

const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;
const MAX_OPENED_BYTES = 8 * 1024 * 1024;

/** A key pair that lasts as long as its process. */
export class Seal {
  readonly #pair = crypto.generateKeyPairSync('x25519');
  readonly publicKey = String(this.#pair.publicKey.export({ format: 'jwk' }).x);
  readonly #shared = new LRUCache<string, Buffer>({ max: 256, memoMethod: (x) => this.#agree(x) });

  /** Null if the reader's key is not one that a secret can be agreed with. */
  close(value: unknown, reader: string): string | null {
    const packed = deflateRawSync(JSON.stringify(value), { level: 1 });
    const iv = crypto.randomBytes(IV_BYTES);
    try {
      const cipher = crypto.createCipheriv(CIPHER, this.#shared.memo(reader), iv);
      return Buffer.concat([iv, cipher.update(packed), cipher.final(), cipher.getAuthTag()]).toString('base64');
    } catch {
      return null;
    }
  }

  /** Undefined unless the writer sealed it for this key. */
  open(sealed: string, writer: string): unknown {
    const bytes = Buffer.from(sealed, 'base64');
    try {
      const decipher = crypto.createDecipheriv(CIPHER, this.#shared.memo(writer), bytes.subarray(0, IV_BYTES));
      decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
      const packed = Buffer.concat([decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)), decipher.final()]);
      return jsonOrUndefined(inflateRawSync(packed, { maxOutputLength: MAX_OPENED_BYTES }).toString());
    } catch {
      return undefined;
    }
  }

  #agree(x: string): Buffer {
    const publicKey = crypto.createPublicKey({ format: 'jwk', key: { kty: 'OKP', crv: 'X25519', x } });
    const secret = crypto.diffieHellman({ privateKey: this.#pair.privateKey, publicKey });
    return Buffer.from(crypto.hkdfSync('sha256', secret, '', 'allstop/agent-reply-1', 32));
  }
}
