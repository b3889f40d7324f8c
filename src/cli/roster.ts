import type { Command } from 'commander';
import { run } from './run.ts';

const roster = (): Promise<typeof import('./roster/commands.ts')> => import('./roster/commands.ts');
const holds = (): Promise<typeof import('./roster/holds.ts')> => import('./roster/holds.ts');

export function registerRosterCommands(program: Command): void {
  program
    .command('hold [peer]')
    .description('keep one peer or a group stopped while the rest work')
    .option('--group <name>', 'hold every peer in this group, now or later')
    .option('--reason <text>', 'why it is held')
    .action(run(async (options, command) => (await holds()).hold(options, command.args[0], command.opts())));
  program
    .command('release [peer]')
    .description('lift the holds on a peer or a group; starts nothing')
    .option('--group <name>', 'release the holds on this group')
    .option('--reason <text>', 'why it is released')
    .action(run(async (options, command) => (await holds()).release(options, command.args[0], command.opts())));
  program
    .command('holds')
    .description('list the open holds')
    .action(run(async (options) => (await holds()).list(options)));

  const group = program.command('roster').description('list and edit the expected peers');
  group
    .command('list', { isDefault: true })
    .description('list every peer that is expected or has been heard')
    .option('--group <name>', 'only the peers in this group')
    .allowExcessArguments(false)
    .action(run(async (options, command) => (await roster()).list(options, command.opts())));
  group
    .command('set <peer>')
    .description('add a peer, or change its entry')
    .option('--label <text>', 'what people call it')
    .option('--location <text>', 'where it is')
    .option('--groups <names>', 'its groups, with commas between them')
    .option('--service <state>', 'in-service, out-of-service or retired')
    .action(run(async (options, command) => (await roster()).set(options, command.args[0] ?? '', command.opts())));
  group
    .command('rename <old> <new>')
    .description("move a peer's entry, holds and history to its new id")
    .action(run(async (options, { args: [from = '', to = ''] }) => (await roster()).rename(options, from, to)));
  group
    .command('import <file>')
    .description('add and update the peers in a CSV file')
    .action(run(async (options, { args: [file = ''] }) => (await roster()).importFile(options, file)));
  group
    .command('export')
    .description('write the roster as CSV')
    .option('--out <file>', 'in place of standard output')
    .action(run(async (options, command) => (await roster()).exportFile(options, command.opts())));
  for (const parent of [program, group]) {
    parent
      .command('retire <peer>')
      .description('stop counting a peer that has left the fleet')
      .action(run(async (options, { args: [peer = ''] }) => (await roster()).retire(options, peer)));
  }
}
