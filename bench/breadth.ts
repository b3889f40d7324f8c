/** The other commands, each at a usual size and at ten times that. Time and memory must grow no faster than the job. */
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MAX_CHECKPOINT_FILES } from '../src/agent/checkpoints/limits.ts';
import { Bed, SESSION } from '../src/agent/checkpoints/testing/bed.ts';
import { freeEndpoint, spawnAgent } from '../src/cli/agent/test-desk.ts';
import { MAX_REPORT_RECORDS } from '../src/main/audit/export/report.ts';
import { captureName } from '../src/shared/history-capture.ts';
import { MAX_ROSTER_FILE_BYTES } from '../src/shared/roster.ts';
import { allstop } from '../test-support/console.ts';
import { fill, inScratchFolder, robotLog, sampleRecord, spelled, START, withHistory } from './audit-workload.ts';
import { Shell, type Cost } from './breadth-shell.ts';
import { fileName, seed, versioningOn } from './recovery.ts';
import type { Row } from './row.ts';

const USUAL = {
  quick: { records: 5000, peers: 1000, files: 200 },
  full: { records: 20_000, peers: 1000, files: 1000 },
};
const TIMES = 10;
const PASSPHRASE = 'a benchmark passphrase\n';
/** Less work than this is lost in the variation of a command's start-up. */
const NOISE_MS = 200;

const linesOf = (count: number, line: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');

async function history(shell: Shell, root: string, count: number): Promise<void> {
  const records = `${spelled(count)} records`;
  const [vault, out] = [join(root, 'vault'), (format: string) => join(root, `export.${format}`)];
  const exporting = (format: string) => ['audit', 'export', '--format', format, '--out', out(format)];
  await withHistory(shell.dataDir, (opened) => fill(opened, 0, count));
  const own = ['--kind', 'stop,resume'];
  for (const format of ['jsonl', 'csv', 'mcap', 'bundle'])
    await shell.time(`Exporting ${records} as ${format}`, [...exporting(format), ...own], records);
  // A report holds at most 50,000.
  const fifth = `${spelled(count / 5)} records`;
  await shell.time(`Exporting ${fifth} as html`, [...exporting('html'), '--kind', 'stop.locked'], fifth);
  await shell.time(`Verifying a bundle of ${records}`, ['audit', 'verify', out('bundle')], records);

  mkdirSync(vault);
  const { stdout } = await allstop(shell.dataDir, shell.env, ['--json', 'backup', 'set-up', vault], PASSPHRASE);
  await shell.time(`Backing up ${records}`, ['backup', 'now'], 'its history verifies');
  const before = new Date(START + count * 720).toISOString();
  await shell.time(`Archiving ${records}`, ['audit', 'archive', '--before', before, '--yes'], `records 1 to ${count} `);
  shell.dataDir = join(root, 'restored');
  const { path } = JSON.parse(stdout) as { path: string };
  await shell.time(`Restoring a backup of ${records}`, ['backup', 'restore', path], 'Intact', { input: PASSPHRASE });

  shell.dataDir = join(root, 'imported');
  const log = await robotLog(join(root, 'log'), count);
  await shell.time(`Importing a robot's log of ${spelled(count)} rows`, ['audit', 'import', log], spelled(count));
}

/** One stop of this many peers, with as much telemetry for each as a large fleet keeps. */
async function incident(shell: Shell, root: string, count: number): Promise<void> {
  const [id, pieces, pieceBytes] = ['stop-0', 5, 500 * count];
  await withHistory(shell.dataDir, async (opened) => {
    opened.record(sampleRecord(0));
    for (let index = 0; index < 5 * count; index++) {
      const step = 1 + 1000 * (index % 5);
      opened.record({ ...sampleRecord(step), at: START + index / 10, peer: `arm-${Math.floor(index / 5)}` });
    }
    for (let piece = 0; piece < pieces; piece++) {
      const content = randomBytes(pieceBytes);
      await opened.attach({ incident: id, name: captureName(piece, 'bench'), mediaType: 'application/gzip', content });
    }
  });
  const [stop, last] = [`a stop of ${spelled(count)} peers`, `arm-${count - 1}`];
  await shell.time(`Showing ${stop}`, ['audit', 'incident', id], last);
  const script = join(import.meta.dirname, 'breadth-playback.ts');
  await shell.time(`Serving the playback of ${stop}`, ['--incident', id], `${pieces * pieceBytes} bytes`, { script });
  const exporting = ['audit', 'export', '--incident', id, '--format', 'mcap', '--out', join(root, 'stop.mcap')];
  await shell.time(`Exporting ${stop} with its telemetry`, exporting, `${spelled(1 + 5 * count + pieces)} records`);
}

function rosterFile(root: string, count: number): string {
  const lines = linesOf(count, (index) => `arm-${index},Arm ${index},Bay ${index % 40},Cell ${index % 25}`);
  writeFileSync(join(root, 'roster.csv'), `id,label,location,groups\n${lines}`);
  return join(root, 'roster.csv');
}

async function roster(shell: Shell, root: string, count: number): Promise<void> {
  const peers = `${spelled(count)} peers`;
  shell.env.ZENOH_LISTEN = await freeEndpoint();
  await shell.time(`Importing a roster of ${peers}`, ['roster', 'import', rosterFile(root, count)], `${count} added`);
  await shell.time(`Listing a roster of ${peers}`, ['roster'], peers);
  await shell.time(`Exporting a roster of ${peers}`, ['roster', 'export'], `"arm-${count - 1}"`);
}

async function agent(shell: Shell, root: string, count: number): Promise<void> {
  const files = `${spelled(count)} files`;
  const bed = new Bed(root);
  const gitDir = join(root, 'data/agents/bot/versions.git');
  seed(gitDir, join(root, 'home'), count);
  const first = execFileSync('git', ['--git-dir', gitDir, 'rev-list', '--max-parents=0', 'HEAD']).toString().trim();
  bed.capture(['.']);
  for (let index = 0; index < count; index++) writeFileSync(join(root, 'home', fileName(index)), `edit ${index}\n`);

  const endpoint = await freeEndpoint();
  const key = (await allstop(shell.dataDir, {}, ['key'])).stdout.trim();
  const env = { ...process.env, ...shell.env, ZENOH_LISTEN: endpoint };
  const running = spawnAgent(['--id', 'bot', ...bed.agentFlags(), `--admin=${key}`], env);
  shell.env.ZENOH_CONNECT = endpoint;
  try {
    await versioningOn(running);
    const all = `"fileCount":${count}`;
    await shell.time(`Diff of a version of ${files}`, ['--json', 'diff', 'bot', first], all);
    await shell.time(`Preview of a revert of ${files}`, ['--json', 'diff', 'bot', first, '--revert'], all);
    await shell.time(`Preview of a rewind of ${files}`, ['rewind', 'bot', SESSION, '0', '--preview'], spelled(count));

    const lines = 10 * count;
    const reverse = (index: number): string => `line ${index % 3 === 0 ? lines - index : index}`;
    bed.write({ 'long.txt': linesOf(lines, (index) => `line ${index}`) });
    bed.capture(['long.txt'], { session: 'long' });
    const reverting = ['--json', 'revert', 'bot', first, '--reason', 'benchmark', '--yes'];
    await shell.time(`Reverting ${files}`, reverting, '"reverted"');
    const { stdout } = await allstop(shell.dataDir, shell.env, ['--json', 'versions', 'bot']);
    const saved = (JSON.parse(stdout) as { versions: { id: string }[] }).versions[1]!.id;
    await allstop(shell.dataDir, shell.env, ['revert', 'bot', saved, '--reason', 'benchmark', '--yes']);
    bed.write({ 'long.txt': linesOf(lines, reverse) });
    const file = `a file of ${spelled(lines)} lines, a third of them moved`;
    await shell.time(`Preview of a revert of ${file}`, ['diff', 'bot', saved, '--revert'], '+line 3\n');
    await shell.time(`Preview of a rewind of ${file}`, ['rewind', 'bot', 'long', '0', '--preview'], 'long.txt');
  } finally {
    await running.end();
  }
}

/** Input just past each stated limit. The first command does nothing, for comparison. */
async function refusals(shell: Shell, root: string): Promise<void> {
  await withHistory(shell.dataDir, (opened) => fill(opened, 0, MAX_REPORT_RECORDS + 1));
  await shell.time('a command that only reads one record', ['audit', 'show', '1'], 'Stop pressed');
  const refused = { exitCode: 1 };
  const report = ['audit', 'export', '--format', 'html', '--out', join(root, 'report.html')];
  await shell.time(`a report of over ${spelled(MAX_REPORT_RECORDS)} records`, report, 'at most', refused);
  const log = await robotLog(join(root, 'log'), 50_000);
  truncateSync(log, 2 ** 31 + 1);
  await shell.time("a robot's log of over 2 GiB", ['audit', 'import', log], 'at most 2 GiB', refused);

  const importing = ['roster', 'import', rosterFile(root, MAX_ROSTER_FILE_BYTES / 20)];
  await shell.time(`a roster of over ${spelled(MAX_ROSTER_FILE_BYTES)} bytes`, importing, 'in parts', refused);

  const { workspace, options } = new Bed(root);
  for (let index = 0; index <= MAX_CHECKPOINT_FILES; index++) writeFileSync(join(workspace, String(index)), '');
  const where = ['--workspace', workspace, '--sessions', options.sessionsDir];
  const capturing = ['checkpoint', '.', '--session', SESSION, '--tool', 'edit', ...where];
  await shell.time(`a checkpoint of over ${spelled(MAX_CHECKPOINT_FILES)} files`, capturing, 'at most', refused);
}

function costsOf(commands: (shell: Shell, root: string) => Promise<void>): Promise<Cost[]> {
  return inScratchFolder(async (root) => {
    const shell = new Shell(root);
    await commands(shell, root);
    return shell.costs;
  });
}

export async function breadthRows(scale: 'quick' | 'full'): Promise<Row[]> {
  const { records, peers, files } = USUAL[scale];
  const [idle, ...refused] = await costsOf(refusals);
  const startUpMs = idle!.ms;
  const rows = refused.map(({ work, ms, megabytes }): Row => ({
    work: `Refusing ${work}, in ${megabytes} MB`,
    baseline: `${idle!.work}, in ${idle!.megabytes} MB`,
    target: 'at most 1 s longer',
    oursMs: [ms],
    baselineMs: [startUpMs],
    met: () => ms <= startUpMs + 1000,
  }));
  for (const [commands, size] of [
    [history, records],
    [incident, peers],
    [roster, peers],
    [agent, files],
  ] as const) {
    const costsAt = (count: number): Promise<Cost[]> => costsOf((shell, root) => commands(shell, root, count));
    const [usual, large] = [await costsAt(size), await costsAt(size * TIMES)];
    for (const [index, { work, ms, megabytes }] of large.entries()) {
      const tenth = usual[index]!;
      rows.push({
        work: `${work}, in ${megabytes} MB`,
        baseline: `a tenth as many, in ${tenth.megabytes} MB`,
        target: `within ${TIMES}×, less start-up`,
        oursMs: [ms],
        baselineMs: [tenth.ms],
        met: () =>
          ms - startUpMs <= TIMES * Math.max(tenth.ms - startUpMs, NOISE_MS) && megabytes <= TIMES * tenth.megabytes,
      });
    }
  }
  return rows;
}
