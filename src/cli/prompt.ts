import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { plainText } from '../shared/plain-text.ts';
import { Refusal } from '../shared/refusal.ts';
import { UsageError } from './output.ts';

async function ask(question: string, output: Writable): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output, terminal: true });
  try {
    return await terminal.question(question);
  } catch {
    throw new Refusal('Cancelled.');
  } finally {
    terminal.close();
  }
}

export function requireConsentPossible(yes: boolean): void {
  if (!yes && !process.stdin.isTTY) throw new UsageError('There is no terminal to ask on. Add --yes to go ahead.');
}

export async function confirm(question: string, word: string): Promise<void> {
  const answer = await ask(`${plainText(question)} Type "${word}" to go ahead: `, process.stderr);
  if (answer.trim().toLowerCase() !== word) throw new Refusal('Cancelled; nothing was sent.');
}

let inputLines: Promise<string[]> | undefined;

/** From the terminal without echo, or else the next line of standard input. Never from an argument, which others can read. */
export async function readSecret(label: string): Promise<string> {
  if (!process.stdin.isTTY) {
    inputLines ??= text(process.stdin).then((all) => all.split(/\r?\n/));
    return (await inputLines).shift() ?? '';
  }
  process.stderr.write(`${label}: `);
  const secret = await ask('', new Writable({ write: (_chunk, _encoding, done): void => done() }));
  process.stderr.write('\n');
  return secret;
}

/** Typed twice at a terminal, since a slip there would lock something away for good. */
export async function confirmPassphrase(passphrase: string): Promise<void> {
  if (process.stdin.isTTY && (await readSecret('The same again')) !== passphrase)
    throw new UsageError('The two passphrases differ. Nothing was changed.');
}
