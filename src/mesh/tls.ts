import { createPrivateKey, X509Certificate, type KeyObject } from 'node:crypto';
import { statSync } from 'node:fs';
import type { Profile } from '../shared/profile.ts';
import { messageOf, Refusal } from '../shared/refusal.ts';
import { fullPath, readNamedFile } from './named-file.ts';
import type { Variables } from '../shared/variables.ts';

export interface Tls {
  paths: { ca: string; cert: string; key: string };
  roots: X509Certificate[];
  certificate: X509Certificate;
  privateKey: KeyObject;
}

export function loadTls(variables: Variables, profile: Profile): Tls {
  function load<Value>(
    field: keyof Tls['paths'],
    what: string,
    parse: (pem: string) => Value,
  ): { path: string; name: string; value: Value } {
    const variable = `STRANDS_MESH_TLS_${field.toUpperCase()}`;
    const typed = variables.text(variable) ?? profile.tls?.[field];
    if (!typed) throw new Refusal(`Mutual TLS needs the ${what}: set ${variable} or name the file in the profile.`);
    const path = fullPath(typed);
    const name = `${variables.nameOr(variable, `The ${what}`)} (${path})`;
    let pem: string;
    try {
      pem = readNamedFile(path);
    } catch (error) {
      throw new Refusal(`${name} cannot be read: ${messageOf(error)}`);
    }
    // Zenoh reads the file again itself, and finds nothing in it.
    if (pem.startsWith('\uFEFF')) throw new Refusal(`${name} starts with a byte order mark. Save it without one.`);
    try {
      return { path, name, value: parse(pem) };
    } catch {
      throw new Refusal(`${name} is not a ${what} in unencrypted PEM form.`);
    }
  }

  const ca = load('ca', 'CA certificate', (pem) =>
    pem
      .split(/(?=-----BEGIN CERTIFICATE-----)/)
      .filter((block, index, all) => block.startsWith('-----') || index === all.length - 1)
      .map((block) => new X509Certificate(block)),
  );
  const cert = load('cert', 'certificate', (pem) => new X509Certificate(pem));
  const key = load('key', 'private key', (pem) => createPrivateKey({ key: pem, passphrase: '' }));
  if (!cert.value.checkPrivateKey(key.value)) throw new Refusal(`${key.name} does not belong to ${cert.name}.`);
  if (process.platform !== 'win32' && statSync(key.path).mode & 0o077) {
    variables.problems.push(`${key.name} can be read by other users. Run chmod 600 on it.`);
  }
  return {
    paths: { ca: ca.path, cert: cert.path, key: key.path },
    roots: ca.value,
    certificate: cert.value,
    privateKey: key.value,
  };
}

export function commonName(certificate: X509Certificate): string | null {
  const names = (certificate.subject as string | undefined)?.split('\n').filter((line) => line.startsWith('CN='));
  return names?.length === 1 ? (names[0]?.slice(3) ?? null) : null;
}

export function isCurrent(certificate: X509Certificate): boolean {
  const now = Date.now();
  return now >= Date.parse(certificate.validFrom) && now <= Date.parse(certificate.validTo);
}

const DAY_MS = 86_400_000;

/**
 * Finishes "The certificate ..." if it is out of date or nearly so: within 30 days of its end, or in the last third of
 * a short life.
 */
export function validityProblem({ validFrom, validTo }: X509Certificate, now = Date.now()): string | null {
  const [from, to] = [Date.parse(validFrom), Date.parse(validTo)];
  const at = (time: number): string => `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
  if (now < from) return `is not valid until ${at(from)}`;
  if (now > to) return `expired on ${at(to)}`;
  return to - now < Math.min(30 * DAY_MS, (to - from) / 3) ? `expires on ${at(to)}` : null;
}

/** The CA certificate that issued ours. Of several, as while a CA is being renewed, the one that lasts longest. */
export function issuerOf({ roots, certificate }: Tls): X509Certificate | undefined {
  return roots
    .filter((root) => certificate.issuer === root.subject && certificate.verify(root.publicKey))
    .sort((left, right) => Date.parse(right.validTo) - Date.parse(left.validTo))[0];
}
