/** The `allstop` command. */
import { CommanderError } from 'commander';
import { printFault } from '../main/diagnostics/log.ts';
import { EXIT } from './context.ts';
import { program } from './program.ts';

// A reader that has gone away, as `head` does, must not end a stop half way.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

process.on('uncaughtException', (error) => {
  printFault(error);
  process.exit(EXIT.unconfirmed);
});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error.exitCode === 0 ? EXIT.confirmed : EXIT.usage;
}
