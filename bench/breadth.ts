/** The other commands, each at a usual size and at ten times that. Time and memory must grow no faster than the job. */
import { ok, strictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Bed, SESSION } from '../src/agent/checkpoints/testing/bed.ts';
import { freeEndpoint, spawnAgent } from '../src/cli/agent/test-desk.ts';
import type { Environment } from '../src/shared/variables.ts';
import { allstop } from '../test-support/console.ts';
import { fill, FLEET_KEY, inScratchFolder, robotLog, spelled, START, withHistory } from './audit-workload.ts';
import { fileName, seed, versioningOn } from './recovery.ts';
import type { Row } from './row.ts';

const USUAL = {
  quick: { records: 5000, peers: 1000, files: 200 },
  full: { records: 20_000, peers: 1000, files: 1000 },
};
const TIMES = 10;
const PASSPHRASE = 'a benchmark passphrase\n';
const REPORT_PEAK = `--import=data:text/javascript,${encodeURIComponent(
  "process.on('exit', () => console.error('peak kB', process.resourceUsage().maxRSS))",
)}`;

interface Cost {
  work: string;
  ms: number;
  megabytes: number;
}

/** Runs commands in one data folder, and keeps what each cost, its start-up included. */
class Shell {
  readonly costs: Cost[] = [];
  env: Environment = { STRANDS_MESH_LOCAL_DEV: '1', STRANDS_MESH_AUDIT_PSK: FLEET_KEY };
  dataDir: string;

  constructor(root: string) {
    this.dataDir = join(root, 'console');
  }

  /** `proof` is what the command prints only if it did the whole job. */
  async time(work: string, words: string[], proof: string, input = ''): Promise<string> {
    const began = performance.now();
    const { code, stdout, stderr } = await allstop(
      this.dataDir,
      { ...this.env, NODE_OPTIONS: REPORT_PEAK },
      words,
      input,
    );
    const ms = performance.now() - began;
    strictEqual(code, 0, `${work}: ${stderr}${stdout.slice(0, 1000)}`);
    ok(stdout.includes(proof), `${work} did not print "${proof}": ${stdout.slice(0, 1000)}`);
    const peaks = [...stderr.matchAll(/peak kB (\d+)/g)].map(([, kilobytes]) => Number(kilobytes));
    this.costs.push({ work, ms, megabytes: Math.round(Math.max(...peaks) / 1024) });
    return stdout;
  }
}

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
  await shell.time(`Restoring a backup of ${records}`, ['backup', 'restore', path], 'Intact', PASSPHRASE);

  shell.dataDir = join(root, 'imported');
  const log = await robotLog(join(root, 'log'), count);
  await shell.time(`Importing a robot's log of ${spelled(count)} rows`, ['audit', 'import', log], spelled(count));
}

async function roster(shell: Shell, root: string, count: number): Promise<void> {
  const peers = `${spelled(count)} peers`;
  const lines = Array.from(
    { length: count },
    (_, index) => `arm-${index},Arm ${index},Bay ${index % 40},Cell ${index % 25}`,
  );
  writeFileSync(join(root, 'roster.csv'), ['id,label,location,groups', ...lines].join('\n'));
  shell.env.ZENOH_LISTEN = await freeEndpoint();
  await shell.time(`Importing a roster of ${peers}`, ['roster', 'import', join(root, 'roster.csv')], `${count} added`);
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
  } finally {
    await running.end();
  }
}

export async function breadthRows(scale: 'quick' | 'full'): Promise<Row[]> {
  const { records, peers, files } = USUAL[scale];
  const rows: Row[] = [];
  for (const [commands, size] of [
    [history, records],
    [roster, peers],
    [agent, files],
  ] as const) {
    const costsAt = (count: number): Promise<Cost[]> =>
      inScratchFolder(async (root) => {
        const shell = new Shell(root);
        await commands(shell, root, count);
        return shell.costs;
      });
    const [usual, large] = [await costsAt(size), await costsAt(size * TIMES)];
    for (const [index, { work, ms, megabytes }] of large.entries()) {
      const tenth = usual[index]!;
      rows.push({
        work: `${work}, in ${megabytes} MB`,
        baseline: `a tenth as many, in ${tenth.megabytes} MB`,
        target: `within ${TIMES}×`,
        oursMs: [ms],
        baselineMs: [tenth.ms],
        met: () => ms <= TIMES * tenth.ms && megabytes <= TIMES * tenth.megabytes,
      });
    }
  }
  return rows;
}
