/** A run writes straight to a file, so it goes on writing while the agent restarts. */
import { appendFileSync, closeSync, openSync, readSync, statSync, truncateSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';

const MAX_FILE_BYTES = 8 * 1024 * 1024;
const RECENT_BYTES = 32 * 1024;

const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

function tailOf(path: string): Buffer {
  const size = sizeOf(path);
  if (size === 0) return Buffer.alloc(0);
  const buffer = Buffer.alloc(Math.min(size, RECENT_BYTES));
  const file = openSync(path, 'r');
  try {
    const tail = buffer.subarray(0, readSync(file, buffer, 0, buffer.length, size - buffer.length));
    // Half a line could be half a secret, which would no longer be recognised as one.
    return size > RECENT_BYTES ? tail.subarray(tail.indexOf('\n') + 1) : tail;
  } finally {
    closeSync(file);
  }
}

export function recentOutput(path: string): string {
  return stripVTControlCharacters(tailOf(path).toString()).replace(/\r\n?/g, '\n');
}

export function trimOutput(path: string): void {
  if (sizeOf(path) <= MAX_FILE_BYTES) return;
  const tail = tailOf(path);
  truncateSync(path);
  appendFileSync(path, tail);
}
