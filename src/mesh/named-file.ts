/** The small text files that settings name: certificates, keys and access rules. */
import { readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';

const MAX_BYTES = 1 << 20;

export function fullPath(typed: string): string {
  return resolve(typed.replace(/^~(?=[/\\])/, () => homedir()));
}

/** Looks before it reads, since reading a pipe or a device could hold up a stop for ever. */
export function readNamedFile(typed: string): string {
  const path = fullPath(typed);
  const file = statSync(path);
  if (!file.isFile() || file.size > MAX_BYTES) throw new Error('it is not a file of at most 1 MiB');
  return readFileSync(path, 'utf8');
}
