import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findLogs } from '../src/main/audit/import/find-logs.ts';
import { FLEET_KEY, open, scratchDir } from '../src/main/audit/testing/fixtures.ts';
import { upstreamAudit } from './audit-log.ts';

test.each(['0.5.3', '0.5.2', '0.5.1'])(
  'logs written by strands-robots %s verify, and an altered one is caught',
  async (version) => {
    const logs = scratchDir();
    const variables = {
      STRANDS_MESH_AUDIT_DIR: logs,
      STRANDS_MESH_AUDIT_PSK: FLEET_KEY,
      STRANDS_MESH_AUDIT_MAX_BYTES: '4000',
    };
    await upstreamAudit(version, variables, 'write-awkward', '42');
    expect(readdirSync(logs)).toContain('mesh_audit.jsonl.2');
    const { tasks } = open(scratchDir());
    const importAll = async () => tasks.importLogs(await findLogs([logs]));
    expect(await importAll()).toMatchObject({ verdict: 'intact', added: 42, verified: 42 });

    // Reformatting takes away the shortcut, so our own serialiser has to reproduce Python's.
    const path = join(logs, 'mesh_audit.jsonl.1');
    writeFileSync(path, readFileSync(path, 'utf8').replaceAll('":', '": '));
    expect(await importAll()).toMatchObject({ verdict: 'intact', added: 0, verified: 42 });

    writeFileSync(path, readFileSync(path, 'utf8').replace('"whole": 12.0', '"whole": 13.0'));
    expect(await upstreamAudit(version, variables, 'verify')).toMatchObject({ ok: false, bad_signature: 1 });
    expect(await importAll()).toMatchObject({
      verdict: 'broken',
      verified: 41,
      problems: [{ kind: 'bad-signature', file: path }],
    });
  },
);
