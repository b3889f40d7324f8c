import type { Command } from 'commander';
import { run } from './run.ts';

const fleet = (): Promise<typeof import('./fleet/commands.ts')> => import('./fleet/commands.ts');
const setup = (): Promise<typeof import('./fleet/setup.ts')> => import('./fleet/setup.ts');

export function registerShiftCommands(program: Command): void {
  program
    .option('--as <operator>', 'who you are; the same as setting ALLSTOP_OPERATOR')
    .on('option:as', (name: string) => void (process.env.ALLSTOP_OPERATOR = name));
  program
    .command('resume')
    .description('lift the lockout; this starts no work')
    .requiredOption('--reason <text>', 'why it is safe to resume')
    .action(run(async (options, command) => (await fleet()).resume(options, command.opts())));
  const key = program
    .command('key')
    .description("print this operator's public key")
    .action(run(async (options) => (await setup()).showKey(options)));
  key
    .command('set-code')
    .description("store the fleet's override code, read from the terminal or standard input")
    .action(run(async (options) => (await setup()).setCode(options)));
  key
    .command('import <file>')
    .description("sign resumes with the fleet's existing key; its passphrase is read like the code")
    .action(run(async (options, { args: [file = ''] }) => (await setup()).importKey(options, file)));

  const operators = program
    .command('operators')
    .description('list the other operators whose signatures are believed')
    .action(run(async (options) => (await setup()).operators(options)));
  operators
    .command('enrol <name> <key>')
    .description('believe signatures made with this public key')
    // One key in 64 begins with a hyphen.
    .allowUnknownOption()
    .action(
      run(async (options, { args: [name = '', publicKey = ''] }) =>
        (await setup()).operators(options, { enrol: [name, publicKey] }),
      ),
    );
  operators
    .command('revoke <name>')
    .description('stop believing an operator')
    .action(run(async (options, { args: [name = ''] }) => (await setup()).operators(options, { revoke: name })));
}
