/** Where a run is launched: its files, its tmux server, and the gate that it waits at until it has been recorded. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { newHexId } from '../../mesh/ids.ts';
import type { Environment } from '../../shared/variables.ts';
import { makePrivateFolder, type StateFile } from '../state-files.ts';
import { enclose, removeCgroup } from './cgroup.ts';
import { Family } from './family.ts';
import { launchScript, type User } from './launcher.ts';
import { bootId, inspect, signal } from './processes.ts';
import { projectOf, recordFileIn, type RunRecord } from './record.ts';
import { Tmux } from './tmux.ts';

export interface BerthOptions {
  runId: string;
  stateDir: string;
  command: string[];
  cwd: string;
  /** Already cleared of secrets. */
  env: Environment;
  user?: User | null;
  /** The socket of the tmux server to open a window on. Without one the run is a plain process group. */
  tmuxSocket?: string | null;
  /** False does without a cgroup even where one could be made. */
  cgroup?: boolean;
}

export class Berth {
  readonly tmux: Tmux | null;
  readonly outputPath: string;
  readonly project: string;
  readonly recordFile: StateFile<RunRecord>;
  /** How the latest launch ended, as the end of a sentence, if this process saw it. */
  exit = '';
  readonly #options: BerthOptions;
  readonly #folder: string;

  constructor(options: BerthOptions) {
    const { runId, stateDir, tmuxSocket, env } = options;
    this.#options = options;
    this.#folder = join(stateDir, 'run');
    makePrivateFolder(this.#folder);
    this.outputPath = join(this.#folder, 'output.log');
    this.project = projectOf(stateDir);
    this.recordFile = recordFileIn(stateDir);
    const socket = this.readRecord()?.window?.socket ?? tmuxSocket;
    this.tmux = socket ? new Tmux({ socket, runId, project: this.project, env, readRecord: this.readRecord }) : null;
  }

  readonly readRecord = (): RunRecord | null => {
    const record = this.recordFile.read();
    return typeof record === 'object' && record.runId === this.#options.runId ? record : null;
  };

  gateOf(tag: string): string {
    return join(this.#folder, `gate-${tag}`);
  }

  /** For a launch whose processes have all been seen gone. */
  clear({ cgroup, tag }: RunRecord): void {
    if (cgroup) removeCgroup(cgroup);
    for (const path of [this.gateOf(tag), this.#scriptOf(tag)]) rmSync(path, { force: true });
    this.recordFile.remove();
  }

  /** `beforeGate` is called at the last moment, and throws to call the launch off. */
  async launch(beforeGate: (record: RunRecord) => void, onAbandoned: (record: RunRecord) => void): Promise<RunRecord> {
    const { runId, command, cwd, env, user = null, cgroup = true } = this.#options;
    const tag = `${this.project}-${newHexId()}`;
    const gate = this.gateOf(tag);
    const script = this.#scriptOf(tag);
    // In a window, the terminal is tmux's and not the agent's.
    const { TERM, ...windowEnv } = env;
    const text = launchScript({ command, cwd, env: this.tmux ? windowEnv : env, user, tag, gate });
    writeFileSync(script, text, { mode: 0o600 });
    let record: RunRecord | undefined;
    try {
      const { pid, window } = await this.#openGated(script);
      const startTime = inspect(pid)?.startTime;
      if (startTime === undefined) throw new Error('it ended before it could be recorded');
      const leader = { pid, startTime };
      const boot = { bootId: bootId(), initStart: inspect(1)?.startTime };
      record = { runId, tag, ...boot, leader, window, startedAt: Date.now(), cgroup: null };
      if (cgroup) record.cgroup = enclose(pid, `allstop-${tag}`);
      this.recordFile.write(record);
      if (window && this.tmux) {
        await this.tmux.tag(window.id, record);
        const { owned } = await this.tmux.lookup();
        if (!owned) throw new Error('its window could not be tagged');
        await this.tmux.copyOutput(owned, this.outputPath);
      }
      beforeGate(record);
      writeFileSync(`${gate}.tmp`, record.cgroup ? '' : 'kept');
      renameSync(`${gate}.tmp`, gate);
      return record;
    } catch (error) {
      rmSync(script, { force: true });
      if (record) {
        signal(record.leader, 'SIGKILL');
        await new Family(record).end(0);
        onAbandoned(record);
      }
      throw error;
    }
  }

  async #openGated(script: string): Promise<{ pid: number; window: RunRecord['window'] }> {
    const output = openSync(this.outputPath, 'a', 0o600);
    this.exit = '';
    try {
      if (this.tmux) {
        // A shared server hands each window its own variables, which may hold secrets.
        const clean = 'exec env -i TERM="$TERM" /bin/sh "$0"';
        const { window, panePid } = await this.tmux.open(['/bin/sh', '-c', clean, script]);
        return { pid: panePid, window };
      }
      const child = spawn('/bin/sh', [script], { detached: true, env: {}, stdio: ['ignore', output, output] });
      await once(child, 'spawn');
      child.on('exit', (code, name) => (this.exit = code === null ? `, on ${name}` : `, with exit code ${code}`));
      child.unref();
      return { pid: Number(child.pid), window: null };
    } finally {
      closeSync(output);
    }
  }

  #scriptOf(tag: string): string {
    return join(this.#folder, `launch-${tag}`);
  }
}
