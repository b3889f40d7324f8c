import { mkdir, readdir, readFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { errorCode } from '../../shared/error-code.ts';
import { syncFolder } from '../audit/durable.ts';

/** Null in place of the error for a file or folder that is not there. */
export function ifPresent<Value>(reading: Promise<Value>): Promise<Value | null> {
  return reading.catch((error: unknown) => {
    if (errorCode(error) === 'ENOENT') return null;
    throw error;
  });
}

export const readIfPresent = (path: string): Promise<Buffer | null> => ifPresent(readFile(path));

export const namesIn = async (folder: string): Promise<string[]> => (await ifPresent(readdir(folder))) ?? [];

/** Replaces a file that only its owner can read, whole or not at all, so that it survives a power cut. */
export async function writePrivateFile(path: string, content: string | Buffer): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFileAtomic(path, content, { mode: 0o600 });
  await syncFolder(dirname(path));
}
