import { writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { errorCode } from '../shared/error-code.ts';
import { messageOf, Refusal } from '../shared/refusal.ts';
import type { CommonOptions } from './context.ts';
import { UsageError, type Outcome } from './output.ts';
import { run } from './run.ts';

async function writeBundle({ dataDir, home, yes }: CommonOptions, { out }: { out?: string }): Promise<Outcome> {
  const { supportBundle } = await import('../main/diagnostics/support-bundle.ts');
  const { fileName, text } = await supportBundle(dataDir, home);
  const path = resolve(out ?? fileName);
  await writeFile(path, text, { flag: yes ? 'w' : 'wx', mode: 0o600 }).catch((error: unknown) => {
    if (errorCode(error) === 'EEXIST') throw new UsageError(`${path} exists. Add --yes to replace it.`);
    throw new Refusal(`${path} cannot be written: ${messageOf(error)}`);
  });
  return {
    value: { path },
    lines: [
      `Wrote ${path}.`,
      'It holds no keys and no history, but does name hosts and paths. Read it before you send it.',
    ],
  };
}

export function registerSupportCommands(program: Command): void {
  program
    .command('support-bundle')
    .description('write versions, settings and the diagnostic log to one file, without secrets')
    .option('--out <file>', 'the file to write (default: a dated name, here); --yes replaces one that exists')
    .action(run((options, command) => writeBundle(options, command.opts())));
}
