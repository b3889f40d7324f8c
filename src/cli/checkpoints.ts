import type { Command } from 'commander';
import { repeated, run } from './run.ts';

const commands = (): Promise<typeof import('./checkpoints/commands.ts')> => import('./checkpoints/commands.ts');

export function registerCheckpointCommands(program: Command): void {
  program
    .command('checkpoint <paths...>')
    .description('on a peer: record files, or all that is in a folder, before a tool changes them')
    .requiredOption('--session <id>', 'the session; the first checkpoint makes it')
    .requiredOption('--tool <name>', 'what is about to run')
    .option('--workspace <dir>', 'where relative paths start, and the workspace of a new session (default: here)')
    .option('--pid <pid>', 'the process that edits, so that a rewind can tell when it has ended')
    .option('--exclude <name>', 'a name to pass over inside a folder, such as node_modules; may be repeated', repeated)
    .option('--title <text>', 'the title of a new session')
    .option('--sessions <dir>', "where sessions are kept (default: the agent's, else zero's)")
    .action(
      run(async (_, command) => (await import('./checkpoints/capture.ts')).checkpoint(command.args, command.opts())),
    );

  const add = (usage: string, name: keyof Awaited<ReturnType<typeof commands>>, description: string): Command =>
    program
      .command(usage)
      .description(description)
      .action(run(async (options, command) => (await commands())[name](options, command.args, command.opts())));

  add('checkpoints <peer> [session]', 'checkpoints', "list a peer's sessions, or the checkpoints of one")
    .option('--limit <count>', 'how many, up to 200 (default: 50)')
    .option('--offset <count>', 'sessions to pass over first')
    .option('--before <sequence>', 'only checkpoints older than this one');
  add(
    'rewind <peer> <session> [sequence]',
    'rewind',
    "return a session's files and log to an event; this can be undone",
  )
    .option('--reason <text>', 'why; kept in the history')
    .option('--undo [number]', 'instead, undo the latest rewind, or the one with this number')
    .option('--preview', 'only show what would change, with diffs')
    .option('--offset <count>', 'with --preview: files to pass over first')
    .option('--token <token>', 'go ahead only if nothing has changed since the preview that gave this')
    .option('--writer-stopped', "you have made sure that the session's writer has ended, where Allstop cannot tell");
  add('fork <peer> <session> <new-session>', 'fork', 'copy a session and its checkpoints; this changes no file')
    .option('--at <sequence>', 'copy only the events up to this one')
    .requiredOption('--reason <text>', 'why; kept in the history');
}
