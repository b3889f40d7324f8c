import { Option, type Command } from 'commander';
import { RESUME_SCHEMES } from '../shared/resume-schemes.ts';
import { Refusal } from '../shared/refusal.ts';
import { plainText } from '../shared/plain-text.ts';
import { registerCertificateCommands } from './certificates.ts';
import { commonOptions } from './context.ts';
import type { ConnectOptions } from './site/connect.ts';
import { run } from './run.ts';

const setup = (): Promise<typeof import('./site/connect.ts')> => import('./site/connect.ts');
const saved = (): Promise<typeof import('./site/fleets.ts')> => import('./site/fleets.ts');

function takesProfile(command: Command, further: boolean): void {
  command
    .argument('<addresses...>', 'Zenoh endpoints such as robot-hub:7447, or gateways such as wss://robot-hub:10443')
    .addOption(new Option('--name <name>', 'what to call the fleet').makeOptionMandatory(further))
    .option('--namespace <namespace>', "the fleet's STRANDS_MESH_NAMESPACE")
    .option('--routers', 'the addresses are Zenoh routers, and the fleet is behind them')
    .option('--ca <file>', "the fleet's CA certificate")
    .option('--cert <file>', "this console's certificate")
    .option('--key <file>', "this console's private key")
    .option('--acl <file>', "the fleet's access rules")
    .option('--unencrypted', 'the fleet runs without mutual TLS')
    .option('--accept-insecure', 'allow that beyond this machine')
    .addOption(new Option('--scheme <scheme>', 'how resumes are proved').choices(RESUME_SCHEMES))
    .action(
      run(async (options) => (await setup()).connect(options, command.args, command.opts<ConnectOptions>(), further)),
    );
}

/** Passes --fleet on as ALLSTOP_FLEET, which also reaches the window's own process. */
async function pinFleet(program: Command, command: Command): Promise<void> {
  const { fleet } = program.opts<{ fleet?: string }>();
  if (fleet === undefined) return;
  try {
    // A switch at the console must never move an agent, or part it from its lockout.
    if ([command, command.parent].some((step) => step?.name() === 'agent')) {
      throw new Refusal('An agent takes no --fleet. Give it a --data-dir of its own.');
    }
    process.env.ALLSTOP_FLEET = (await saved()).savedFleets(commonOptions(command)).find(fleet).id;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    program.error(plainText(`Nothing sent. ${error.message}`));
  }
}

export function registerSiteCommands(program: Command): void {
  registerCertificateCommands(program);
  program.option('--fleet <name>', 'work on this saved fleet instead of the active one').hook('preAction', pinFleet);
  takesProfile(program.command('connect').description("save the active fleet's profile and try it"), false);

  const fleets = program
    .command('fleets')
    .description('list the saved fleets, and add, switch or remove one')
    .action(run(async (options) => (await saved()).list(options)));
  takesProfile(fleets.command('add').description('save a further fleet and try it'), true);
  fleets
    .command('use <name>')
    .description('make a fleet the active one')
    .action(run(async (options, { args: [name = ''] }) => (await saved()).use(options, name)));
  fleets
    .command('remove <name>')
    .description("remove a fleet's profile; its history and keys stay")
    .action(run(async (options, { args: [name = ''] }) => (await saved()).remove(options, name)));
}
