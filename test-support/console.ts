/** Drives a whole console, and the command line, the way that a screen and a shell do. */
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { launchDemo } from '../src/demo/launcher.ts';
import type { Environment } from '../src/shared/variables.ts';
import type { Alarm } from '../src/shared/alarms.ts';
import type { ActionInput, ActionName, ActionResults, ConsoleService } from '../src/shared/contract.ts';
import type { PeerRow } from '../src/shared/fleet.ts';
import type { Summary } from '../src/shared/view.ts';
import { openConsole } from '../src/main/console.ts';

export class TestConsole {
  readonly dataDir: string;
  readonly rows = new Map<string, PeerRow>();
  summary!: Summary;
  alarms: Alarm[] = [];
  readonly #service: ConsoleService;
  #closed: Promise<void> | undefined;

  constructor(dataDir: string, env: Environment) {
    this.dataDir = dataDir;
    this.#service = openConsole({ dataDir, demo: false, env: { ALLSTOP_KEY_STORE: 'file', ...env }, launchDemo });
    this.#service.subscribe(({ summary, peers, removedPeers, alarms }) => {
      this.summary = summary;
      for (const row of peers) this.rows.set(row.id, row);
      for (const id of removedPeers) this.rows.delete(id);
      this.alarms = alarms?.alarms ?? this.alarms;
    });
  }

  get outcome(): string | undefined {
    return this.summary.stop?.outcome;
  }

  get alarmKinds(): string[] {
    return this.alarms.map(({ kind }) => kind).sort();
  }

  async do<Name extends ActionName>(name: Name, input?: ActionInput<Name>): Promise<ActionResults[Name]> {
    const reply = await this.#service.dispatch(name, input);
    if (!reply.ok) throw new Error(reply.error);
    return reply.value as ActionResults[Name];
  }

  async kinds(): Promise<string[]> {
    return (await this.do('searchHistory', { limit: 1000 })).map(({ kind }) => kind).reverse();
  }

  close(): Promise<void> {
    return (this.#closed ??= this.#service.close());
  }
}

export interface CommandResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

export const CLI = join(import.meta.dirname, '..', 'src', 'cli', 'main.ts');

export function allstop(dataDir: string, env: Environment, words: string[], input = ''): Promise<CommandResult> {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, ...env }, timeout: 60_000, maxBuffer: 64 << 20 };
    const child = execFile(
      process.execPath,
      [CLI, '--data-dir', dataDir, ...words],
      options,
      (_error, stdout, stderr) => resolve({ code: child.exitCode, stdout, stderr }),
    );
    child.stdin?.end(input);
  });
}
