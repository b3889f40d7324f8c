/** An agent lives for months on a robot's computer, where Node's defaults would cost it a third more memory. */

/** Set across the restart. It says whether the limit on arenas is ours, or was there for the run too. */
const RESTARTED = 'ALLSTOP_AGENT_ARENAS';

/**
 * Starts this process again, with the same pid and arguments, under two settings that are only read at launch: a small
 * nursery for V8, and one arena for malloc in place of one for each thread. Returns in the process that has them.
 */
export function restartWithSmallHeap(): void {
  const { env, execPath, execArgv, argv } = process;
  if (env[RESTARTED] === undefined && process.platform === 'linux') {
    const arenas = env.MALLOC_ARENA_MAX === undefined ? 'ours' : 'given';
    const words = [execPath, '--max-semi-space-size=1', ...execArgv, ...argv.slice(1)];
    process.execve?.(execPath, words, { MALLOC_ARENA_MAX: '1', ...env, [RESTARTED]: arenas });
  }
  if (env[RESTARTED] === 'ours') delete env.MALLOC_ARENA_MAX;
}
