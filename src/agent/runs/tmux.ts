/** One run's window on a tmux server that other projects may share. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { Environment } from '../../shared/variables.ts';
import { messageOf, Refusal } from '../../shared/refusal.ts';
import { errorCode } from '../../shared/error-code.ts';
import type { RunRecord } from './record.ts';

const SESSION = 'allstop';
const TAG_OPTION = '@allstop_run';
const TIMEOUT_MS = 5000;
const NO_SERVER = /^(no server running on |error connecting to .*\(No such file or directory\)|server exited)/;

export class TmuxError extends Refusal {
  readonly outcome: 'tmux-unavailable' | 'listing-failed';

  constructor(outcome: TmuxError['outcome'], message: string) {
    super(message);
    this.outcome = outcome;
  }
}

export interface Lookup {
  /** The proof and the id of our window, if every part of the proof matches. */
  owned: { record: RunRecord; id: string } | null;
  /** Windows with this run's name that were passed over: with no tag, from another launch of ours, or another's. */
  untagged: number;
  unrecorded: number;
  foreign: number;
}

export interface TmuxOptions {
  socket: string;
  runId: string;
  project: string;
  env: Environment;
  readRecord(): RunRecord | null;
}

export const shellWord = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

export class Tmux {
  readonly #options: TmuxOptions;
  readonly #name: string;

  constructor(options: TmuxOptions) {
    if (options.runId === '') throw new Refusal('A run needs an id.');
    this.#options = options;
    this.#name = `run-${options.runId}`;
  }

  async open(command: string[]): Promise<{ window: NonNullable<RunRecord['window']>; panePid: number }> {
    const window = ['-d', '-P', '-F', '#{pid} #{window_id} #{pane_pid}', '-n', this.#name, '--', ...command];
    const printed = await this.#run(['new-session', '-s', SESSION, ...window]).catch((error: unknown) => {
      if (!messageOf(error).includes('duplicate session')) throw error;
      return this.#run(['new-window', '-t', `=${SESSION}:`, ...window]);
    });
    const [, serverPid, id, panePid] = /^(\d+) (@\d+) (\d+)\n$/.exec(printed) ?? [];
    if (!id) throw new Refusal('tmux did not open a window.');
    return { window: { socket: this.#options.socket, serverPid: Number(serverPid), id }, panePid: Number(panePid) };
  }

  /** On the window alone: a tag on its session would show through in every window. */
  async tag(id: string, record: RunRecord): Promise<void> {
    await this.#run(guarded(id, identityOf(record), `set-option -w -t ${id} ${TAG_OPTION} ${record.tag}`));
  }

  /** The one way to a window. It only reads, and it lists before it reads the record, which a relaunch replaces. */
  async lookup(): Promise<Lookup> {
    const format = `#{pid} #{window_id} #{pane_pid} #{==:#{window_name},${this.#name}} #{${TAG_OPTION}}`;
    const listing = await this.#run(['list-panes', '-a', '-F', format]).catch((error: unknown) => {
      if (error instanceof TmuxError && NO_SERVER.test(error.message.replace('tmux: ', ''))) return '';
      throw error;
    });
    const record = this.#options.readRecord();
    const tags = new Map<string, string>();
    let owned: Lookup['owned'] = null;
    for (const line of listing.split('\n')) {
      const [serverPid, id = '', panePid, named, tag = ''] = line.split(' ');
      if (named !== '1') continue;
      tags.set(id, tag);
      const { window } = record ?? {};
      if (!record || window?.socket !== this.#options.socket || record.runId !== this.#options.runId) continue;
      const samePlace = window.serverPid === Number(serverPid) && window.id === id;
      if (samePlace && record.leader.pid === Number(panePid) && record.tag === tag) owned = { record, id };
    }
    if (owned) tags.delete(owned.id);
    const untagged = [...tags.values()].filter((tag) => tag === '').length;
    const unrecorded = [...tags.values()].filter((tag) => tag.startsWith(`${this.#options.project}-`)).length;
    return { owned, untagged, unrecorded, foreign: tags.size - untagged - unrecorded };
  }

  async copyOutput(owned: NonNullable<Lookup['owned']>, path: string): Promise<void> {
    // tmux expands both # and % in this command before a shell reads it.
    const shell = `exec cat >> ${shellWord(path)}`.replace(/[#%]/g, '$&$&');
    await this.#run(whileOwned(owned, `pipe-pane -t ${owned.id} ${shellWord(shell)}`));
  }

  async close(owned: NonNullable<Lookup['owned']>): Promise<void> {
    await this.#run(whileOwned(owned, `kill-window -t ${owned.id}`));
  }

  /** The arguments for a tmux that takes over the terminal. */
  attachArguments(owned: NonNullable<Lookup['owned']>): string[] {
    return ['-S', this.#options.socket, ...whileOwned(owned, `attach-session -t ${owned.id}`)];
  }

  async #run(command: string[]): Promise<string> {
    const { socket, env } = this.#options;
    try {
      return (await promisify(execFile)('tmux', ['-S', socket, ...command], { env, timeout: TIMEOUT_MS })).stdout;
    } catch (error) {
      if (errorCode(error) === 'ENOENT') throw new TmuxError('tmux-unavailable', 'tmux is not installed.');
      const said = (error as { stderr?: string }).stderr?.trim() ?? '';
      throw new TmuxError('listing-failed', `tmux: ${said || 'no answer'}`);
    }
  }
}

const identityOf = ({ window, leader }: RunRecord): Record<string, unknown> => ({
  pid: window?.serverPid,
  window_id: window?.id,
  pane_pid: leader.pid,
});

/** Checks and acts in one tmux command, so that the id cannot change hands in between. */
function guarded(id: string, expected: Record<string, unknown>, command: string): string[] {
  const formats = Object.keys(expected).map((name) => `#{${name}}`);
  return ['if-shell', '-F', '-t', id, `#{==:${formats.join('/')},${Object.values(expected).join('/')}}`, command];
}

function whileOwned({ id, record }: NonNullable<Lookup['owned']>, command: string): string[] {
  // The pane is left out, since an operator who has split the window may have another one selected.
  const { pane_pid, ...window } = identityOf(record);
  return guarded(id, { ...window, [TAG_OPTION]: record.tag }, command);
}
