/** Starts, drives, freezes and kills a console, and keeps everything that it has ever shown. */
import { execFileSync, spawn, type ChildProcess } from 'node:child_process';
import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Alarm } from '../../src/shared/alarms.ts';
import type { ActionInput, ActionName, ActionResults, Reply } from '../../src/shared/contract.ts';
import type { PeerRow } from '../../src/shared/fleet.ts';
import type { Summary } from '../../src/shared/view.ts';
import { kill } from '../../test-support/child.ts';
import type { Report } from './console-main.ts';
import { until } from './time.ts';

/** What the screen held from `at`, on the machine's monotonic clock. */
export interface Frame {
  at: number;
  /** The console's wall clock. */
  wallMs: number;
  summary: Summary;
  rows: PeerRow[];
  alarms: Alarm[];
}

export class ConsoleProcess {
  readonly frames: Frame[] = [];
  readonly dataDir: string;
  /** May be added to before a start. */
  readonly variables: Record<string, string>;
  readonly #clockFile: string;
  readonly #prefix: string[];
  readonly #waiting = new Map<number, (reply: Reply<unknown>) => void>();
  #process: ChildProcess | undefined;
  #requests = 0;

  constructor(dataDir: string, variables: Record<string, string>, prefix: string[]) {
    this.dataDir = dataDir;
    this.variables = variables;
    this.#prefix = prefix;
    this.#clockFile = `${dataDir}.clock`;
    mkdirSync(dataDir, { recursive: true });
    this.setClock(0);
  }

  get shown(): Frame {
    return this.frames.at(-1)!;
  }

  /** With `falseClock`, its wall clock follows `setClock`. The machine's own is never touched. */
  async start(falseClock = false): Promise<void> {
    await this.kill();
    const clock = falseClock && {
      LD_PRELOAD: libfaketime(),
      FAKETIME_TIMESTAMP_FILE: this.#clockFile,
      FAKETIME_CACHE_DURATION: '1',
      FAKETIME_DONT_FAKE_MONOTONIC: '1',
      FAKETIME_FORCE_MONOTONIC_FIX: '0',
    };
    const settings = Object.entries({ ...clock }).map(([name, value]) => `${name}=${value}`);
    const main = join(import.meta.dirname, 'console-main.ts');
    const [program, ...words] = [...this.#prefix, 'env', ...settings, process.execPath, main, this.dataDir];
    const env = { ...process.env, ALLSTOP_KEY_STORE: 'file', ...this.variables };
    const child = (this.#process = spawn(program, words, { env, stdio: ['ignore', 'inherit', 'inherit', 'ipc'] }));
    const rows = new Map<string, PeerRow>();
    let alarms: Alarm[] = [];
    child.on('message', (report: Report) => {
      if ('reply' in report) return this.#waiting.get(report.id)?.(report.reply);
      const { now: wallMs, summary, peers, removedPeers } = report.update;
      for (const row of peers) rows.set(row.id, row);
      for (const id of removedPeers) rows.delete(id);
      alarms = report.update.alarms?.alarms ?? alarms;
      this.frames.push({ at: report.at, wallMs, summary, rows: [...rows.values()], alarms });
    });
    child.on('exit', () => {
      for (const answer of this.#waiting.values()) answer({ ok: false, error: 'The console ended.' });
    });
    const before = this.frames.length;
    await until('the console to start', () => this.frames.length > before);
  }

  async do<Name extends ActionName>(name: Name, input?: ActionInput<Name>): Promise<ActionResults[Name]> {
    const id = this.#requests++;
    const reply = await new Promise<Reply<unknown>>((resolve) => {
      this.#waiting.set(id, resolve);
      this.#process!.send({ id, name, input });
    });
    this.#waiting.delete(id);
    if (!reply.ok) throw new Error(reply.error);
    return reply.value as ActionResults[Name];
  }

  setClock(aheadS: number): void {
    writeFileSync(`${this.#clockFile}.new`, `${aheadS < 0 ? '' : '+'}${aheadS}\n`);
    renameSync(`${this.#clockFile}.new`, this.#clockFile);
  }

  freeze(): void {
    this.#process!.kill('SIGSTOP');
  }

  wake(): void {
    this.#process!.kill('SIGCONT');
  }

  kill(): Promise<void> {
    return kill(this.#process);
  }
}

export function libfaketime(): string {
  const files = execFileSync('dpkg-query', ['--listfiles', 'libfaketime'], { encoding: 'utf8' }).split('\n');
  return files.find((file) => file.endsWith('/libfaketimeMT.so.1'))!;
}
