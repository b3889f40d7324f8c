import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';

const NEW_KEY = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-days', '2'];

/** A certificate for `name` from the CA in `folder`, which is made on first use, as the fleet's variables. */
export function tlsVariables(folder: string, name: string): Record<string, string> {
  const path = (file: string) => join(folder, file);
  const issue = (stem: string, ...more: string[]) => {
    if (existsSync(path(`${stem}.pem`))) return;
    const files = ['-keyout', path(`${stem}.key`), '-out', path(`${stem}.pem`)];
    execFileSync('openssl', ['req', '-x509', ...NEW_KEY, '-subj', `/CN=${stem}`, ...files, ...more], { stdio: 'pipe' });
    chmodSync(path(`${stem}.key`), 0o600);
  };
  mkdirSync(folder, { recursive: true });
  issue('ca');
  const extensions = [
    'basicConstraints=critical,CA:FALSE',
    'subjectAltName=IP:127.0.0.1,DNS:localhost',
    'extendedKeyUsage=serverAuth,clientAuth',
  ];
  issue(name, '-CA', path('ca.pem'), '-CAkey', path('ca.key'), ...extensions.flatMap((text) => ['-addext', text]));
  return {
    STRANDS_MESH_AUTH_MODE: 'mtls',
    STRANDS_MESH_TLS_CA: path('ca.pem'),
    STRANDS_MESH_TLS_CERT: path(`${name}.pem`),
    STRANDS_MESH_TLS_KEY: path(`${name}.key`),
  };
}
