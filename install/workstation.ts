/** An operator's machine as the install tests see it: a folder, an environment, and whatever is on its PATH. */
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from '@playwright/test';

type Variables = Record<string, string | undefined>;

export interface Running {
  child: ChildProcess;
  /** Resolves with the exit code, once all that it printed has been read. */
  ended: Promise<number | null>;
  stdout(): string;
  /** Waits until it has printed this, on either stream. */
  says(pattern: RegExp): Promise<RegExpExecArray>;
  end(): Promise<number | null>;
}

export class Workstation {
  readonly folder = mkdtempSync(join(tmpdir(), 'allstop-install-'));
  env: Variables = {};
  /** Everything that was run, and what it printed. */
  transcript = '';
  readonly #user: number | undefined;
  readonly #running = new Set<Running>();

  constructor(user?: number) {
    this.#user = user;
    if (user !== undefined) chownSync(this.folder, user, user);
  }

  start([program, ...args]: string[], extra: Variables = {}): Running {
    this.transcript += `\n$ ${[program, ...args].join(' ')}\n`;
    const child = spawn(program, args, {
      cwd: this.folder,
      env: { ...this.env, ...extra },
      uid: this.#user,
      gid: this.#user,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    let [stdout, printed] = ['', ''];
    child.stdout.on('data', (chunk) => (stdout += chunk));
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        printed += chunk;
        this.transcript += chunk;
      });
    }
    let closed = false;
    const ended = once(child, 'close').then(() => {
      closed = true;
      return child.exitCode;
    });
    const running: Running = {
      child,
      ended,
      stdout: () => stdout,
      async says(pattern) {
        await expect.poll(() => pattern.test(printed) || closed, `${program} prints ${pattern}`).toBe(true);
        expect(printed).toMatch(pattern);
        return pattern.exec(printed)!;
      },
      end() {
        child.kill();
        return ended;
      },
    };
    this.#running.add(running);
    return running;
  }

  /** Runs a command that must succeed, and resolves with its standard output. */
  async run(command: string[], extra?: Variables): Promise<string> {
    const running = this.start(command, extra);
    expect(await running.ended, `the exit code of ${command.join(' ')}`).toBe(0);
    return running.stdout();
  }

  async json(args: string[], extra?: Variables) {
    return JSON.parse(await this.run(['allstop', '--json', ...args], extra));
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#running].map((running) => running.end()));
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
