import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { compareText } from '../../../shared/plain-text.ts';
import { Refusal } from '../../../shared/refusal.ts';
import type { LogFile } from './import-logs.ts';

/** Wide, because copies and logrotate rename logs, and a file that is passed over is passed over in silence. */
const LOG_NAME = /^mesh_audit(.*\.jsonl.*|\.seq\.json)$/;

/** A file stands for itself, and a folder for the logs in it, oldest rotation first. */
export async function findLogs(paths: string[]): Promise<LogFile[]> {
  const found: string[] = [];
  for (const path of paths) {
    const kind = await stat(path);
    if (kind.isFile()) {
      found.push(path);
      continue;
    }
    if (!kind.isDirectory()) throw new Refusal(`${path} is neither a file nor a folder.`);
    const names = (await readdir(path)).filter((name) => LOG_NAME.test(name));
    if (names.length === 0) throw new Refusal(`There is no mesh_audit.jsonl in ${path}.`);
    found.push(...names.sort((a, b) => compareText(b, a)).map((name) => join(path, name)));
  }
  return found.map((path) => ({ path, name: path }));
}
