import type { Command } from 'commander';
import { run } from './run.ts';

const commands = (): Promise<typeof import('./recovery/commands.ts')> => import('./recovery/commands.ts');

export function registerRecoveryCommands(program: Command): void {
  const add = (usage: string, name: keyof Awaited<ReturnType<typeof commands>>, description: string): Command =>
    program
      .command(usage)
      .description(description)
      .action(run(async (options, command) => (await commands())[name](options, command.args, command.opts())));

  add('agents', 'agents', 'list the agents, their runs and how well their state is covered');
  add('versions <peer>', 'versions', "list the versions of a peer's state, newest first")
    .option('--limit <count>', 'how many, up to 200 (default: 50)')
    .option('--before <revision>', 'only those older than this one');
  add('diff <peer> <revision>', 'diff', 'show what changed in one version').option(
    '--revert',
    'show instead what a revert to it would change now',
  );
  add('revert <peer> <revision>', 'revert', "put a peer's state back to a version; this can be undone").requiredOption(
    '--reason <text>',
    'why; kept in the history',
  );
  add('start <peer>', 'start', "start an agent's command again after a stop").requiredOption(
    '--reason <text>',
    'why; kept in the history',
  );
  add('output <peer>', 'output', "print the recent output of an agent's run");
  add('trust <peer>', 'trust', "accept an agent's new key").requiredOption(
    '--key <key>',
    'the key that "allstop agent keys" prints on the peer',
  );
}
