/** A site's certificate authority. Keys are ECDSA P-256, which Zenoh and strands-robots' signed messages both take. */
import 'reflect-metadata';
import { createPrivateKey, generateKeyPairSync, randomBytes, webcrypto, X509Certificate } from 'node:crypto';
import type { KeyObject } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import type { Member } from './plan.ts';

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 86_400_000;
const AUTHORITY_DAYS = 7305;

export function newKey(): { publicKey: KeyObject; pem: string } {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: ALGORITHM.namedCurve });
  return { publicKey, pem: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString() };
}

interface Terms {
  subject: string;
  issuer: string;
  publicKey: KeyObject;
  days: number;
  extensions: x509.Extension[];
}

async function certify(signer: KeyObject, { publicKey, days, extensions, ...names }: Terms): Promise<string> {
  const secret = signer.export({ type: 'pkcs8', format: 'der' });
  const spki = publicKey.export({ type: 'spki', format: 'der' });
  const certificate = await x509.X509CertificateGenerator.create({
    ...names,
    publicKey: spki,
    signingKey: await webcrypto.subtle.importKey('pkcs8', secret, ALGORITHM, false, ['sign']),
    signingAlgorithm: ALGORITHM,
    // A day early, for a member whose clock is behind or set to the wrong zone.
    notBefore: new Date(Date.now() - DAY_MS),
    notAfter: new Date(Date.now() + days * DAY_MS),
    extensions: [...extensions, await x509.SubjectKeyIdentifierExtension.create(spki)],
  });
  return `${certificate.toString('pem')}\n`;
}

export class Authority {
  readonly pem: string;
  readonly #certificate: X509Certificate;
  readonly #key: KeyObject;

  static async create(): Promise<{ certificate: string; key: string }> {
    const { publicKey, pem: key } = newKey();
    const subject = `CN=Allstop site CA ${randomBytes(4).toString('hex')}`;
    const extensions = [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ];
    const terms = { subject, issuer: subject, publicKey, days: AUTHORITY_DAYS, extensions };
    return { certificate: await certify(createPrivateKey(key), terms), key };
  }

  constructor({ certificate, key }: { certificate: string; key: string }) {
    this.pem = certificate;
    try {
      this.#certificate = new X509Certificate(certificate);
      this.#key = createPrivateKey({ key, passphrase: '' });
    } catch (error) {
      throw new Refusal(`The CA's certificate or key is damaged: ${messageOf(error)}`);
    }
    if (!this.#certificate.checkPrivateKey(this.#key))
      throw new Refusal("The CA's key does not belong to its certificate.");
  }

  hasIssued(certificate: X509Certificate): boolean {
    return certificate.verify(this.#certificate.publicKey);
  }

  async issue({ name, hosts }: Member, publicKey: KeyObject, days: number): Promise<string> {
    const { subject: issuer, validTo } = this.#certificate;
    if (Date.now() + days * DAY_MS > Date.parse(validTo))
      throw new Refusal(`The CA expires sooner than that, on ${validTo}. Give fewer --days, or make a new site.`);
    const addresses = hosts.map((value) => ({ type: isIP(value) ? ('ip' as const) : ('dns' as const), value }));
    const extensions = [
      new x509.BasicConstraintsExtension(false, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      // Zenoh peers both dial and listen with the one certificate.
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth, x509.ExtendedKeyUsage.clientAuth]),
      await x509.AuthorityKeyIdentifierExtension.create(
        this.#certificate.publicKey.export({ type: 'spki', format: 'der' }),
      ),
      ...(addresses.length > 0 ? [new x509.SubjectAlternativeNameExtension(addresses)] : []),
    ];
    return certify(this.#key, { subject: `CN=${name}`, issuer, publicKey, days, extensions });
  }
}
