import { Option, type Command } from 'commander';
import { registerCertificateCommands } from './certificates.ts';
import type { ConnectOptions } from './site/connect.ts';
import { run } from './run.ts';

const setup = (): Promise<typeof import('./site/connect.ts')> => import('./site/connect.ts');

export function registerSiteCommands(program: Command): void {
  registerCertificateCommands(program);
  program
    .command('connect <endpoints...>')
    .description('save the fleet profile and try it')
    .option('--name <name>', 'what to call the fleet')
    .option('--namespace <namespace>', "the fleet's STRANDS_MESH_NAMESPACE")
    .option('--ca <file>', "the fleet's CA certificate")
    .option('--cert <file>', "this console's certificate")
    .option('--key <file>', "this console's private key")
    .option('--unencrypted', 'the fleet runs without mutual TLS')
    .option('--accept-insecure', 'allow that beyond this machine')
    .addOption(new Option('--scheme <scheme>', 'how resumes are proved').choices(['signed-assertion', 'override-code']))
    .action(
      run(async (options, command) => (await setup()).connect(options, command.args, command.opts<ConnectOptions>())),
    );
}
