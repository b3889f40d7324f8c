import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { EXAMPLES } from './help.ts';
import { program } from './program.ts';

const ROOT = join(import.meta.dirname, '..', '..');
const examples = Object.values(EXAMPLES).flatMap((commands) => Object.entries(commands));
const pages = ['README.md', ...readdirSync(join(ROOT, 'docs')).map((name) => join('docs', name))];
const documented = pages
  .filter((page) => page.endsWith('.md'))
  .flatMap((page) => [...readFileSync(join(ROOT, page), 'utf8').matchAll(/^(?:bin\/)?allstop ([^#|<>&\n]*)/gm)])
  .map(([, words]) => words!);

test('every command that the help lists has an example', () => {
  const listed = program.createHelp().visibleCommands(program);
  expect(listed.map((command) => command.name())).toEqual(examples.map(([name]) => name));
});

test('the command line accepts every example in its help and in the manual', async () => {
  vi.stubEnv('ALLSTOP_OPERATOR', '');
  const accepted = new Error('accepted');
  const neverRun = (command) => {
    command.configureOutput({ writeErr() {} }).action(() => Promise.reject(accepted));
    command.commands.forEach(neverRun);
  };
  neverRun(program);
  const refused: string[] = [];
  for (const line of [...examples.flatMap(([, lines]) => lines), ...documented]) {
    // Which fleets there are is not a matter of grammar.
    const words = line.replace(/--fleet \S+/, '').match(/"[^"]*"|\S+/g) ?? [];
    await program.parseAsync(words, { from: 'user' }).catch((error) => {
      if (error !== accepted && error.exitCode !== 0) refused.push(`${line}: ${error.message}`);
    });
  }
  expect(documented.length).toBeGreaterThan(50);
  expect(refused).toEqual([]);
});
