/** For tests: a throwaway CA and the certificates that it issues, made with openssl. */
import { execFileSync } from 'node:child_process';
import { chmodSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const KEY_OPTIONS = { rsa: ['rsa:2048'], ec: ['ec', '-pkeyopt', 'ec_paramgen_curve:P-256'], ed25519: ['ed25519'] };

export interface CertificateTerms {
  algorithm?: keyof typeof KEY_OPTIONS;
  hosts?: string;
  expired?: boolean;
  /** When it starts and ends, in days from now. */
  days?: [number, number];
}

export class TestAuthority {
  readonly ca: string;
  readonly #dir: string;

  constructor(parentDir: string) {
    this.#dir = mkdtempSync(join(parentDir, 'ca-'));
    this.ca = join(this.#dir, 'ca.pem');
    const subject = `/CN=Test CA ${this.#dir.slice(-6)}`;
    this.#openssl('req -x509 -nodes -days 2 -keyout ca.key -out ca.pem -subj', subject, '-newkey', ...KEY_OPTIONS.ec);
    writeFileSync(join(this.#dir, 'issued'), '');
    const config =
      'database=issued\nnew_certs_dir=.\nserial=serial\ndefault_md=sha256\npolicy=any\ncopy_extensions=copy';
    writeFileSync(join(this.#dir, 'ca.cnf'), `[ca]\ndefault_ca=test\n[test]\n${config}\n[any]\ncommonName=supplied\n`);
  }

  /** The fleet's own variables for a peer with this common name. */
  issue(name: string, terms: CertificateTerms = {}): Record<`STRANDS_MESH_TLS_${'CA' | 'CERT' | 'KEY'}`, string> {
    const { algorithm = 'ec', hosts = 'DNS:localhost,IP:127.0.0.1', expired = false } = terms;
    const extensions = `-addext subjectAltName=${hosts} -addext extendedKeyUsage=serverAuth,clientAuth`;
    const request = `req -nodes -keyout ${name}.key -out request -subj /CN=${name} ${extensions} -newkey`;
    this.#openssl(request, ...KEY_OPTIONS[algorithm]);
    const [start, end] = (terms.days ?? (expired ? [-2, -1] : [])).map((days) =>
      new Date(Date.now() + days * 86_400_000).toISOString().replace(/[-:T]|\.\d+/g, ''),
    );
    const dates = start && end ? `-startdate ${start} -enddate ${end}` : '-days 2';
    const signing = 'ca -batch -notext -rand_serial -config ca.cnf -cert ca.pem -keyfile ca.key -in request';
    this.#openssl(`${signing} -out ${name}.pem ${dates}`);
    const key = join(this.#dir, `${name}.key`);
    chmodSync(key, 0o600);
    const cert = join(this.#dir, `${name}.pem`);
    return { STRANDS_MESH_TLS_CA: this.ca, STRANDS_MESH_TLS_CERT: cert, STRANDS_MESH_TLS_KEY: key };
  }

  #openssl(words: string, ...rest: string[]): void {
    execFileSync('openssl', [...words.split(' '), ...rest], { cwd: this.#dir, stdio: 'pipe' });
  }
}
