/** The `allstop` command. */
import { CommanderError } from 'commander';
import { EXIT } from './context.ts';
import { program } from './program.ts';

// A reader that has gone away, as `head` does, must not end a stop half way.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error.exitCode === 0 ? EXIT.confirmed : EXIT.usage;
}
