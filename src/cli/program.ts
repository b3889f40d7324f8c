/** Every command. Each loads its code when it runs, so that `stop` pays for nothing else. */
import { Command, InvalidArgumentError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { registerAgentCommands } from './agent.ts';
import { registerAuditCommands } from './audit.ts';
import { registerCheckpointCommands } from './checkpoints.ts';
import { arrangeHelp } from './help.ts';
import { registerRecoveryCommands } from './recovery.ts';
import { registerSiteCommands } from './site.ts';
import { registerRosterCommands } from './roster.ts';
import { registerShiftCommands } from './shift.ts';
import { registerWebhookCommands } from './webhook.ts';
import { registerBackupCommands } from './backup.ts';
import { registerNearMissCommands } from './near-miss.ts';
import { registerSupportCommands } from './support.ts';
import { run } from './run.ts';

function port(text: string): number {
  const value = Number(text);
  if (!Number.isInteger(value) || value < 0 || value > 65_535)
    throw new InvalidArgumentError('It must be from 0 to 65535.');
  return value;
}

export const program = new Command('allstop')
  .description('Stop and resume a fleet of robots and AI agents. A software stop: it does not replace a hardware one.')
  .option('--data-dir <dir>', 'where the profile, keys and history are kept')
  .option('--demo', 'work on the simulated fleet')
  .option('--json', 'print JSON')
  .option('--yes', 'go ahead without asking')
  .option('--browser', 'serve the screens to a browser instead of opening a window')
  .option('--port <port>', 'the loopback port for --browser', port)
  .version(manifest.version, '--version', 'print the version')
  .configureHelp({ showGlobalOptions: true })
  .showSuggestionAfterError()
  .exitOverride()
  .addHelpText(
    'after',
    `
Examples:
  allstop                                      open the console
  allstop stop                                 stop and lock out every peer
  allstop resume --reason "cell 3 is clear"    lift the lockout
  allstop connect robot-hub:7447 --ca ca.pem --cert console.pem --key console.key
  allstop hold --help                          the options and examples of one command

Exit codes: 0 done and confirmed; 1 unconfirmed, refused or broken; 2 usage or settings error.`,
  )
  .action(
    run(async (options, command) => {
      const { browser = false, port: chosen } = command.opts<{ browser?: boolean; port?: number }>();
      return (await import('./open.ts')).openScreen({ ...options, browser, port: chosen });
    }),
  );

program
  .command('stop')
  .description('stop every peer and lock it out, then report what was seen')
  .option('--wait <seconds>', 'how long to wait for every peer to be confirmed (default: 5)')
  .option('--peer <id>', 'send a stop to this peer alone; this is not a lockout')
  .showHelpAfterError(
    'Nothing sent. "allstop stop" alone stops the whole fleet. "allstop hold --group NAME --reason TEXT" stops a group.',
  )
  .action(run(async (options, command) => (await import('./fleet/stop.ts')).stop(options, command.opts())));

const fleet = (): Promise<typeof import('./fleet/commands.ts')> => import('./fleet/commands.ts');
program
  .command('peers')
  .description('list the peers and their state')
  .option('--group <name>', 'only the peers in this group of the roster')
  .action(run(async (options, command) => (await fleet()).peers(options, command.opts())));
program
  .command('doctor')
  .description('check that a stop would land, without stopping anything')
  .action(run(async (options) => (await fleet()).doctor(options)));

const lasting = (): Promise<typeof import('./fleet/watch.ts')> => import('./fleet/watch.ts');
program
  .command('watch')
  .description('run the console with no window: hold stops, record, and print alerts')
  .action(run(async (options) => (await lasting()).watch(options)));
program
  .command('demo')
  .description('run a simulated fleet on this machine, for use with --demo')
  .option('--peers <count>', 'how many', '12')
  .action(run(async (options, command) => (await lasting()).demo(options, command.opts())));

registerSiteCommands(program);
registerRosterCommands(program);
registerShiftCommands(program);
registerWebhookCommands(program);
registerBackupCommands(program);
registerNearMissCommands(program);
registerRecoveryCommands(program);
registerCheckpointCommands(program);
registerAgentCommands(program);
registerAuditCommands(program);
registerSupportCommands(program);
arrangeHelp(program);
