import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { edits, fuzzing, mangle, tear, torn } from '../../../../test-support/fuzz.ts';
import { find, open, robotLine, scratchDir } from '../testing/fixtures.ts';
import { findLogs } from './find-logs.ts';

const { options, timeoutMs } = fuzzing(4);
const payload = { severity: 'warning', action: 'stop', detail: { joints: [1, 2] } };

test(
  'any damaged log is imported as far as it can be read, once, and leaves a history that verifies',
  async () => {
    const history = open(scratchDir());
    const folder = scratchDir();
    // An import starts a thread, so each case is a long file.
    const lines = fc.array(fc.tuple(edits, tear), { minLength: 300, maxLength: 300 });
    await fc.assert(
      fc.asyncProperty(lines, edits, fc.boolean(), async (damage, counterEdits, zipped) => {
        const rows = damage.map(([changes, how], index) => {
          const line = robotLine(index + 1, payload);
          return torn(`${changes.length > 0 ? mangle(JSON.parse(line), changes) : line}\n`, how);
        });
        const log = Buffer.concat([Buffer.from(`${robotLine(1)}\n`), ...rows]);
        writeFileSync(join(folder, 'mesh_audit.jsonl'), zipped ? gzipSync(log) : log);
        writeFileSync(join(folder, 'mesh_audit.seq.json'), mangle({ 'arm-1': 300, 'arm-2': 4 }, counterEdits));
        const report = await history.tasks.importLogs(await findLogs([folder]));
        expect(report.verdict).toBe('broken');
        expect(report.rows).toBeGreaterThan(report.verified);
        expect(report.verified).toBeGreaterThan(1);
        expect(await history.tasks.importLogs(await findLogs([folder]))).toMatchObject({ rows: report.rows, added: 0 });
        for (const { seq } of await find(history, { limit: 300 })) await history.actions.historyRecord({ seq });
      }),
      options,
    );
    expect(await history.tasks.verify()).toMatchObject({ verdict: 'intact' });
  },
  timeoutMs,
);
