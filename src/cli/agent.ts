import type { Command } from 'commander';
import { Refusal } from '../shared/refusal.ts';
import type * as work from './agent/commands.ts';
import { restartWithSmallHeap } from './agent/small-heap.ts';
import { UsageError } from './output.ts';
import { repeated, run } from './run.ts';

/** Loads the agent's code only when one of its commands runs. On a peer, whatever is refused is a matter of set-up. */
const action = (name: keyof typeof work): ReturnType<typeof run> =>
  run(async (_, command) => {
    if (name === 'serve') restartWithSmallHeap();
    try {
      return await (await import('./agent/commands.ts'))[name](command);
    } catch (error) {
      throw error instanceof Refusal ? new UsageError(error.message) : error;
    }
  });

export function registerAgentCommands(program: Command): void {
  const agent = program
    .command('agent')
    .description('on a peer: keep versions of its state and, given a command, run that as a peer that can be stopped')
    .usage('--id ID --home DIR [options] [-- COMMAND...]')
    .argument('[command...]', 'the program to run; without one, the agent stands beside the peer with this id')
    .option('--id <id>', "the peer's id on the mesh")
    .option('--home <dir>', 'the folder that holds its state, and where the command starts')
    .option('--owner <key>', "the owner's operator key; may be repeated", repeated)
    .option('--admin <key>', "an admin's operator key; may be repeated", repeated)
    .option('--state-path <path>', 'a further path in the home to keep versions of; may be repeated', repeated)
    .option('--sessions <dir>', 'where the sessions to rewind are kept')
    .option('--interval <seconds>', 'time between versions (default: 300)')
    .option('--grace <seconds>', 'time from SIGTERM to SIGKILL (default: 2)')
    .option('--run-as <user>', 'run the command as this user; the agent must be root')
    .option('--tmux', "run the command in a window of the agent's own tmux server")
    .option('--tmux-socket <path>', 'the same, on a tmux server that others share')
    .option('--task <text>', "what consoles show as its task (default: the program's name)")
    .option(
      '--start',
      'launch the command even if it was stopped from the mesh, or none is reached; never while locked',
    )
    .action(action('serve'));
  agent.command('enrol').description('admit the keys given with --owner or --admin, at once').action(action('enrol'));
  agent
    .command('revoke')
    .description('bar a key at once, even one on the command line')
    .requiredOption('--key <key>')
    .action(action('revoke'));
  agent.command('keys').description("list the enrolled keys, and print the agent's own").action(action('keys'));
  program
    .command('attach <id>')
    .description("on a peer: join the tmux window of that agent's run")
    .action(action('attach'));
}
