/** Looks for known secrets in bytes, in the forms that a program might have written them. */
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { constants, gunzipSync } from 'node:zlib';

export type Secrets = Record<string, string | Buffer>;

function formsOf(secret: string | Buffer): Buffer[] {
  const bytes = Buffer.from(secret);
  const hex = bytes.toString('hex');
  // Inside longer base64 it can start at any of three places in a group, and its ends mix with its neighbours.
  const cores = [0, 1, 2].map((skip) => bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)));
  const encoded = cores.flatMap((core) => [core.toString('base64'), core.toString('base64url')]);
  const texts = [hex, hex.toUpperCase(), ...encoded, ...(typeof secret === 'string' ? [secret] : [])];
  // Chromium keeps strings in UTF-16.
  return [bytes, ...texts.flatMap((text) => [Buffer.from(text), Buffer.from(text, 'utf16le')])];
}

/** The content, and what is inside it where it is gzip or holds gzip in base64. */
function layersOf(content: Buffer): Buffer[] {
  const inside = [...content.toString('latin1').matchAll(/"(H4sI[\w+/]+)/g)].map(([, run]) =>
    Buffer.from(run, 'base64'),
  );
  const packed = content.subarray(0, 3).toString('hex') === '1f8b08' ? [content] : inside;
  return [content, ...packed.flatMap((part) => layersOf(gunzipSync(part, { finishFlush: constants.Z_SYNC_FLUSH })))];
}

export function secretsIn(content: Buffer, secrets: Secrets): string[] {
  const layers = layersOf(content);
  return Object.keys(secrets).filter((name) =>
    formsOf(secrets[name]).some((form) => layers.some((layer) => layer.includes(form))),
  );
}

/** For each file under the folder that holds any, their names. No console may be running on it. */
export function secretsUnder(folder: string, secrets: Secrets): Record<string, string[]> {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const found = files.map(({ parentPath, name }) => {
    const path = join(parentPath, name);
    return [relative(folder, path).replaceAll(sep, '/'), secretsIn(readFileSync(path), secrets)] as const;
  });
  return Object.fromEntries(found.filter(([, names]) => names.length > 0));
}
