import type { Command } from 'commander';
import type * as work from './near-miss/commands.ts';

export function registerNearMissCommands(program: Command): void {
  const incident = program
    .command('incident')
    .description('mark a near miss; give an incident its cause, actions and sign-off; merge a bundle into it')
    .addHelpText('after', '\nAn <incident> is an id from "allstop incident list", or "last".');
  const add = (usage: string, name: keyof typeof work, description: string): Command =>
    incident
      .command(usage)
      .description(description)
      .action(async function (this: Command) {
        const [commands, { runAuditCommand }] = await Promise.all([
          import('./near-miss/commands.ts'),
          import('./audit/run.ts'),
        ]);
        process.exitCode = await runAuditCommand(this, (invocation) =>
          commands[name](invocation, this.optsWithGlobals()),
        );
      });

  add('list', 'list', 'list incidents, newest first').option('--limit <count>', 'how many', '20');
  add('show <incident>', 'show', 'print an incident with its review and its timeline');
  add('mark <text...>', 'mark', "open an incident with no stop, and keep the fleet's last 15 minutes with it").option(
    '--at <time>',
    'when it happened: 3m for three minutes ago, or 2027-01-04T13:00 (default: now)',
  );
  add('cause <incident> <text...>', 'cause', 'give or change the cause');
  add('action <incident> <text...>', 'action', 'add something that is to be done').option(
    '--reword <number>',
    'replace the words of this action instead',
  );
  add('done <incident> <number>', 'done', 'mark an action as done');
  add('drop <incident> <number>', 'drop', 'mark an action as no longer wanted');
  add('reopen <incident> <number>', 'reopen', 'mark an action as still to be done');
  add('sign-off <incident>', 'signOff', 'sign off the incident as it stands');
  add('merge <incident> <bundle>', 'merge', "verify another console's evidence bundle, and add it to the timeline")
    .option('--public-key <key>', 'what "allstop audit key" prints on the console that made the bundle')
    .option('--anyway', 'merge in spite of doubts, with each entry marked as unverified');
}
