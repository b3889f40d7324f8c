import { plainText } from '../shared/plain-text.ts';
import { Refusal } from '../shared/refusal.ts';
import { EXIT } from './context.ts';

/** A mistake in the command or in the settings. */
export class UsageError extends Refusal {}

export interface Outcome {
  /** Printed with --json. */
  value: unknown;
  lines: string[];
  failed?: boolean;
  /** Bad settings that the command worked around. They still make it exit as a settings error. */
  problems?: string[];
}

/** JSON leaves some characters that drive a terminal as they are, and their escapes mean the same. */
export function printJson(value: unknown): void {
  process.stdout.write(`${plainText(JSON.stringify(value))}\n`);
}

export function printLines(lines: string[], stream: NodeJS.WriteStream = process.stdout): void {
  stream.write(lines.map((line) => `${plainText(line)}\n`).join(''));
}

/** Returns the exit code. */
export function print(json: boolean, { value, lines, failed = false, problems = [] }: Outcome): number {
  if (json) printJson(value);
  else printLines(lines);
  printLines(problems, process.stderr);
  return problems.length > 0 ? EXIT.usage : failed ? EXIT.unconfirmed : EXIT.confirmed;
}

/** Prints what the work found, or why it was refused, and returns the exit code. Work that prints for itself gives its own. */
export async function report(json: boolean, work: () => Promise<Outcome | number>): Promise<number> {
  try {
    const outcome = await work();
    return typeof outcome === 'number' ? outcome : print(json, outcome);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (json) printJson({ error: error.message });
    printLines([error.message], process.stderr);
    return error instanceof UsageError ? EXIT.usage : EXIT.unconfirmed;
  }
}

export function table(header: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  const all = [header, ...rows].map((row) => row.map(plainText));
  const widths = header.map((_, column) => all.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0));
  return all.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}
