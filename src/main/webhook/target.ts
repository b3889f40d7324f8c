/** Where messages go, and what signs them. No refusal here repeats either, because both are secrets. */
import { randomBytes } from 'node:crypto';
import { isIP } from 'node:net';
import { z } from 'zod';
import { Refusal } from '../../shared/refusal.ts';

export const SECRET_PREFIX = 'whsec_';
const SECRET_BYTES = { least: 24, most: 64 };
/** As `URL` writes a host, whichever way it was typed. */
const LOOPBACK = /^(127(\.\d+){3}|\[::1\]|localhost)$/;

export const targetSchema = z.object({ url: z.string(), secret: z.string() });
export type Target = z.infer<typeof targetSchema>;

export function checkedTarget({ url, secret }: Target): Target {
  return { url: checkedUrl(url), secret: checkedSecret(secret || randomBytes(32).toString('base64')) };
}

function checkedUrl(text: string): string {
  const url = /\s/.test(text) ? null : URL.parse(text);
  if (!url || !['http:', 'https:'].includes(url.protocol))
    throw new Refusal('That is not a web address. It starts with https:// and has no spaces.');
  if (url.protocol === 'http:' && !LOOPBACK.test(url.hostname))
    throw new Refusal('The address must start with https://, unless it is on this machine.');
  try {
    decodeURIComponent(`${url.username}:${url.password}`);
  } catch {
    throw new Refusal("Write a % in the address's user name or password as %25.");
  }
  return url.href;
}

function checkedSecret(text: string): string {
  const base64 = text.startsWith(SECRET_PREFIX) ? text.slice(SECRET_PREFIX.length) : text;
  const { length } = Buffer.from(base64, 'base64');
  if (!z.base64().safeParse(base64).success || length < SECRET_BYTES.least || length > SECRET_BYTES.most) {
    throw new Refusal(
      'A secret is 24 to 64 random bytes in base64, with or without "whsec_" before it. `openssl rand -base64 32` makes one.',
    );
  }
  return SECRET_PREFIX + base64;
}

/** Services put the secret part of an address in its path, its query or its first labels. */
export function whereOf({ url }: Target): string {
  const { protocol, hostname, port } = new URL(url);
  const labels = hostname.split('.');
  const host = isIP(hostname) !== 0 || labels.length <= 2 ? hostname : `….${labels.slice(-2).join('.')}`;
  return `${protocol}//${host}${port && `:${port}`}/…`;
}
