import { ok, strictEqual } from 'node:assert';
import { execFile, execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { encodeModes } from '../src/agent/versions/modes.ts';
import { Desk, freeEndpoint, spawnAgent, type AgentProcess } from '../src/cli/agent/test-desk.ts';
import type { RequestArguments, RequestName } from '../src/shared/recovery.ts';
import { median } from './audit-workload.ts';
import type { Row } from './row.ts';

const SIZES = { quick: { count: 1000, runs: 7 }, full: { count: 10_000, runs: 21 } };
/** Keeps the requests below the agent's rate limit. */
const PACE_MS = 60;
/** As the agent writes it, with the files' permissions. */
const MESSAGE = `version\n\nAllstop-Modes: ${encodeModes([])}\n`;

export const fileName = (index: number) => `workspace/part-${Math.floor(index / 100)}/file-${index}`;
const content = () => `${randomBytes(2048).toString('hex').replace(/.{64}/g, '$&\n')}`;

/** As many versions as files: the first holds them all, and each later one changes one. */
export function seed(gitDir: string, home: string, count: number): void {
  const blob = (index: number, text = content()) =>
    `M 100644 inline ${fileName(index)}\ndata ${text.length}\n${text}\n`;
  const commit = (index: number) =>
    `commit refs/heads/main\ncommitter bench <bench@example.invalid> ${1_700_000_000 + index} +0000\ndata ${MESSAGE.length}\n${MESSAGE}\n`;
  const indexes = Array.from({ length: count }, (_, index) => index);
  const input = [
    commit(0),
    ...indexes.map((index) => blob(index)),
    ...indexes.slice(1).map((index) => commit(index) + blob(index)),
  ];
  const git = (args: string[], stdin?: string) =>
    execFileSync('git', ['--git-dir', gitDir, '--work-tree', home, ...args], { input: stdin });
  fs.mkdirSync(home, { recursive: true });
  fs.mkdirSync(gitDir, { recursive: true });
  git(['init', '-q', '--initial-branch=main']);
  git(['fast-import', '--quiet'], input.join(''));
  git(['read-tree', '--reset', '-u', 'HEAD']);
}

export async function versioningOn({ child, printed }: AgentProcess): Promise<void> {
  for (let waited = 0; !printed().includes('Versioning on'); waited += PACE_MS) {
    ok(waited < 300_000 && child.exitCode === null, printed());
    await sleep(PACE_MS);
  }
}

export async function recoveryRows(scale: 'quick' | 'full'): Promise<Row[]> {
  const { count, runs } = SIZES[scale];
  const root = fs.mkdtempSync(join(tmpdir(), 'allstop-bench-'));
  const [home, localHome, localGit] = [join(root, 'home'), join(root, 'local'), join(root, 'local.git')];
  seed(join(root, 'data/agents/bot/versions.git'), home, count);
  seed(localGit, localHome, count);
  const desk = new Desk(join(root, 'desk'), await freeEndpoint());
  const where = ['--home', home, '--data-dir', join(root, 'data'), '--sessions', join(root, 'sessions')];
  const agent = spawnAgent(['--id', 'bot', ...where, `--owner=${desk.signer.publicKey}`], desk.env);

  const durably = ['core.fsync=committed,reference', 'core.fsyncMethod=batch', 'gc.auto=0', 'maintenance.auto=false'];
  const settings = [...durably, 'user.name=bench', 'user.email=bench@example.invalid'].flatMap((each) => ['-c', each]);
  const git = async (...args: string[]) =>
    (
      await promisify(execFile)('git', ['--git-dir', localGit, '--work-tree', '.', ...settings, ...args], {
        cwd: localHome,
      })
    ).stdout;
  const ask = async <Name extends RequestName>(name: Name, args: RequestArguments<Name>) => {
    const outcome = await desk.recovery.ask('bot', name, args);
    ok(outcome.ok, JSON.stringify(outcome));
    return outcome.value;
  };
  const time = async (work: () => Promise<unknown>) => {
    await sleep(PACE_MS);
    const began = performance.now();
    await work();
    return performance.now() - began;
  };

  try {
    await versioningOn(agent);
    // Git reads a file again at every look until its index is a second younger than the file.
    await sleep(1100);
    const ours = (await ask('listVersions', { limit: 200 })).versions.map(({ id }) => id);
    const local = (await git('rev-list', '-200', 'HEAD')).split('\n');
    const trips: number[] = [];
    // An agent with no run refuses this at once, which leaves the signed round trip alone.
    for (let run = 0; run < runs; run++) trips.push(await time(() => desk.recovery.ask('bot', 'runOutput', {})));
    const roundTripMs = median(trips);

    const dirty = (folder: string) => fs.writeFileSync(join(folder, fileName(0)), content());
    const target = (run: number) => (run % 2 === 0 ? 60 : 50);
    const works: Record<string, [(run: number) => Promise<unknown>, (run: number) => Promise<unknown>]> = {
      'List 50 versions': [
        () => ask('listVersions', { limit: 50 }),
        () => git('log', '-z', '--format=%H%x00%an%x00%ae%x00%ct%x00%s', '-51'),
      ],
      'Diff of one version': [
        (run) => ask('diffVersion', { revision: ours[run + 1]! }),
        (run) => git('show', '--raw', '-p', local[run + 1]!),
      ],
      'Revert with unsaved work': [
        async (run) => {
          dirty(home);
          strictEqual((await ask('revert', { revision: ours[target(run)]!, reason: 'benchmark' })).status, 'reverted');
        },
        async (run) => {
          dirty(localHome);
          await git('merge-base', '--is-ancestor', local[target(run)]!, 'HEAD');
          await git('add', '-A');
          await git('commit', '-q', '-m', 'saved');
          await git('read-tree', '--reset', '-u', local[target(run)]!);
          await git('commit', '-q', '-m', 'reverted');
        },
      ],
    };
    const rows: Row[] = [];
    for (const [work, [overMesh, locally]] of Object.entries(works)) {
      const [oursMs, baselineMs]: [number[], number[]] = [[], []];
      for (let run = 0; run < runs; run++) {
        oursMs.push(await time(() => overMesh(run)));
        baselineMs.push(await time(() => locally(run)));
      }
      rows.push({
        work: `${work} over the mesh, at ${count.toLocaleString('en-US')} files and versions`,
        baseline: 'git run locally',
        target: `within 1.5×, plus one round trip (${roundTripMs.toFixed(1)} ms)`,
        oursMs,
        baselineMs,
        met: (mine, theirs) => mine.median <= theirs.median * 1.5 + roundTripMs,
      });
    }
    return rows;
  } finally {
    await Promise.all([agent.end(), desk.close()]);
    fs.rmSync(root, { recursive: true, force: true });
  }
}
