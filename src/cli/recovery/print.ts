import { plainLines } from '../../shared/plain-text.ts';
import type { PathNotes } from '../../shared/recovery.ts';
import { printJson, printLines } from '../output.ts';

export const timeOf = (at: number | null): string =>
  at === null ? '-' : `${new Date(at).toISOString().slice(0, 19)}Z`;

export function noteLines(heading: string, { first, count }: PathNotes): string[] {
  const more = count > first.length ? [`  and ${count - first.length} more`] : [];
  return count === 0 ? [] : [heading, ...first.map(({ path, why }) => `  ${path}: ${why}`), ...more];
}

/** Tabs and line ends are kept, which `printLines` would spell out. */
export function printText(json: boolean, value: unknown, heading: string[], text: string): number {
  if (json) printJson(value);
  else {
    printLines(heading);
    process.stdout.write(plainLines(text));
  }
  return 0;
}
