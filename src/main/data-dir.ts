import { join } from 'node:path';
import envPaths from 'env-paths';

export function defaultDataDir(): string {
  const chosen = process.env.ALLSTOP_DATA_DIR?.trim() ?? '';
  return chosen === '' ? envPaths('allstop', { suffix: '' }).data : chosen;
}

/** The folder that holds the history and the keys. The demo has its own, so that it never touches a real fleet's. */
export function storageDir(dataDir: string, demo: boolean): string {
  return demo ? join(dataDir, 'demo') : dataDir;
}
