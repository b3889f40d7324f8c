import type { X509Certificate } from 'node:crypto';
import { addressOf } from '../mesh/endpoints.ts';
import type { MeshSettings } from '../mesh/settings.ts';
import { validityProblem } from '../mesh/tls.ts';
import { certificateAt, ownCertificates } from './settings/diagnose.ts';

/** Long enough for a stop, or a link that flaps, to have the network to itself. */
const SETTLED_MS = 10_000;
const LOOK_EVERY_MS = 3_600_000;
const MOST_ENDPOINTS = 8;

/** Zenoh closes a link the moment a certificate at either end expires, so this warns beforehand. */
export class CertificateWatch {
  readonly #theirs = new Map<string, X509Certificate>();
  #lookedAt = -Infinity;

  lookIfDue(settings: MeshSettings, linkUpAt: number | null, now: number): void {
    if (linkUpAt === null || now - linkUpAt < SETTLED_MS) return;
    if (this.#lookedAt > linkUpAt && now - this.#lookedAt < LOOK_EVERY_MS) return;
    this.#lookedAt = now;
    void this.look(settings);
  }

  /** Fetches the certificates of the addresses that we dial. One that does not answer keeps the last that it showed. */
  async look({ connect, tls }: MeshSettings): Promise<void> {
    if (!tls) return;
    const looks = connect.slice(0, MOST_ENDPOINTS).map(async (endpoint) => {
      const address = addressOf(endpoint);
      const certificate = address && (await certificateAt(address, tls));
      if (certificate) this.#theirs.set(`The certificate of ${endpoint}`, certificate);
    });
    await Promise.all(looks);
  }

  /** Empty when all is well. */
  problems({ tls }: MeshSettings): string {
    return [...ownCertificates(tls), ...this.#theirs]
      .flatMap(([name, certificate]) => {
        const problem = validityProblem(certificate);
        return problem ? `${name} ${problem}.` : [];
      })
      .join(' ');
  }
}
