import type { Command } from 'commander';
import type * as work from './backup/commands.ts';
import type * as afterLoss from './backup/lost.ts';
import { run } from './run.ts';

const action = (name: keyof typeof work): ReturnType<typeof run> =>
  run(async (options, command) => (await import('./backup/commands.ts'))[name](options, command));
const lostAction = (name: keyof typeof afterLoss): ReturnType<typeof run> =>
  run(async (options, command) => (await import('./backup/lost.ts'))[name](options, command));

export function registerBackupCommands(program: Command): void {
  const backup = program.command('backup').description('back up the history, settings and keys, and restore them');
  backup
    .command('status', { isDefault: true })
    .description('say where backups go, and how the last one ended')
    .action(action('status'));
  backup
    .command('set-up <folder>')
    .description('back up to this folder from now on; the recovery passphrase is typed, or read from standard input')
    .option('--every <hours>', 'time between backups', '24')
    .option('--keep <count>', 'how many to keep', '14')
    .action(action('setUp'));
  backup.command('now').description('make and verify a backup').action(action('now'));
  backup.command('off').description('make no more backups; those made are kept').action(action('off'));
  backup
    .command('restore <folder>')
    .description('fill an empty data folder from a backup, or from the newest in a folder of them')
    .action(action('restore'));

  const lost = program
    .command('lost')
    .description('after restoring the backup of a lost machine, shut that machine out');
  lost
    .command('status', { isDefault: true })
    .description('list the agents, consoles and peers that are still outstanding')
    .action(lostAction('outstanding'));
  lost
    .command('declare')
    .description('take the restored keys, code and certificates as lost')
    .requiredOption('--reason <text>', 'what was lost, and how')
    .action(lostAction('declare'));
  lost.command('revoke').description('revoke the lost keys on every agent').action(lostAction('revoke'));
  lost.command('replace-key').description('give this console a new operator key').action(lostAction('replaceKey'));
}
