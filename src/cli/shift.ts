import { Option, type Command } from 'commander';
import { run } from './run.ts';

const SECOND = ['--second <operator>', 'the second operator, at this workstation, where two are needed'] as const;

const named = (): Promise<typeof import('./shift/named.ts')> => import('./shift/named.ts');
const handover = (): Promise<typeof import('./shift/handover.ts')> => import('./shift/handover.ts');
const setup = (): Promise<typeof import('./fleet/setup.ts')> => import('./fleet/setup.ts');

export function registerShiftCommands(program: Command): void {
  program
    .option('--as <operator>', 'who you are; the same as setting ALLSTOP_OPERATOR')
    .on('option:as', (name: string) => void (process.env.ALLSTOP_OPERATOR = name));
  program
    .command('resume')
    .description('lift the lockout; this starts no work')
    .requiredOption('--reason <text>', 'why it is safe to resume')
    .option(...SECOND)
    .action(run(async (options, command) => (await import('./shift/resume.ts')).resume(options, command.opts())));
  program
    .command('approve [request]')
    .description('as the second operator, approve a resume or a drill that another console asks for')
    .action(run(async (options, { args: [id] }) => (await import('./shift/approval.ts')).approve(options, id)));
  program
    .command('drill')
    .description('really stop and resume the fleet, as an announced drill, and report on each peer')
    .option('--check', 'only say what a drill would run into; stops nothing')
    .option('--anyway', 'go ahead although the check has doubts')
    .option('--warning <seconds>', 'how long before the stop it is announced, from 3 to 60 (default: 10)')
    .option(...SECOND)
    .action(run(async (options, command) => (await import('./shift/drill.ts')).drill(options, command.opts())));
  registerShift(program);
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
    .option(...SECOND)
    // One key in 64 begins with a hyphen.
    .allowUnknownOption()
    .action(
      run(async (options, command) => {
        const [name = '', publicKey = ''] = command.args;
        return (await setup()).operators(options, { enrol: [name, publicKey], ...command.opts<{ second?: string }>() });
      }),
    );
  operators
    .command('revoke <name>')
    .description('stop believing an operator')
    .action(run(async (options, { args: [name = ''] }) => (await setup()).operators(options, { revoke: name })));
}

function registerShift(program: Command): void {
  const shift = program
    .command('shift')
    .description('show what is open: stops, holds, alarms and notes')
    .action(run(async (options) => (await handover()).show(options)));
  shift
    .command('note <text>')
    .description('leave a note for the next shift')
    .action(run(async (options, { args: [text] }) => (await handover()).note(options, text)));
  shift
    .command('handover <to>')
    .description('record what is open as handed over; a named operator gives their passphrase to take it')
    .option('--note <text>', 'what the next shift should know')
    .action(run(async (options, command) => (await handover()).give(options, command.args[0], command.opts())));
  shift
    .command('operators')
    .description("list this workstation's named operators")
    .action(run(async (options) => (await named()).list(options)));
  shift
    .command('add <name>')
    .description('add a named operator; the first one puts the keys behind passphrases')
    .option(...SECOND)
    .action(run(async (options, command) => (await named()).add(options, command.args[0], command.opts())));
  shift
    .command('remove <name>')
    .description('remove a named operator; with the last one, the keys return to the key store')
    .action(run(async (options, { args: [name = ''] }) => (await named()).remove(options, name)));
  shift
    .command('passphrase')
    .description('change your passphrase')
    .action(run(async (options) => (await named()).passphrase(options)));
  shift
    .command('policy')
    .description('set the rules for named operators')
    .addOption(new Option('--two-operators <state>', 'whether a resume needs two').choices(['on', 'off']))
    .option('--idle <minutes>', 'how long the console may be left alone before it signs out')
    .option(...SECOND)
    .action(run(async (options, command) => (await named()).policy(options, command.opts())));
}
