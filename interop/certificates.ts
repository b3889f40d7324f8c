import { mkdirSync } from 'node:fs';
import { TestAuthority } from '../src/mesh/test-certificates.ts';

const folders = new Map<string, { authority: TestAuthority; issued: Map<string, Record<string, string>> }>();

/** A certificate for `name` from the CA in `folder`, which is made on first use, as the fleet's variables. */
export function tlsVariables(folder: string, name: string): Record<string, string> {
  mkdirSync(folder, { recursive: true });
  const known = folders.get(folder) ?? {
    authority: new TestAuthority(folder),
    issued: new Map<string, Record<string, string>>(),
  };
  folders.set(folder, known);
  // Issuing again would replace the files under a peer that is reading them.
  const files = known.issued.get(name) ?? known.authority.issue(name);
  known.issued.set(name, files);
  return { STRANDS_MESH_AUTH_MODE: 'mtls', ...files };
}
