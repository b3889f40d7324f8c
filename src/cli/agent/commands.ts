import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Command } from 'commander';
import { Access, operatorKey, type AccessList } from '../../agent/access.ts';
import { Agent } from '../../agent/agent.ts';
import { Logbook } from '../../agent/logbook.ts';
import { attachArguments } from '../../agent/runs/attach.ts';
import { agentSigner, agentStateDir } from '../../agent/setup.ts';
import { printFault } from '../../main/diagnostics/log.ts';
import { chooseFleet } from '../../main/settings/fleet-choice.ts';
import { Refusal } from '../../shared/refusal.ts';
import { commonOptions, EXIT } from '../context.ts';
import { printJson, printLines } from '../output.ts';
import { quitSignal } from '../quit.ts';

interface Options {
  id?: string;
  home?: string;
  owner?: string[];
  admin?: string[];
  key?: string;
  statePath?: string[];
  sessions?: string;
  interval?: string;
  grace?: string;
  runAs?: string;
  tmux?: boolean;
  tmuxSocket?: string;
  task?: string;
  start?: boolean;
}

const REPORT_MS = 500;

function given(command: Command): Options & { id: string; stateDir: string; access: AccessList } {
  const options = command.optsWithGlobals<Options>();
  const { id, owner = [], admin = [] } = options;
  if (id === undefined) throw new Refusal("Give the peer's id with --id.");
  const access = Object.fromEntries([
    ...admin.map((key) => [operatorKey(key), 'admin'] as const),
    ...owner.map((key) => [operatorKey(key), 'owner'] as const),
  ]);
  return { ...options, id, access, stateDir: agentStateDir(commonOptions(command).dataDir, id) };
}

/** A mistyped id or data folder must not look like an enrolment or a revocation that worked. */
function existing(stateDir: string): string {
  if (existsSync(stateDir)) return stateDir;
  throw new Refusal(`No agent has run from ${stateDir}. Give the id and the --data-dir that it is started with.`);
}

function milliseconds(flag: string, text: string | undefined, least: number, most: number): number | undefined {
  if (text === undefined) return undefined;
  if (text.trim() !== '' && Number(text) >= least && Number(text) <= most) return Number(text) * 1000;
  throw new Refusal(`${flag} takes a number of seconds from ${least} to ${most}.`);
}

export async function serve(command: Command): Promise<number> {
  const { id, home, stateDir, access, tmux, tmuxSocket, ...options } = given(command);
  if (home === undefined) throw new Refusal('Give the folder that holds its state with --home.');
  if (command.args.length === 0 && (tmux ?? tmuxSocket ?? options.runAs ?? options.start)) {
    throw new Refusal('--tmux, --run-as and --start are for a command. Give one after "--".');
  }
  const { settings, problems } = chooseFleet(commonOptions(command).dataDir, process.env);
  if (!settings) throw new Refusal(problems.join(' '));
  printLines(problems, process.stderr);

  const quit = once(quitSignal(), 'abort').then(() => ({ leaveRunning: false }));
  const handOver = once(process, 'SIGUSR2').then(() => ({ leaveRunning: true }));
  const agent = await Agent.open({
    ...{ id, stateDir, access, settings, env: process.env, command: command.args },
    home: resolve(home),
    statePaths: options.statePath,
    sessionsDir: options.sessions && resolve(options.sessions),
    task: options.task?.slice(0, 200),
    runAs: options.runAs,
    tmuxSocket: tmuxSocket === undefined ? (tmux ? join(stateDir, 'tmux') : undefined) : resolve(tmuxSocket),
    graceMs: milliseconds('--grace', options.grace, 0, 600),
    intervalMs: milliseconds('--interval', options.interval, 0.1, 86_400),
    startAgain: options.start,
    onFault: printFault,
  });

  const report = reporter(agent, id, commonOptions(command).json);
  const timer = setInterval(report, REPORT_MS);
  void agent.ready.then(report);
  const result = await agent.close(await Promise.race([quit, handOver]));
  clearInterval(timer);
  report();
  return result === null || ['stopped', 'already-gone'].includes(result.outcome) ? EXIT.confirmed : EXIT.unconfirmed;
}

/** Prints whatever has changed since it last did. */
function reporter(agent: Agent, id: string, json: boolean): () => void {
  let said: string[] = [];
  return () => {
    const status = agent.status();
    const { run, locked, versioningOff, enrolledKeys, warnings } = status;
    const sentences = [
      `Agent ${id}, with the key ${agent.publicKey}`,
      versioningOff === null ? 'Versioning on.' : `Versioning off: ${versioningOff}`,
      enrolledKeys === 0 && `No key is enrolled, so it can only be stopped. See "allstop agent enrol --help".`,
      run && (locked ? 'Locked out.' : 'Not locked.'),
      run?.detail,
      ...warnings,
    ].filter((line) => typeof line === 'string' && line !== '');
    const lines = json ? [JSON.stringify({ id, key: agent.publicKey, ...status })] : (sentences as string[]);
    printLines(lines.filter((line) => !said.includes(line)));
    said = lines;
  };
}

function setRoles(command: Command, roles: AccessList): number {
  const stateDir = existing(given(command).stateDir);
  for (const [key, role] of Object.entries(roles)) {
    new Access(stateDir).set(key, role);
    new Logbook(stateDir).note('key.changed', { key, role }, { flush: true });
  }
  return keys(command);
}

export function enrol(command: Command): number {
  const { access } = given(command);
  if (Object.keys(access).length === 0) throw new Refusal('Give a key with --owner or --admin.');
  return setRoles(command, access);
}

export function revoke(command: Command): number {
  return setRoles(command, { [operatorKey(given(command).key ?? '')]: 'revoked' });
}

export function keys(command: Command): number {
  const stateDir = existing(given(command).stateDir);
  const [agent, operators] = [agentSigner(stateDir).publicKey, new Access(stateDir).list()];
  if (commonOptions(command).json) printJson({ agent, operators });
  else printLines([`${agent}  agent`, ...Object.entries(operators).map(([key, role]) => `${key}  ${role}`)]);
  return EXIT.confirmed;
}

export async function attach(command: Command): Promise<number> {
  const id = command.args[0] ?? '';
  const found = await attachArguments(existing(agentStateDir(commonOptions(command).dataDir, id)), id, process.env);
  if (typeof found === 'string') {
    printLines([found], process.stderr);
    return EXIT.unconfirmed;
  }
  return spawnSync('tmux', found, { stdio: 'inherit' }).status === 0 ? EXIT.confirmed : EXIT.unconfirmed;
}
