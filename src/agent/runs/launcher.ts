/** The script through which a run starts. It waits at a gate, so nothing runs that has not been recorded. */
import { execFileSync } from 'node:child_process';
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { appCommand, appResources } from '../../../scripts/setup/locations.mjs';
import type { Environment } from '../../shared/variables.ts';
import { Refusal } from '../../shared/refusal.ts';
import { RUN_VARIABLE } from './record.ts';
import { shellWord } from './tmux.ts';

/** The mesh's settings and secrets, and the ways to the agent's own credentials, service manager and tmux server. */
const WITHHELD = /^(STRANDS_(MESH|IOT)|ZENOH_|ALLSTOP_|(TMUX|TMUX_PANE|CREDENTIALS_DIRECTORY|NOTIFY_SOCKET)$)/;
const GATE_POLLS = 1500;
const KEEPER_FILE = fileURLToPath(new URL(`./keeper.worker${extname(import.meta.url)}`, import.meta.url));
const RESOURCES = appResources();
const KEEPER = RESOURCES === null ? [process.execPath, KEEPER_FILE] : appCommand(RESOURCES, 'keeper.worker');

export interface User {
  name: string;
  uid: number;
  gid: number;
  home: string;
}

export function findUser(name: string): User {
  let entry: string[];
  try {
    entry = execFileSync('getent', ['passwd', '--', name], { encoding: 'utf8' }).split(':');
  } catch {
    throw new Refusal(`There is no user "${name}" on this machine.`);
  }
  if (process.getuid?.() !== 0) throw new Refusal('Only an agent that runs as root can run as another user.');
  return { name: entry[0] ?? name, uid: Number(entry[2]), gid: Number(entry[3]), home: entry[5] ?? '/' };
}

/** A copy of a secret under another name is withheld too. */
export function runEnvironment(env: Environment, secrets: string[]): Environment {
  const isSafe = ([name, value = '']: [string, string | undefined]): boolean =>
    /^[A-Za-z_]\w*$/.test(name) &&
    !WITHHELD.test(name) &&
    !secrets.some((secret) => (secret.length < 8 ? value === secret : value.includes(secret)));
  return Object.fromEntries(Object.entries(env).filter(isSafe));
}

export interface Launch {
  command: string[];
  cwd: string;
  env: Environment;
  user: User | null;
  tag: string;
  /** The run starts when this file appears, under a keeper unless it is empty. If the agent dies first, it never does. */
  gate: string;
}

/** Variables go in the script, not on a command line, where any user could read them. */
export function launchScript({ command, cwd, env, user, tag, gate }: Launch): string {
  const identity = user && { HOME: user.home, USER: user.name, LOGNAME: user.name };
  const variables: Environment = { ...env, ...identity, [RUN_VARIABLE]: tag };
  const become = user
    ? ['setpriv', `--reuid=${user.uid}`, `--regid=${user.gid}`, '--init-groups', '--no-new-privs', '--']
    : [];
  const keeper = ['env', 'ELECTRON_RUN_AS_NODE=1', `${RUN_VARIABLE}=${tag}`, ...KEEPER, gate];
  return [
    `polls=0; until [ -e ${shellWord(gate)} ]; do`,
    `  [ $((polls += 1)) -lt ${GATE_POLLS} ] || { rm -f -- "$0"; exit 125; }; sleep 0.02`,
    'done',
    `[ "$1" = kept ] || [ ! -s ${shellWord(gate)} ] || exec ${keeper.map(shellWord).join(' ')} "$0" kept`,
    'rm -f -- "$0"',
    ...Object.entries(variables).map(([name, value = '']) => `export ${name}=${shellWord(value)}`),
    `cd ${shellWord(cwd)} || exit 125`,
    `exec ${[...become, ...command].map(shellWord).join(' ')}`,
  ].join('\n');
}
