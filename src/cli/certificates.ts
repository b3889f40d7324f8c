import { join } from 'node:path';
import { InvalidArgumentError, type Command } from 'commander';
import { repeated, run } from './run.ts';

/** This file is two folders below the package's root, in the source and in the build. */
const ROUTER_TEMPLATES = join(import.meta.dirname, '..', '..', 'packaging', 'zenohd');

function days(text: string): number {
  const value = Number(text);
  if (!Number.isInteger(value) || value < 1 || value > 3650)
    throw new InvalidArgumentError('It must be from 1 to 3650.');
  return value;
}

const withDays = (command: Command): Command =>
  command.option('--days <days>', 'how long certificates last', days, 365);

const withMembers = (command: Command): Command =>
  withDays(command)
    .option('--router <host...>', 'where each zenohd is reached, as HOST or HOST:PORT')
    .option('--robot <name...>', "each robot's peer id, as NAME[=ADDRESS][@ROUTER]")
    .option('--agent <name...>', "each agent's peer id")
    .option('--dispatcher <name...>', 'each agent that also commands robots')
    .option('--console <name...>', 'a name for each console')
    .option('--resume-key <key>', 'a key that may resume the fleet, from "allstop key"; may be repeated', repeated);

export function registerCertificateCommands(program: Command): void {
  const site = program.command('site').description("make a fleet's certificates, access rules and router settings");
  const action = (name: 'init' | 'add' | 'renew' | 'remove' | 'list'): ReturnType<typeof run> =>
    run(async (options, command) => {
      const commands = await import('./site/members.ts');
      const [dir = '', ...names] = command.args;
      return commands[name]({ options, dir, names, given: command.opts(), templates: ROUTER_TEMPLATES });
    });

  withMembers(site.command('init <dir>').description('make a CA, and a folder for each member'))
    .option('--namespace <namespace>', "the fleet's STRANDS_MESH_NAMESPACE", 'strands')
    .action(action('init'));
  withMembers(site.command('add <dir>').description('add members or resume keys')).action(action('add'));
  withDays(site.command('renew <dir> [names...]').description('renew the named certificates, or all')).action(
    action('renew'),
  );
  site
    .command('remove <dir> [names...]')
    .description('shut members out for good')
    .option('--resume-key <key>', 'a key that may no longer resume the fleet; may be repeated', repeated)
    .action(action('remove'));
  site.command('list <dir>').description('list the members, and when each certificate expires').action(action('list'));
}
