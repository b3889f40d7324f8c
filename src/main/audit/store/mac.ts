import { hash } from 'node:crypto';

const BLOCK = 64;
const DIGEST = 32;
const ROOM = 16 * 1024;

/** A record's MAC, in hexadecimal. Bytes stand for the text's UTF-8. */
export type Mac = (previousMac: string, signedText: string | Uint8Array) => string;

/**
 * HMAC-SHA256 as RFC 2104 defines it, with the key padded once. `createHmac` gives the same, but makes a native
 * object for each record and takes a quarter longer, which is a third of a second in verifying a million records.
 */
export function macWith(secret: string): Mac {
  const key = Buffer.byteLength(secret) > BLOCK ? hash('sha256', secret, 'buffer') : Buffer.from(secret);
  const padded = (pad: number, room: number): Buffer => {
    const buffer = Buffer.alloc(BLOCK + room);
    for (let index = 0; index < BLOCK; index++) buffer[index] = (key[index] ?? 0) ^ pad;
    return buffer;
  };
  const [usual, outer] = [padded(0x36, ROOM), padded(0x5c, DIGEST)];
  return (previousMac, signedText) => {
    // UTF-8 takes at most three bytes for each unit of a string.
    const most = 3 * (previousMac.length + signedText.length);
    const inner = most > ROOM ? padded(0x36, most) : usual;
    let end = BLOCK + inner.write(previousMac, BLOCK);
    if (typeof signedText === 'string') end += inner.write(signedText, end);
    else {
      inner.set(signedText, end);
      end += signedText.length;
    }
    outer.write(hash('sha256', new Uint8Array(inner.buffer, 0, end), 'binary'), BLOCK, 'binary');
    return hash('sha256', outer);
  };
}
