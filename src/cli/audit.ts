import type { Command } from 'commander';
import type * as work from './audit/commands.ts';

/** Loads the history's code only when one of its commands runs. */
function run(name: keyof typeof work): (this: Command) => Promise<void> {
  return async function () {
    process.exitCode = await (await import('./audit/commands.ts'))[name](this);
  };
}

export function registerAuditCommands(program: Command): void {
  const audit = program.command('audit').description('search, verify, import and export the history');
  audit
    .command('search')
    .description('list records, newest first')
    .argument('[text...]')
    .option('--limit <count>', 'how many records', '100')
    .action(run('search'));
}
