/** strands-robots 0.5.3 signs presence and replies with each peer's TLS certificate. */
import { constants, createHash, sign, verify, X509Certificate, type KeyObject } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { newHexId, wireTime } from './ids.ts';
import { exactBody, objectIn, type Body, type Parsed } from './messages.ts';
import { canonicalJson, float } from './python-json.ts';
import { commonName, isCurrent, type Tls } from './tls.ts';

const ALGORITHMS: Record<string, { name: string; digest: string | null } | undefined> = {
  rsa: { name: 'rsa-pss-sha256', digest: 'sha256' },
  ec: { name: 'ecdsa-sha256', digest: 'sha256' },
  ed25519: { name: 'ed25519', digest: null },
};
const PSS = { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 32 };
const MAX_CERTIFICATE_BASE64 = 5500;

interface Issued {
  certificate: X509Certificate;
  publicKey: KeyObject;
  name: string | null;
}

export class WireIdentity {
  readonly #tls: Tls;
  /** Keyed by the certificate as sent; `false` is one that the fleet's CA did not issue. */
  readonly #issued = new LRUCache<string, Issued | false>({ max: 4096, memoMethod: (text) => this.#check(text) });

  constructor(tls: Tls) {
    this.#tls = tls;
  }

  sign(body: Body): Body {
    const { certificate, privateKey } = this.#tls;
    const algorithm = ALGORITHMS[privateKey.asymmetricKeyType ?? ''];
    if (!algorithm) return body;
    const terms = { v: 1, alg: algorithm.name, t: float(wireTime()), nonce: newHexId() };
    const signature = sign(algorithm.digest, signedBytes(body, terms, certificate), withPadding(privateKey));
    return {
      ...body,
      sig: { ...terms, cert: certificate.raw.toString('base64'), sig: signature.toString('base64url') },
    };
  }

  /**
   * Whether a certificate that the fleet's CA issued for `peer` signed this message. Its age is not checked: a reply
   * names a turn that we have just made up, and a peer with a wrong clock must still be heard.
   */
  isSignedBy(peer: string, message: Parsed): boolean {
    const { cert, sig: signature } = objectIn(message.body.sig);
    if (typeof cert !== 'string' || typeof signature !== 'string' || cert.length > MAX_CERTIFICATE_BASE64) return false;
    const issued = this.#issued.memo(cert);
    if (!issued || issued.name === null || !isCurrent(issued.certificate)) return false;
    if (peer !== issued.name && !peer.startsWith(`${issued.name}__`)) return false;
    const algorithm = ALGORITHMS[issued.publicKey.asymmetricKeyType ?? ''];
    const { sig: envelope, ...body } = exactBody(message) ?? {};
    const { v, alg, t, nonce } = objectIn(envelope);
    if (!algorithm || alg !== algorithm.name) return false;
    const signed = signedBytes(body, { v, alg, t, nonce }, issued.certificate);
    return verify(algorithm.digest, signed, withPadding(issued.publicKey), Buffer.from(signature, 'base64url'));
  }

  #check(text: string): Issued | false {
    try {
      const certificate = new X509Certificate(Buffer.from(text, 'base64'));
      const trusted = this.#tls.roots.some(
        (root) => certificate.issuer === root.subject && certificate.verify(root.publicKey),
      );
      return trusted && { certificate, publicKey: certificate.publicKey, name: commonName(certificate) };
    } catch {
      return false;
    }
  }
}

function withPadding(key: KeyObject): { key: KeyObject } {
  return key.asymmetricKeyType === 'rsa' ? { key, ...PSS } : { key };
}

function signedBytes(body: Body, terms: Body, certificate: X509Certificate): Buffer {
  const fingerprint = createHash('sha256').update(certificate.raw).digest('hex');
  return Buffer.from(canonicalJson({ body, sig: { ...terms, cert_sha256: fingerprint } }));
}
