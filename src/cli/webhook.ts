import type { Command } from 'commander';
import { run } from './run.ts';

const work = (): Promise<typeof import('./webhook/commands.ts')> => import('./webhook/commands.ts');

export function registerWebhookCommands(program: Command): void {
  const webhook = program.command('webhook').description('send unacknowledged alarms and a heartbeat to a web address');
  webhook
    .command('status', { isDefault: true })
    .description('show the webhook and what was last sent to it')
    .action(run(async (options) => (await work()).status(options)));
  webhook
    .command('set')
    .description('store the address and the signing secret: asked for, or two lines of standard input')
    .option('--wait <seconds>', 'how long an alarm may stand unacknowledged before it is sent (default: 30)')
    .option('--heartbeat <seconds>', 'how often to say that the console is alive (default: 60)')
    .action(run(async (options, command) => (await work()).set(options, command.opts())));
  webhook
    .command('test')
    .description('send one test message')
    .action(run(async (options) => (await work()).test(options)));
  webhook
    .command('remove')
    .description('stop sending, and forget the address and the secret')
    .action(run(async (options) => (await work()).remove(options)));
}
