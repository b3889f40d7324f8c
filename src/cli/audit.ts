import { Option, type Command } from 'commander';
import type * as work from './audit/commands.ts';

/** Loads the history's code only when one of its commands runs. */
function run(name: keyof typeof work): (this: Command) => Promise<void> {
  return async function () {
    const [commands, { runAuditCommand }] = await Promise.all([
      import('./audit/commands.ts'),
      import('./audit/run.ts'),
    ]);
    process.exitCode = await runAuditCommand(this, commands[name]);
  };
}

const list = (value: string, earlier: string[] = []): string[] => [...earlier, ...value.split(',')];

const IN_ARCHIVE = ['--archive <number>', 'read this archive in place of the live history'] as const;

function withFilters(command: Command): Command {
  return command
    .argument('[text...]', 'words that a record must contain')
    .option(
      '--from <time>',
      'from this time: 2027-01-04, 2027-01-04T13:00 (local), 2027-01-04T13:00Z, or 90m ago as 90m',
    )
    .option('--to <time>', 'before this time')
    .option('--peer <id>', 'about this peer')
    .option('--operator <name>', 'by this operator or issuer')
    .option('--incident <id>', 'of this incident, or "last"')
    .option('--kind <kinds>', 'of these kinds or families, such as stop,alarm.raised', list)
    .option(...IN_ARCHIVE)
    .option('--severity <levels>', 'info, warning or critical', list);
}

export function registerAuditCommands(program: Command): void {
  const audit = program.command('audit').description('search, verify, import and export the history');
  const add = (usage: string, name: keyof typeof work, description: string): Command =>
    audit.command(usage).description(description).action(run(name));

  withFilters(add('search', 'search', 'list records, newest first')).option('--limit <count>', 'how many', '100');
  add('show <record>', 'show', 'print one record with its raw evidence').option(...IN_ARCHIVE);
  add('incidents', 'incidents', 'list incidents, newest first')
    .option('--limit <count>', 'how many', '20')
    .option(...IN_ARCHIVE);
  add('incident <id>', 'incident', 'print an incident ("last" for the latest), peer by peer');
  add('note <incident> <text...>', 'note', 'add a note to an incident');
  add('verify [bundle]', 'verify', 'check that the history, or an evidence bundle, has not been altered')
    .option('--public-key <key>', 'the key that must have signed the bundle')
    .option('--witness <file>', 'checkpoints kept elsewhere; may be repeated', (path, paths?: string[]) => [
      ...(paths ?? []),
      path,
    ]);
  add('import <paths...>', 'importLogs', "add robots' mesh_audit.jsonl files, or folders of them, to the timeline");
  withFilters(add('export', 'exportRecords', 'write records to a file'))
    .addOption(
      new Option('--format <format>').choices(['jsonl', 'csv', 'mcap', 'html', 'bundle']).makeOptionMandatory(),
    )
    .requiredOption('--out <file>', 'the file to write; --yes replaces one that exists');
  add('archive', 'archive', 'move old records to a sealed archive, and give their space back')
    .requiredOption('--before <time>', 'records older than this go: 2026-01-01, or an age such as 365d')
    .option('--out <folder>', 'an existing folder for the archive (default: the data folder)');
  add('archives', 'archives', 'list the archives, and where each is');
  add('key', 'key', "print the public key that checks this history's bundles and checkpoints");
  add('checkpoint', 'checkpoint', 'print the latest signed checkpoint, to keep somewhere else');
  add('rotate-key', 'rotateKey', 'sign new records with a new key; the old one is kept to verify old records');
  add('set-fleet-key', 'setFleetKey', "store the fleet's STRANDS_MESH_AUDIT_PSK, read from standard input");
  add(
    'set-aside',
    'setAside',
    'move a damaged or broken history to a folder of its own and start a new one',
  ).requiredOption('--reason <text>', 'why; this opens the new history');
}
