/** The system's git, on a repository that the run cannot reach and with no configuration but ours. */
import { spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { RecoveryError } from '../../shared/recovery.ts';
import { messageOf } from '../../shared/refusal.ts';

export const CALL_LIMIT_MS = 60_000;
/** A full workspace is slow to store for the first time on a small board. */
export const FIRST_COMMIT_LIMIT_MS = 300_000;

const SETTINGS = {
  'core.hooksPath': '/dev/null',
  'core.fsmonitor': 'false',
  'core.attributesFile': '/dev/null',
  'core.fileMode': 'true',
  'core.symlinks': 'true',
  'core.ignoreCase': 'false',
  'core.protectNTFS': 'false',
  'core.quotePath': 'false',
  'core.fsync': 'committed,reference',
  'core.fsyncMethod': 'batch',
  'core.logAllRefUpdates': 'false',
  'commit.gpgSign': 'false',
  'gc.autoDetach': 'false',
  'safe.directory': '*',
};

/** These outrank any .gitattributes in the workspace, so bytes go in and come out as they are. */
export const ATTRIBUTES = '* -text -eol -ident -filter -working-tree-encoding !diff\n';

export interface Call {
  input?: string;
  limitMs?: number;
  /** Git is ended once it has printed more than this. */
  cutAfterBytes?: number;
}

export const nulList = (paths: string[]): string => paths.map((path) => `${path}\0`).join('');
export const splitNul = (text: string): string[] => text.split('\0').slice(0, -1);

/** Like `Promise.all`, but a failure waits for the rest, so that nothing is still at work when the lock is let go. */
export async function together<Values extends unknown[]>(
  ...jobs: { [Index in keyof Values]: Promise<Values[Index]> }
): Promise<Values> {
  await Promise.allSettled(jobs);
  const values = [];
  for (const job of jobs) values.push(await job);
  return values as Values;
}

export class Git {
  /** While the state lock is held, each git inherits it, so one that outlives a killed agent keeps the next waiting. */
  lock: number | null = null;
  readonly #env: NodeJS.ProcessEnv;
  readonly #home: string;

  constructor(gitDir: string, home: string, searchPath: string | undefined) {
    this.#home = home;
    this.#env = {
      PATH: searchPath,
      LC_ALL: 'C',
      GIT_DIR: gitDir,
      GIT_WORK_TREE: home,
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_LITERAL_PATHSPECS: '1',
      GIT_AUTHOR_NAME: 'Allstop agent',
      GIT_AUTHOR_EMAIL: 'agent@allstop.invalid',
      GIT_COMMITTER_NAME: 'Allstop agent',
      GIT_COMMITTER_EMAIL: 'agent@allstop.invalid',
      GIT_CONFIG_PARAMETERS: Object.entries(SETTINGS)
        .map(([name, value]) => `'${name}=${value}'`)
        .join(' '),
    };
  }

  async text(args: string[], call?: Call): Promise<string> {
    return (await this.bytes(args, call)).toString();
  }

  /** Any failure is `git-failed` with git's own words. No caller reads a meaning into those words. */
  bytes(args: string[], { input, limitMs = CALL_LIMIT_MS, cutAfterBytes = Infinity }: Call = {}): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const fail = (why: string): void => reject(new RecoveryError('git-failed', `git ${args[0] ?? ''}: ${why}`));
      const child = spawn('git', args, {
        cwd: this.#home,
        env: this.#env,
        stdio: [input === undefined ? 'ignore' : 'pipe', 'pipe', 'pipe', this.lock ?? 'ignore'],
      });
      const [stdin, stdout, stderr] = child.stdio as unknown as [Writable | null, Readable, Readable];
      const chunks: Buffer[] = [];
      let size = 0;
      let said = '';
      const timer = setTimeout(() => {
        said = `no result after ${limitMs / 1000} s`;
        child.kill();
      }, limitMs);
      stdout.on('data', (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size > cutAfterBytes) child.kill();
      });
      stderr.on('data', (chunk: Buffer) => (said = (said + chunk.toString()).slice(-600)));
      // If git stops reading, its exit status says why.
      stdin?.on('error', () => undefined).end(input);
      child.on('error', (error) => fail(`it could not be started in ${this.#home} (${messageOf(error)})`));
      child.on('close', (code, signal) => {
        clearTimeout(timer);
        if (code === 0 || size > cutAfterBytes) resolve(Buffer.concat(chunks));
        else fail(said.trim() || `it ended with ${code ?? signal ?? ''}`);
      });
    });
  }
}
