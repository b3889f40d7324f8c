/**
 * The top process of a run that has no cgroup. It is a process and not a thread, so that it outlives the agent. As a
 * subreaper it inherits every orphan of the run, so the kernel itself says when none is left. Only then does it remove
 * the gate, which is the proof that the run has ended.
 */
import { spawn } from 'node:child_process';
import { rmSync } from 'node:fs';
import { constants } from 'node:os';
import koffi from 'koffi';

const PR_SET_CHILD_SUBREAPER = 36;
/** WNOHANG, and __WALL for children of every kind. */
const ANY_WITHOUT_WAITING = 1 | 0x40000000;

const [gate = '', ...script] = process.argv.slice(2);
const libc = koffi.load(null);
const prctl = libc.func('prctl', 'int', ['int', 'ulong', 'ulong', 'ulong', 'ulong']) as (...all: number[]) => number;
const waitpid = libc.func('int waitpid(int pid, _Out_ int *status, int options)') as (...all: unknown[]) => number;

function finish(code: number): never {
  rmSync(gate, { force: true });
  process.exit(code);
}

if (prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) !== 0) {
  console.error('The run was not started: this system gives it neither a cgroup nor a subreaper.');
  finish(125);
}

/** Of the command itself, as a shell would give it. */
let exitCode: number | null = null;

function reap(): void {
  const status: [number] = [0];
  for (let pid; (pid = waitpid(-1, status, ANY_WITHOUT_WAITING)) !== 0;) {
    if (pid < 0) {
      if (koffi.errno() === constants.errno.ECHILD) setImmediate(() => finish(exitCode ?? 125));
      return;
    }
    if (pid === command.pid) exitCode = status[0] & 0x7f ? 128 + (status[0] & 0x7f) : status[0] >> 8;
  }
}

process.on('SIGCHLD', reap);
// A terminal sends these to the command as well, and SIGUSR1 would open Node's debugger.
for (const name of ['SIGINT', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2']) process.on(name, () => undefined);
for (const name of ['SIGTERM', 'SIGHUP'] as const) process.on(name, () => exitCode === null && command.kill(name));
// Signal listeners alone do not keep Node running.
setInterval(reap, 1000);

const command = spawn('/bin/sh', script, { stdio: 'inherit', env: { TERM: process.env.TERM } });
command.on('error', (error) => console.error(`The run was not started: ${error.message}`));
// Node may reap this one child before we do.
command.on('exit', (code, name) => {
  exitCode = name ? 128 + constants.signals[name] : code;
  reap();
});
