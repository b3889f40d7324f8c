import { execFile } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import * as fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { appendLog, appendLogNow, FILE_BYTES, FILES_KEPT, readLog } from './log-files.ts';
import { describeFault, DiagnosticLog, NOTES_A_MINUTE } from './log.ts';

let dataDir: string;
let folder: string;
beforeEach(() => {
  dataDir = mkdtempSync(join(tmpdir(), 'allstop-log-'));
  folder = join(dataDir, 'logs');
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  rmSync(dataDir, { recursive: true });
});

const entries = async () => (await readLog(folder)).map((line) => JSON.parse(line));
const inAnotherProcess = (code: string) =>
  promisify(execFile)(process.execPath, ['--input-type=module', '--eval', code], { cwd: import.meta.dirname });

test('the files stay within their cap, and hold the newest lines in order', async () => {
  const writes = fc.array(fc.tuple(fc.integer({ min: 50_000, max: 200_000 }), fc.boolean()), {
    minLength: 15,
    maxLength: 25,
  });
  await fc.assert(
    fc.asyncProperty(writes, async (list) => {
      rmSync(folder, { recursive: true, force: true });
      for (const [index, [bytes, atExit]] of list.entries()) {
        const text = `${String(index).padEnd(bytes)}\n`;
        if (atExit) appendLogNow(folder, text);
        else await appendLog(folder, () => text);
      }
      const sizes = readdirSync(folder).map((name) => statSync(join(folder, name)).size);
      expect(sizes).toHaveLength(FILES_KEPT);
      expect(Math.max(...sizes)).toBeLessThanOrEqual(FILE_BYTES);
      const kept = (await readLog(folder)).map(Number);
      expect(kept).toEqual([...list.keys()].slice(-kept.length));
    }),
    { seed: 1, numRuns: 5 },
  );
});

test('processes that write side by side lose no line when a file fills', async () => {
  const writer = (name: string) => `
    import { appendLog } from './log-files.ts';
    for (let line = 0; line < 150; line++)
      await appendLog(${JSON.stringify(folder)}, () => ('${name}' + line).padEnd(1500) + '\\n');`;
  await Promise.all(['a', 'b', 'c'].map((name) => inAnotherProcess(writer(name))));
  expect(readdirSync(folder).length).toBeGreaterThan(1);
  expect(new Set(await readLog(folder)).size).toBe(450);
});

test('a note touches no file at once, and is written soon after, for this account alone', async () => {
  new DiagnosticLog(folder).note('link', 'down');
  expect(readdirSync(dataDir)).toEqual([]);
  await expect.poll(entries).toMatchObject([{ event: 'link', text: 'down', pid: process.pid }]);
  if (process.platform !== 'win32') expect(statSync(join(folder, 'allstop-1.log')).mode & 0o077).toBe(0);
});

test.each([
  ['its folder cannot be made', () => writeFileSync(folder, '')],
  ['its file cannot be written', () => mkdirSync(join(folder, 'allstop-1.log'), { recursive: true })],
])('while %s nothing throws, and the notes are written once that is mended', async (_name, spoil) => {
  spoil();
  const log = new DiagnosticLog(folder);
  log.note('fault', 'first');
  await log.flush();
  expect(() => new DiagnosticLog(folder).flushNow()).not.toThrow();
  rmSync(folder, { recursive: true });
  log.note('fault', 'second');
  await log.flush();
  expect(await entries()).toMatchObject([{ text: 'first' }, { text: 'second' }]);
});

test('a fault in a loop is counted, and leaves room for other events', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  const log = new DiagnosticLog(folder);
  for (let count = 0; count < 1000; count++) log.note('fault', 'again');
  log.note('link', 'down');
  vi.advanceTimersByTime(60_000);
  log.note('fault', 'later');
  await log.flush();
  expect((await entries()).slice(NOTES_A_MINUTE)).toMatchObject([
    { event: 'link', leftOutBefore: 1000 - NOTES_A_MINUTE },
    { text: 'later' },
  ]);
});

test('a secret quoted by a fault is blanked, and the rest stays one printable line', async () => {
  vi.stubEnv('STRANDS_MESH_OVERRIDE_CODE', 'code-for-the-test');
  const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString();
  const cause = new Error(`code-for-the-test ${pem} https://hooks.test/path-part whsec_c2VjcmV0 \u001b[2J\u009b\u202e`);
  const log = new DiagnosticLog(folder);
  log.note('fault', describeFault(Object.assign(new Error('outer', { cause }), { input: 'a-property' })));
  await log.flush();
  const [line, ...others] = await readLog(folder);
  expect(others).toEqual([]);
  expect(line).toMatch(/^[ -~]+$/);
  expect(line).toContain('Caused by Error: [redacted]');
  for (const secret of ['code-for-the-test', pem.split('\n')[1], 'path-part', 'c2VjcmV0', 'a-property'])
    expect(line).not.toContain(secret);
});

test('a process that makes no note leaves no trace, and one that ends abruptly leaves its last', async () => {
  const start = `import { note, useLog } from './log.ts'; useLog(${JSON.stringify(dataDir)}, 'A test');`;
  await inAnotherProcess(start);
  expect(readdirSync(dataDir)).toEqual([]);
  await expect(inAnotherProcess(`${start} note('fault', 'last'); process.exit(3);`)).rejects.toMatchObject({ code: 3 });
  expect((await entries()).map(({ text }) => text)).toEqual(['A test', 'last', 'Exit code 3']);
});

test.runIf(process.platform !== 'win32')(
  'with no room for a write, a process carries on and keeps its exit code',
  async () => {
    const code = `
    import { flushLog, note, useLog } from './log.ts';
    useLog(${JSON.stringify(dataDir)}, 'A test');
    note('fault', 'x'.repeat(3000));
    await flushLog();
    console.log('carried on');`;
    const limited = ['-c', 'ulimit -f 1; exec "$0" --input-type=module --eval "$1"', process.execPath, code];
    const { stdout } = await promisify(execFile)('sh', limited, { cwd: import.meta.dirname });
    expect(stdout).toBe('carried on\n');
    expect(statSync(join(folder, 'allstop-1.log')).size).toBeLessThan(3000);
  },
);

test('a printed fault cannot drive the terminal', async () => {
  const { stderr } = await inAnotherProcess(
    `import { printFault } from './log.ts'; printFault(new Error('a\\u001b[2J\\u202e'));`,
  );
  expect(stderr).toContain('Fault: Error: a\\u001b[2J\\u202e\n');
});
