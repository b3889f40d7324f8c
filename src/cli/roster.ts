import type { Command } from 'commander';
import { run } from './run.ts';

const fleet = (): Promise<typeof import('./fleet/commands.ts')> => import('./fleet/commands.ts');

export function registerRosterCommands(program: Command): void {
  program
    .command('retire <peer>')
    .description('stop counting a peer that has left the fleet')
    .action(run(async (options, { args: [peer = ''] }) => (await fleet()).retire(options, peer)));
}
