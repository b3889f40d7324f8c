import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { afterEach, expect, test, vi } from 'vitest';
import { FLEET_KEY, note, robotLine, scratchDir, START, tamper, write } from '../../main/audit/testing/fixtures.ts';
import { registerAuditCommands } from '../audit.ts';

afterEach(() => void vi.unstubAllEnvs());

async function audit(dir, ...words) {
  vi.stubEnv('ALLSTOP_KEY_STORE', 'file');
  vi.stubEnv('STRANDS_MESH_AUDIT_PSK', FLEET_KEY);
  const program = new Command().exitOverride().option('--data-dir <dir>').option('--json').option('--yes');
  registerAuditCommands(program);
  let output = '';
  const spies = [process.stdout, process.stderr].map((stream) =>
    vi.spyOn(stream, 'write').mockImplementation((text) => !!(output += text)),
  );
  await program
    .parseAsync(['--data-dir', dir, 'audit', ...words], { from: 'user' })
    .finally(() => spies.forEach((spy) => spy.mockRestore()));
  const code = process.exitCode;
  process.exitCode = undefined;
  return { code, output };
}

const gives = (code, pattern) => ({ code, output: expect.stringMatching(pattern) });

async function oneIncident() {
  const dir = scratchDir();
  await write(dir, [
    note('Stop pressed', { kind: 'stop.pressed', incident: 'stop-1', actor: 'day-shift', at: START }),
    note('said \u001b[2J', {
      kind: 'stop.peer',
      incident: 'stop-1',
      peer: 'arm-1',
      detail: { state: 'refused' },
      at: START + 60_000,
    }),
  ]);
  return dir;
}

test("searches and shows, keeping a peer's text out of the terminal's control", async () => {
  const dir = await oneIncident();
  expect(await audit(dir, 'search', '--peer', 'arm-1')).toEqual(gives(0, /said \\u001b\[2J/));
  expect(JSON.parse((await audit(dir, 'search', '--json', '--to', '2026-06-01T00:01Z')).output)).toMatchObject([
    { seq: 1 },
  ]);
  expect(await audit(dir, 'search', '--from', '01/02/2026')).toEqual(gives(2, /not a time/));
  expect(await audit(dir, 'search', '--severity', 'loud')).toEqual(gives(2, /severities/));
  expect(await audit(dir, 'note', 'last', 'brake', 'worn')).toEqual(gives(0, /stop-1/));
  expect(await audit(dir, 'incident', 'last')).toEqual(gives(0, /arm-1 +refused +not seen locked[^]*brake worn/));
  expect(await audit(dir, 'show', '9')).toEqual(gives(1, /no record 9/));
});

test('verify exits 0 only when the history is intact, and agrees with a checkpoint kept elsewhere', async () => {
  const [dir, other] = [await oneIncident(), await oneIncident()];
  const kept = join(scratchDir(), 'kept');
  writeFileSync(kept, (await audit(dir, 'checkpoint')).output);
  expect(await audit(dir, 'rotate-key')).toEqual(gives(0, /signed with key/));
  expect(await audit(dir, 'verify', '--witness', kept)).toEqual(
    gives(0, /Intact: 3 records[^]*Witnessed through record 2/),
  );
  expect(await audit(other, 'verify', '--witness', kept)).toEqual(gives(1, /Cannot verify/));
  // One witness that agrees must not cover for a file in which nothing counts.
  const foreign = join(scratchDir(), 'foreign');
  writeFileSync(foreign, (await audit(other, 'checkpoint')).output);
  expect(await audit(dir, 'verify', '--witness', kept, '--witness', foreign)).toEqual(
    gives(1, /Cannot verify: No checkpoint in \S+foreign/),
  );
  tamper(dir, "UPDATE records SET summary = 'fine' WHERE seq = 2");
  expect(await audit(dir, 'verify')).toEqual(gives(1, /Broken: Record 2/));
  expect(await audit(scratchDir(), 'verify')).toEqual(gives(1, /no history/));
});

test('imports a log, and exports a bundle that an empty data folder verifies', async () => {
  const dir = await oneIncident();
  const [log, out] = ['robot.jsonl', 'evidence'].map((name) => join(scratchDir(), name));
  expect(await audit(dir, 'import', log)).toEqual(gives(1, /robot\.jsonl/));
  writeFileSync(log, `${robotLine(1)}\n${robotLine(3)}\n`);
  expect(await audit(dir, 'import', log)).toEqual(gives(1, /robot\.jsonl:2: Row 2 of arm-1 is missing/));

  const exporting = ['export', '--format', 'bundle', '--incident', 'last', '--out', out];
  expect(await audit(dir, ...exporting)).toEqual(gives(0, /Wrote 2 records/));
  const first = readFileSync(out);
  expect(await audit(dir, ...exporting)).toEqual(gives(2, /exists/));
  expect(readFileSync(out)).toEqual(first);
  const key = (await audit(dir, 'key')).output.trim();
  expect(await audit(scratchDir(), 'verify', out, `--public-key=${key}`)).toEqual(gives(0, /Intact: 2 records/));
});
