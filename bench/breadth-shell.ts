import { ok, strictEqual } from 'node:assert';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Environment } from '../src/shared/variables.ts';
import { CLI } from '../test-support/console.ts';
import { FLEET_KEY } from './audit-workload.ts';

const REPORT_PEAK = `--import=data:text/javascript,${encodeURIComponent(
  "process.on('exit', () => console.error('peak kB', process.resourceUsage().maxRSS))",
)}`;

export interface Cost {
  work: string;
  ms: number;
  megabytes: number;
}

interface Run {
  input?: string;
  exitCode?: number;
  /** In place of the `allstop` command. */
  script?: string;
}

/** Runs commands in one data folder, and keeps what each cost, its start-up included. */
export class Shell {
  readonly costs: Cost[] = [];
  env: Environment = { STRANDS_MESH_LOCAL_DEV: '1', STRANDS_MESH_AUDIT_PSK: FLEET_KEY };
  dataDir: string;

  constructor(root: string) {
    this.dataDir = join(root, 'console');
  }

  /** `proof` is what the command prints only if it did the whole job, or refused it for the right reason. */
  async time(
    work: string,
    words: string[],
    proof: string,
    { input, exitCode = 0, script = CLI }: Run = {},
  ): Promise<void> {
    const began = performance.now();
    const env = { ...process.env, ...this.env, NODE_OPTIONS: REPORT_PEAK };
    const child = spawn(process.execPath, [script, '--data-dir', this.dataDir, ...words], { env, timeout: 120_000 });
    child.stdin.end(input);
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    const ms = performance.now() - began;
    const printed = `${stderr}${stdout}`;
    strictEqual(child.exitCode, exitCode, `${work}: ${printed.slice(0, 1000)}`);
    ok(printed.includes(proof), `${work} did not print "${proof}": ${printed.slice(0, 1000)}`);
    const peaks = [...stderr.matchAll(/peak kB (\d+)/g)].map(([, kilobytes]) => Number(kilobytes));
    this.costs.push({ work, ms, megabytes: Math.round(Math.max(...peaks) / 1024) });
  }
}
